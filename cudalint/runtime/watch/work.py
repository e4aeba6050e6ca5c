"""Where the work is, for the events that are meant to time it and the waits meant for it.

Plain Python, fed by the operations or by a recorded trace.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from cudalint.runtime.monitor.ordering import Lane, Ordering, covers
from cudalint.runtime.monitor.stacks import Origin, Place

Report = Callable[[str, Place, str, Place | None], None]
"""It takes a code, the line, the evidence, and the line that queued the work."""


class _Launch(NamedTuple):
    lane: Lane
    tick: int
    origin: Origin
    is_a_copy: bool


class _Mark(NamedTuple):
    """A record of the user's, with each stream's latest work at the time."""

    place: Place
    lane: Lane
    tick: int
    names_its_stream: bool
    followed: list[_Launch]
    missed: list[_Launch]


class _Suspect(NamedTuple):
    function: Hashable
    place: Place
    device: int
    work: _Launch


class Work:
    def __init__(self, ordering: Ordering, report: Report) -> None:
        self._ordering = ordering
        self._report = report
        self._since = 0
        self._latest: dict[int | None, dict[Lane, _Launch]] = {}
        """By thread."""
        self._marks: dict[int, _Mark] = {}
        self._suspect: _Suspect | None = None

    def look_afresh(self) -> None:
        """Work has gone unseen until now."""
        self._since = self._ordering.advance()

    def launched(
        self, thread: int | None, lane: Lane, tick: int, origin: Origin, is_a_copy: bool = False
    ) -> None:
        if self._suspect:
            self.settle()
        self._latest.setdefault(thread, {})[lane] = _Launch(lane, tick, origin, is_a_copy)

    def last_tick(self, thread: int | None) -> int:
        return max((each.tick for each in self._latest.get(thread, {}).values()), default=0)

    def is_alone(self, thread: int | None) -> bool:
        """Whether no other thread has been seen to queue work."""
        return self._latest.keys() <= {thread, None}

    def busy_lanes(self, thread: int | None) -> list[Lane]:
        return [each.lane for each in self._unfinished(thread) if not each.is_a_copy]

    def recorded(self, thread: int | None, event: int, place: Place, is_named: bool) -> None:
        record, done = self._ordering.latest(event), self._ordering.done()
        if record:
            mark = self._marks[event] = _Mark(place, record.lane, record.tick, is_named, [], [])
            for each in self._launches(thread):
                is_ahead = any(covers(c, each.lane, each.tick) for c in (record.clock, done))
                (mark.followed if is_ahead else mark.missed).append(each)

    def forget(self, event: int) -> None:
        self._marks.pop(event, None)

    def timed(self, start: int, end: int) -> None:
        """Beside work that the events do hold, what they miss is taken to be in the background."""
        first, last = self._marks.get(start), self._marks.get(end)
        if not first or not last or first.tick < self._since or first.lane != last.lane:
            return
        if any(each.tick > first.tick for each in last.followed):
            return
        missed = (e for e in last.missed if e.tick > first.tick and e.origin.is_own)
        work = next((each for each in missed if not each.is_a_copy), None)
        if work and work.lane[0] != last.lane[0] and not last.names_its_stream:
            for mark in (first, last):
                self._blame(mark.place, mark.lane[0], work)
        elif work:
            evidence = "the end was recorded with no order after the work, which it does not time"
            self._report("CUD302", last.place, evidence, work.origin.place)

    def waits_for_the_current_device(
        self, thread: int | None, function: Hashable, place: Place, device: int
    ) -> None:
        self._suspect_it(function, place, device, self._unfinished(thread))

    def waits_for_an_event(self, function: Hashable, event: int) -> None:
        mark = self._marks.get(event)
        if mark and not mark.names_its_stream and mark.tick > self._since:
            done = self._ordering.done()
            works = [e for e in (*mark.followed, *mark.missed) if not covers(done, e.lane, e.tick)]
            self._suspect_it(function, mark.place, mark.lane[0], works)

    def settle(self, unless_in: Hashable = None) -> None:
        """A function may wait for each device in turn, and then none of its waits is wrong."""
        suspect = self._suspect
        if suspect and suspect.function != unless_in:
            self._suspect = None
            if not covers(self._ordering.done(), suspect.work.lane, suspect.work.tick):
                self._blame(suspect.place, suspect.device, suspect.work)

    def _suspect_it(
        self, function: Hashable, place: Place, device: int, works: list[_Launch]
    ) -> None:
        if works and all(each.lane[0] != device and each.tick > self._since for each in works):
            self._suspect = _Suspect(function, place, device, works[-1])

    def _blame(self, place: Place, device: int, work: _Launch) -> None:
        evidence = f"this fell on cuda:{device}, which was idle; the work is on cuda:{work.lane[0]}"
        self._report("CUD201", place, evidence, work.origin.place)

    def _launches(self, thread: int | None) -> list[_Launch]:
        """Autograd's threads work for whoever called it."""
        return [e for each in {thread, None} for e in self._latest.get(each, {}).values()]

    def _unfinished(self, thread: int | None) -> list[_Launch]:
        done = self._ordering.done()
        return [each for each in self._launches(thread) if not covers(done, each.lane, each.tick)]
