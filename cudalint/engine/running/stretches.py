"""Shares out a sorted list so that neighbours, which import the same helpers, go to one worker."""

from __future__ import annotations


class Stretches:
    def __init__(self, count: int) -> None:
        self._ends = {0: count} if count else {}
        """Where each stretch that is left ends, by where it starts."""

    def __len__(self) -> int:
        return sum(self._ends.values()) - sum(self._ends)

    def take(self, count: int, reached: int | None) -> slice:
        """Go on from where the taker's last share ended, or else halve the longest stretch."""
        start = reached
        if start is None or start not in self._ends:
            first, end = max(self._ends.items(), key=lambda each: each[1] - each[0])
            start = first if end - first <= 2 * count else (first + end) // 2
            self._ends[first], self._ends[start] = start, end
        end = self._ends.pop(start)
        if start + count < end:
            self._ends[start + count] = end
        return slice(start, min(start + count, end))
