"""Changes to a text. Offsets count code points, and every line ends in a bare line feed."""

from __future__ import annotations

from typing import Literal, NamedTuple

Safety = Literal["safe", "unsafe"]


class Span(NamedTuple):
    start: int
    end: int


class Edit(NamedTuple):
    start: int
    end: int
    text: str

    @classmethod
    def insert(cls, offset: int, text: str) -> Edit:
        return cls(offset, offset, text)

    def touches(self, other: Edit) -> bool:
        return self.start <= other.end and other.start <= self.end


class Fix(NamedTuple):
    safety: Safety
    description: str
    edits: tuple[Edit, ...]


def apply_edits(text: str, edits: list[Edit]) -> str:
    """Apply edits that do not overlap. Insertions at one offset keep their order."""
    parts, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        parts += [text[done : edit.start], edit.text]
        done = edit.end
    return "".join(parts) + text[done:]
