"""Splits a file into functions, classes and other statements by indentation, without a parser."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal

from cudalint.syntax.masking import UnclosedError

_CODE = re.compile(r"[^\s\\]")
_HEADER = re.compile(r"(?:async[\s\\]+)?(def|class)[\s\\]+([^\s(:\[\\]+)")
_NESTED_DEFINITION = re.compile(r"\n[ \t]+(?=[@adc])(?=@|(?:async[\s\\]+)?(?:def|class)[\s\\])")
_NEXT_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_COLON = re.compile(":")


class Piece:
    """A statement of the module or of a class. What a function holds is not outlined."""

    __slots__ = ("body_start", "children", "end", "header_start", "kind", "name", "owner", "start")

    def __init__(
        self,
        kind: Literal["def", "class", "statement"],
        name: str,
        start: int,
        end: int,
        parent: Piece | None,
        header_start: int = 0,
    ) -> None:
        self.kind = kind
        self.name = name
        self.start = start
        """Of its first character, or of its first decorator."""
        self.end = end
        self.owner: Piece | None = parent.owner if parent and parent.kind != "class" else parent
        """The class that this piece belongs to."""
        self.children: Sequence[Piece] = ()
        """A class's statements, or the definitions inside a compound statement."""
        self.body_start = 0
        """For a class: just after the colon of its header."""
        self.header_start = header_start
        """For a function: just after its decorators."""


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
    next_line = _line_at_most(start - skeleton.rfind("\n", 0, start) - 1)
    header_start = start
    while skeleton[header_start] == "@":
        header_start = _outside_brackets(next_line, skeleton, header_start, limit)
        if header_start >= limit:
            raise UnclosedError
    end = _outside_brackets(next_line, skeleton, header_start, limit)
    header = _HEADER.match(skeleton, header_start)
    if header is None:
        if header_start > start or (parent and parent.kind == "statement"):
            raise UnclosedError
        while _NEXT_CLAUSE.match(skeleton, end, limit):
            end = _outside_brackets(next_line, skeleton, end, limit)
        code = skeleton[start:end].rstrip()
        piece = Piece("statement", "", start, start + len(code), parent)
        if "def" in code or "class" in code or "@" in code:
            piece.children = _definitions_within(skeleton, piece)
        return piece
    end = _code_end(skeleton, start, end)
    if header[1] == "def":
        return Piece("def", header[2], start, end, parent, header_start)
    piece = Piece("class", header[2], start, end, parent)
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


@cache
def _line_at_most(indent: int) -> re.Pattern[str]:
    """Up to the first character of a line that is indented no deeper."""
    return re.compile(rf"\n(?![ \t]{{{indent + 1}}})(?<!\\\n)[ \t]*(?=[^\s)])")


def _outside_brackets(pattern: re.Pattern[str], skeleton: str, start: int, limit: int) -> int:
    """The end of the first match that no bracket encloses, or `limit`."""
    depth = 0
    while match := pattern.search(skeleton, start, limit):
        done, start = start, match.end()
        if not depth and skeleton.startswith(("def ", "class "), start):
            return start  # No bracket can be open at a definition.
        depth += skeleton.count("(", done, start) - skeleton.count(")", done, start)
        if depth == 0:
            return start
        if depth < 0:
            raise UnclosedError
    return limit
