"""The parts of a file that can be parsed one at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol


class Piece(Protocol):
    """A function, a class or a statement, of the module or of a class. It takes whole lines."""

    kind: str
    first: int
    """The line of its first decorator, if it has one."""
    header: int
    last: int
    is_nested: bool

    @property
    def children(self) -> Sequence[Piece]:
        """A class's statements, or the definitions inside a compound statement."""
