"""Happens-before between queues of work."""

from __future__ import annotations

from collections.abc import Hashable, Mapping


class VectorClock:
    """For each lane (a stream), the last tick known to come before some moment. Immutable."""

    __slots__ = ("_ticks",)

    def __init__(self, ticks: Mapping[Hashable, int] | None = None) -> None:
        self._ticks = dict(ticks or {})

    def covers(self, lane: Hashable, tick: int) -> bool:
        return self._ticks.get(lane, -1) >= tick

    def lanes_past(self, tick: int) -> list[Hashable]:
        return [lane for lane, last in self._ticks.items() if last >= tick]

    def join(self, other: VectorClock) -> VectorClock:
        """The earliest moment that follows both."""
        joined = VectorClock(self._ticks)
        ticks = joined._ticks
        for lane, tick in other._ticks.items():
            if ticks.get(lane, -1) < tick:
                ticks[lane] = tick
        return joined
