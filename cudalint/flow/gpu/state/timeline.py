"""What has been queued on each stream, and how much of it the host has waited for."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from cudalint.core.limits import LIMITS
from cudalint.core.vector_clock import VectorClock
from cudalint.flow.gpu.state.values import Device, Placement, Record, Stream
from cudalint.flow.state.conditions import FALSE, TRUE, Condition

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.values import Moment
    from cudalint.flow.state.sites import Site
    from cudalint.syntax import operations as op


class Wait(NamedTuple):
    tick: int
    when: Condition
    clock: VectorClock | None
    """`None` covers all that came before."""
    is_implicit: bool = False


WorkKind = Literal["heavy", "medium", "light", "copy", "staging", "guess", "record"]
"""`medium` work is small beside a forward pass, and `light` work may be over as soon as it is
launched. `staging` is a copy that the host may have to see through. A `guess` may be no work."""


@dataclass(slots=True, eq=False)
class Work:
    stream: Stream
    device: Device
    tick: int
    when: Condition
    site: Site
    placement: Placement
    kind: WorkKind
    source: Site | None = None
    """Where its data came to be on the GPU."""

    @property
    def is_record(self) -> bool:
        return self.kind == "record"


Logged = TypeVar("Logged", Wait, Work)


class Timeline:
    """One tick counts everything, so a later tick is later on any path that has both."""

    def __init__(self) -> None:
        self.tick = 0
        self.has_waited = False
        self.orders_given = 0
        """Counts the waits, by the host or by a stream, that the code spells out."""
        self.waits: list[Wait] = []
        self.device_waits: list[tuple[int, Device]] = []
        """When the code itself waited for a device, or for a stream of it."""
        self.work: list[Work] = []
        self.heavy_work: list[Work] = []
        """That part of it, which much light work must not push past the bound on history."""
        self.records: list[Record] = []
        self.doubts: list[Wait] = []
        """Where code out of sight may have waited, though nothing says that it does."""
        self.long_loops: list[range] = []
        """The ticks of each loop of which only some rounds were run."""
        self.latest_loop = 0
        """When it began, whether or not it queued anything."""
        self.counts_of_rounds: set[Hashable] = set()
        """The keys of the numbers that loops have counted up to."""
        self.passes_over_data: list[range] = []
        """Those of them that go through something out of sight, such as a loader."""
        self.host_calls: list[op.Node] = []
        """The calls out of sight, any of which may keep the host busy."""
        self._paths_of_calls: list[Condition] = []
        self.doubts_in_models: list[Wait] = []
        self.calls_in_models: set[op.Node] = set()
        """Those of them that a forward pass makes, which are more likely to be layers."""
        self.passes: set[op.Node] = set()
        """The calls that run a model, forwards or backwards."""
        self.unknown_work: list[int] = []
        """When something was done that would be work if its unknown operands were on a GPU."""
        self._assumed: set[int] = set()
        self._used: dict[Stream, None] = {}

    def advance(self) -> int:
        self.tick += 1
        return self.tick

    def note_host_call(self, call: op.Node, when: Condition) -> None:
        self.host_calls.append(call)
        self._paths_of_calls.append(when)

    def has_host_calls(self, first: int, last: int, when: Condition) -> bool:
        """Between two counts of them."""
        return any(map(when.meets, self._paths_of_calls[first:last]))

    def note_unknown_work(self) -> None:
        self.unknown_work.append(self.tick)

    def enqueue(self, stream: Stream) -> int:
        self._used[stream] = None
        return self.advance()

    def end_of(self, stream: Stream) -> Moment:
        here = VectorClock({stream: self.tick})
        return {**stream.follows, TRUE: here.join(stream.follows.get(TRUE, here))}

    def possible_end_of(self, stream: Stream) -> Moment:
        """With what it may follow under another name, as the stream of a device that is unknown."""
        moment = self.end_of(stream)
        for each in self.orders(stream):
            if each is not stream.follows:
                _extend(moment, each, TRUE)
        return moment

    def end_of_device(self, device: Device) -> Moment:
        moment: Moment = {}
        for stream in self._used:
            if stream.device.may_be(device):
                _extend(moment, self.end_of(stream), TRUE)
        return moment

    def order(self, stream: Stream, after: Moment | None, when: Condition) -> None:
        """Make a stream follow a moment, or with `None`, all that is queued anywhere."""
        self.enqueue(stream)
        self.orders_given += 1
        everything = {TRUE: VectorClock(dict.fromkeys(self._used, self.tick))}
        _extend(stream.follows, everything if after is None else after, when)

    def wait(
        self,
        until: Moment | None,
        when: Condition,
        named: Device | None = None,
        *,
        is_implicit: bool = False,
    ) -> None:
        """The host blocks until a moment, or with `None`, until everything is done."""
        tick = self.advance()
        if named:
            self.device_waits.append((tick, named))
        self.has_waited = True
        self.orders_given += not is_implicit
        if until is None:
            self.waits.append(Wait(tick, when, None, is_implicit))
        else:
            self.waits += [Wait(tick, when & on, clock, is_implicit) for on, clock in until.items()]

    def assume_a_wait(self, when: Condition, *, is_implicit: bool = False) -> None:
        """For everything. It silences a finding as a real wait does, but proves nothing."""
        self.wait(None, when, is_implicit=is_implicit)
        self._assumed.add(self.tick)

    def real_waits(self, start: int, end: float = math.inf) -> list[Wait]:
        return [each for each in between(self.waits, start, end) if each.tick not in self._assumed]

    def likely_waits(self, start: int, end: int) -> list[Wait]:
        """The real ones, and those that a name spells out. Only these may count against code."""
        waits = between(self.waits, start, end)
        return [each for each in waits if not (each.is_implicit and each.tick in self._assumed)]

    def doubt(self, when: Condition, until: Moment | None = None) -> None:
        """The host may have waited for a moment, or with `None`, for everything."""
        tick, clocks = self.advance(), until.items() if until else [(TRUE, None)]
        self.doubts += [Wait(tick, when & on, clock, is_implicit=True) for on, clock in clocks]

    def finished(self, stream: Stream, tick: int) -> Condition:
        """The paths on which the host knows that what was queued at `tick` is done."""
        return covered(self.waits, stream, tick)

    def may_be_finished(self, stream: Stream, tick: int, until: float = math.inf) -> Condition:
        """As `finished`, by the tick `until`, and with the benefit of every doubt."""
        waits, doubts = (between(each, tick, until) for each in (self.waits, self.doubts))
        if LIMITS.history.value in (len(waits), len(doubts)):
            return TRUE  # One that has been left out may cover it.
        return covered(waits, stream, tick) | covered(doubts, stream, tick)

    def may_precede(self, earlier: Stream, tick: int, later: Stream) -> Condition:
        """The paths on which what `later` runs next may come after what was queued at `tick`."""
        if earlier.may_be(later):
            return TRUE
        ordered = self.may_be_finished(earlier, tick)
        if earlier.kind == later.kind == "blocking":  # Each is ordered against the default stream.
            for work in between(self.work, tick, math.inf):
                ordered |= work.when if work.stream.kind in ("default", "unknown") else FALSE
        for moment in self.orders(later):
            ordered |= follows(moment, earlier, tick, surely=False)
        return ordered

    def orders_of_others(self, stream: Stream) -> list[Moment]:
        return [each.follows for each in self._used if each is not stream]

    def orders(self, stream: Stream) -> list[Moment]:
        return [each.follows for each in self._used if each.follows and each.may_be(stream)]


def between(log: list[Logged], start: float, end: float) -> list[Logged]:
    """From the tick `start` up to, and not with, the tick `end`."""
    first, last = (bisect_left(log, tick, key=lambda each: each.tick) for tick in (start, end))
    return LIMITS.history.last(log[first:last])


def covered(waits: list[Wait], stream: Stream, tick: int) -> Condition:
    paths = FALSE
    for wait in reversed(waits):
        if wait.tick <= tick or paths is TRUE:
            break
        if wait.clock is None or may_cover(wait.clock, stream, tick):
            paths |= wait.when
    return paths


def may_cover(clock: VectorClock, stream: Stream, tick: int) -> bool:
    lanes = clock.lanes_past(tick)
    return any(isinstance(lane, Stream) and lane.may_be(stream) for lane in lanes)


def follows(moment: Moment, stream: Stream, tick: int, *, surely: bool) -> Condition:
    """The paths on which a moment comes after what was queued at `tick`."""
    return reduce(or_, ways_to_follow(moment, stream, tick, surely=surely), FALSE)


def ways_to_follow(
    moment: Moment, stream: Stream, tick: int, *, surely: bool
) -> Iterator[Condition]:
    for when, clock in moment.items():
        if clock.covers(stream, tick) if surely else may_cover(clock, stream, tick):
            yield when


def _extend(moment: Moment, other: Moment, when: Condition) -> None:
    for condition, clock in list(other.items()):
        if both := condition & when:
            moment[both] = clock.join(moment.get(both, clock))
    while LIMITS.orderings.is_passed(len(moment)):
        # Too much order can only hide a finding.
        first, second = list(moment)[:2]
        joined = moment.pop(first).join(moment.pop(second))
        moment[first | second] = joined.join(moment.get(first | second, joined))
