"""Splits a file into functions, classes and other statements by indentation, without a parser."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from cudalint.syntax.masking import UnclosedError

_CODE = re.compile(r"[^\s\\]")
_HEADER = re.compile(r"(?:async[\s\\]+)?(def|class)[\s\\]+([^\s(:\[\\]+)")
_NESTED_DEFINITION = re.compile(r"\n[ \t]+(?=[@adc])(?=@|(?:async[\s\\]+)?(?:def|class)[\s\\])")
_NEXT_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_COLON = re.compile(":")


@dataclass(slots=True, eq=False)
class Piece:
    """A statement of the module or of a class. What a function holds is not outlined."""

    kind: Literal["def", "class", "statement"]
    name: str
    start: int
    """Of its first character, or of its first decorator."""
    end: int
    parent: Piece | None
    children: list[Piece] = field(default_factory=list)
    """A class's statements, or the definitions inside a compound statement."""
    body_start: int = 0
    """For a class: just after the colon of its header."""
    header_start: int = 0
    """For a function: just after its decorators."""
    owner: Piece | None = field(init=False)
    """The class that this piece belongs to."""

    def __post_init__(self) -> None:
        parent = self.parent
        self.owner = parent if parent is None or parent.kind == "class" else parent.owner


def skeleton_of(masked: str) -> str:
    """The masked text with one kind of bracket, and with form feeds as line breaks."""
    for old, new in ("[(", "{(", "])", "})"):
        masked = masked.replace(old, new)
    if "\f" in masked:
        masked = re.sub(r"(?m)^[ \t\f]*\f", lambda lead: "\n" * len(lead.group()), masked)
    return masked


def outline(skeleton: str) -> list[Piece]:
    """Raises `UnclosedError` where the outline would be in doubt."""
    if skeleton.count("(") != skeleton.count(")"):
        raise UnclosedError
    return _block(skeleton, 0, len(skeleton), None)


def _block(skeleton: str, start: int, end: int, parent: Piece | None) -> list[Piece]:
    pieces = []
    while code := _CODE.search(skeleton, start, end):
        pieces.append(_piece(skeleton, code.start(), end, parent))
        start = pieces[-1].end
    return pieces


def _piece(skeleton: str, start: int, limit: int, parent: Piece | None) -> Piece:
    indent = start - skeleton.rfind("\n", 0, start) - 1
    header_start = start
    while skeleton[header_start] == "@":
        header_start = _next_line(skeleton, header_start, limit, indent)
        if header_start >= limit:
            raise UnclosedError
    header = _HEADER.match(skeleton, header_start)
    if header is None and (header_start > start or (parent and parent.kind == "statement")):
        raise UnclosedError
    end = _next_line(skeleton, header_start, limit, indent)
    while header is None and _NEXT_CLAUSE.match(skeleton, end, limit):
        end = _next_line(skeleton, end, limit, indent)
    end = _code_end(skeleton, start, end)
    if header is None:
        piece = Piece("statement", "", start, end, parent)
        piece.children = _definitions_within(skeleton, piece)
    elif header.group(1) == "def":
        piece = Piece("def", header.group(2), start, end, parent, header_start=header_start)
    else:
        piece = Piece("class", header.group(2), start, end, parent)
        piece.body_start = _outside_brackets(_COLON, skeleton, header_start, end)
        piece.children = _block(skeleton, piece.body_start, end, piece)
    return piece


def _code_end(skeleton: str, start: int, end: int) -> int:
    """Before the blank that follows. Only the tail is copied, unless that is all blank."""
    tail = max(start, end - 200)
    kept = len(skeleton[tail:end].rstrip())
    return tail + kept if kept else start + len(skeleton[start:tail].rstrip())


def _definitions_within(skeleton: str, statement: Piece) -> list[Piece]:
    definitions, start, end = [], statement.start, statement.end
    while (start := _outside_brackets(_NESTED_DEFINITION, skeleton, start, end)) < end:
        definitions.append(_piece(skeleton, start, end, statement))
        start = definitions[-1].end
    return definitions


def _next_line(skeleton: str, start: int, limit: int, indent: int) -> int:
    """The first character of the next logical line that is indented no deeper than `indent`."""
    return _outside_brackets(_line_at_most(indent), skeleton, start, limit)


@cache
def _line_at_most(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n(?![ \t]{{{indent + 1}}})(?<!\\\n)[ \t]*(?=[^\s)])")


def _outside_brackets(pattern: re.Pattern[str], skeleton: str, start: int, limit: int) -> int:
    """The end of the first match that no bracket encloses, or `limit`."""
    depth = 0
    for match in pattern.finditer(skeleton, start, limit):
        depth += skeleton.count("(", start, match.end()) - skeleton.count(")", start, match.end())
        start = match.end()
        if depth == 0:
            return start
        if depth < 0:
            raise UnclosedError
    return limit
