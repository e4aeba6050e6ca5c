"""When to watch every operation: at first, and round the first visits to a line with a stake."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

_NEW_VISITS = 4
_CALM = 2_000
"""Operations with no new line among them, after which the watch falls back."""
_LONGEST_ROUND = 20_000
"""Operations for which it waits for a new line's next visit, so as to see one whole round."""


class Attention:
    def __init__(self, *, is_for_good: bool) -> None:
        self.is_for_good = is_for_good
        self.operations = 0
        self.lines: set[Hashable] = set()
        self._visits: Counter[Hashable] = Counter()
        self._spent = 0
        self._calm_at = _CALM
        self._awaited: dict[Hashable, int] = {}

    @property
    def is_wanted(self) -> bool:
        if self.is_for_good or self._spent < self._calm_at:
            return True
        if self._awaited:
            self._awaited = {way: end for way, end in self._awaited.items() if end > self._spent}
        return bool(self._awaited)

    def operation(self, line: Hashable) -> None:
        self.operations += 1
        self._spent += 1
        if line not in self.lines:
            self.lines.add(line)
            self.wake()

    def spend(self, operations: int) -> None:
        """For work that comes all at once, such as a graph's."""
        self._spent += operations

    def stake(self, way: Hashable) -> None:
        """A line switches streams, or starts a copy, a collective or a replay."""
        if self._visits[way] < _NEW_VISITS:
            self._visits[way] += 1
            self._awaited[way] = self._spent + _LONGEST_ROUND
            self.wake()
        elif self._awaited:
            self._awaited.pop(way, None)

    def wake(self) -> None:
        self._calm_at = self._spent + _CALM
