"""Takes out the comments and line breaks that LibCST would make several nodes of each."""

from __future__ import annotations

from typing import NamedTuple

from cudalint.syntax.masking import STRING, UnclosedError, skeleton_of


class Condensed(NamedTuple):
    code: str
    """It parses to the same operations, at other positions."""
    longest_line: int
    """No logical line has more characters outside plain strings."""


def condense(code: str) -> Condensed:
    try:
        skeleton = skeleton_of(code)
    except UnclosedError:
        return Condensed(code, len(code))
    if "\\\n" in skeleton or "\f" in code:
        return Condensed(code, len(code))
    parts: list[str] = []
    offset = depth = length = longest = 0
    for line in skeleton.split("\n"):
        if end := len(line.rstrip(" \t")):
            start = len(line) - len(line.lstrip(" \t")) if depth else 0
            depth += line.count("(") - line.count(")")
            parts += (code[offset + start : offset + end], " " if depth else "\n")
            length += end - start - line.count(STRING) + 1
            if not depth:
                length, longest = 0, max(longest, length)
        offset += len(line) + 1
    return Condensed("".join(parts), max(longest, length))
