"""What this run has ordered. Plain Python, fed by the hooks or by a recorded trace."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from cudalint.core.vector_clock import VectorClock

Lane = tuple[int, int]
"""A stream: its device and its handle. Every device's default stream has the handle 0."""
_EVERY_STREAM = -1
_NOTHING = VectorClock()


class Record(NamedTuple):
    lane: Lane
    tick: int
    clock: VectorClock


def covers(clock: VectorClock, lane: Lane, tick: int) -> bool:
    return clock.covers(lane, tick) or clock.covers((lane[0], _EVERY_STREAM), tick)


class Ordering:
    """It holds one clock for each stream and each live event, however long the run.

    A wait that names its thread counts for that thread alone, until the thread tells the others.
    """

    def __init__(self) -> None:
        self.tick = 0
        self._done = self._told = _NOTHING
        self._untold: dict[int, VectorClock] = {}
        self._streams: dict[Lane, VectorClock] = {}
        self._events: dict[Hashable, Record] = {}

    def __len__(self) -> int:
        return len(self._streams) + len(self._events) + len(self._untold)

    def advance(self) -> int:
        self.tick += 1
        return self.tick

    def record(self, event: int, device: int, stream: int) -> None:
        lane, tick = (device, stream), self.advance()
        self._streams[lane] = self._end_of(lane)
        self._events[event] = Record(lane, tick, self._streams[lane])

    def forget(self, event: int) -> None:
        self._events.pop(event, None)

    def stream_waits(self, event: int, device: int, stream: int) -> None:
        if record := self._events.get(event):
            lane = (device, stream)
            self._streams[lane] = self.ahead_of(lane).join(record.clock)

    def event_is_done(self, event: int, thread: int | None = None) -> None:
        if record := self._events.get(event):
            self._learn(record.clock, thread)

    def stream_is_done(self, device: int, stream: int, thread: int | None = None) -> None:
        self._learn(self._end_of((device, stream)), thread)

    def device_is_done(self, device: int, thread: int | None = None) -> None:
        clock = VectorClock({(device, _EVERY_STREAM): self.tick})
        for lane in [lane for lane in self._streams if lane[0] == device]:
            clock = clock.join(self._streams[lane])
        self._learn(clock, thread)

    def tell(self, thread: int) -> None:
        if thread in self._untold:
            self._told = self._told.join(self._untold.pop(thread))

    def done(self, thread: int | None = None) -> VectorClock:
        """What a thread knows to be finished, or with none, what any has waited for."""
        if thread is None or not self._untold:
            return self._done
        return self._told.join(self._untold.get(thread, _NOTHING))

    def ahead_of(self, lane: Lane) -> VectorClock:
        """What a stream has been told to follow."""
        return self._streams.get(lane, _NOTHING)

    def latest(self, event: int) -> Record | None:
        return self._events.get(event)

    def is_pending(self, event: int, thread: int | None = None) -> bool:
        record = self._events.get(event)
        return record is not None and not covers(self.done(thread), record.lane, record.tick)

    def precedes(self, earlier: int, later: int) -> bool:
        first, last = self._events.get(earlier), self._events.get(later)
        return not (first and last) or last.clock.covers(first.lane, first.tick)

    def judge(self, start: int, end: int, thread: int | None = None) -> dict[str, int]:
        """For each fault of reading this interval now, the event that is to blame."""
        first, last = self._events.get(start), self._events.get(end)
        if not start or not end:  # An event gets its handle when it is first recorded.
            return {"CUD103": end or start}
        pending = [each for each in (start, end) if self.is_pending(each, thread)]
        faults = {"CUD101": pending[-1]} if pending else {}
        if first and last and first.lane[0] != last.lane[0]:
            faults["CUD202"] = start
        elif first and last and start != end and first.clock.covers(last.lane, last.tick):
            faults["CUD104"] = start
        return faults

    def _end_of(self, lane: Lane) -> VectorClock:
        return self.ahead_of(lane).join(VectorClock({lane: self.tick}))

    def _learn(self, clock: VectorClock, thread: int | None) -> None:
        self._done = self._done.join(clock)
        if thread is not None:
            self._untold[thread] = self._untold.get(thread, _NOTHING).join(clock)
        else:
            self._told = self._told.join(clock) if self._untold else self._done
