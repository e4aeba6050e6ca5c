"""What this run has ordered. Plain Python, fed by the hooks or by a recorded trace."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from cudalint.core.vector_clock import VectorClock

Lane = tuple[int, int]
"""A stream: its device and its handle. Every device's default stream has the handle 0."""

_NOTHING = VectorClock()


class _Record(NamedTuple):
    lane: Lane
    tick: int
    clock: VectorClock


class Ordering:
    """It holds one clock for each stream and each live event, however long the run."""

    def __init__(self) -> None:
        self._tick = 0
        self._host = _NOTHING
        self._streams: dict[Lane, VectorClock] = {}
        self._events: dict[Hashable, _Record] = {}

    def __len__(self) -> int:
        return len(self._streams) + len(self._events)

    def record(self, event: int, device: int, stream: int) -> None:
        self._tick += 1
        lane = (device, stream)
        clock = self._streams.get(lane, _NOTHING).join(VectorClock({lane: self._tick}))
        self._streams[lane] = clock
        self._events[event] = _Record(lane, self._tick, clock)

    def forget(self, event: int) -> None:
        self._events.pop(event, None)

    def stream_waits(self, event: int, device: int, stream: int) -> None:
        if record := self._events.get(event):
            lane = (device, stream)
            self._streams[lane] = self._streams.get(lane, _NOTHING).join(record.clock)

    def event_is_done(self, event: int) -> None:
        if record := self._events.get(event):
            self._host = self._host.join(record.clock)

    def stream_is_done(self, device: int, stream: int) -> None:
        self._host = self._host.join(self._streams.get((device, stream), _NOTHING))

    def device_is_done(self, device: int) -> None:
        for lane in [lane for lane in self._streams if lane[0] == device]:
            self.stream_is_done(*lane)

    def is_pending(self, event: int) -> bool:
        record = self._events.get(event)
        return record is not None and not self._host.covers(record.lane, record.tick)

    def precedes(self, earlier: int, later: int) -> bool:
        first, last = self._events.get(earlier), self._events.get(later)
        return not (first and last) or last.clock.covers(first.lane, first.tick)

    def stream_follows(self, device: int, stream: int, event: int) -> bool:
        record, clock = self._events.get(event), self._streams.get((device, stream), _NOTHING)
        return record is None or clock.covers(record.lane, record.tick)

    def judge(self, start: int, end: int) -> dict[str, int]:
        """For each fault of reading this interval now, the event that is to blame."""
        first, last = self._events.get(start), self._events.get(end)
        if not start or not end:  # An event gets its handle when it is first recorded.
            return {"CUD103": end or start}
        faults = {}
        for event in filter(self.is_pending, (start, end)):
            faults["CUD101"] = event
        if first and last and first.lane[0] != last.lane[0]:
            faults["CUD202"] = start
        elif first and last and start != end and first.clock.covers(last.lane, last.tick):
            faults["CUD104"] = start
        return faults
