"""Finds the blocks of Python in Markdown, MyST and reStructuredText."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_PYTHON = frozenset(("", "python", "python3", "py", "py3", "pycon", "ipython", "ipython3"))
_CODE_DIRECTIVES = ("code-block", "code", "sourcecode", "code-cell", "ipython")
_PYTHON_DIRECTIVES = ("testcode", "doctest", "python")

_FENCE = re.compile(r"((?:[ \t]*>)*)[ \t]*(?:[-*+][ \t]+|\d+[.)][ \t]+)?(`{3,}|~{3,}|:{3,})(.*)")
_INFO = re.compile(r"\s*(?:\{([a-z][\w-]*)\})?[\s{.]*([\w+#-]*)")
_OPTION = re.compile(r"\s*:[\w-]+:(?:\s|$)")
_DIRECTIVE = re.compile(r"\s*(?:[-*+]\s+|[\d#]+\.\s+)?\.\.\s+([\w-]+)\s?::\s*(\S*)")
_SKIP = re.compile(r"[\s>]*(?:<!--|\.\.|%)\s*cudalint:\s*skip\b")


class Block(NamedTuple):
    """Lines count from 0."""

    start: int
    end: int
    is_skipped: bool = False
    quote: str = ""
    """The marks of a block quote, which stand before each line."""


def in_markdown(lines: list[str]) -> Iterator[Block]:
    containers: list[str] = []
    place = 0
    while place < len(lines):
        fence, place = _FENCE.match(lines[place]), place + 1
        if not fence or (fence[2][0] == "`" and "`" in fence[3]):
            continue
        quote, marks, words = fence.groups()
        info = _INFO.match(words.lower())
        directive, language = info.groups() if info else ("", "")
        if containers and not words.strip() and marks.startswith(containers[-1]):
            containers.pop()
        elif directive not in (*_CODE_DIRECTIVES, *_PYTHON_DIRECTIVES) and (
            directive or marks[0] == ":"
        ):
            containers.append(marks)  # An admonition or the like, which may hold blocks.
        else:
            end = _closing(lines, place, marks)
            if directive in _PYTHON_DIRECTIVES or language in _PYTHON:
                start = _past_options(lines, place, end) if directive else place
                yield Block(start, end, _is_skipped(lines, place - 1), quote)
            place = end + 1


def in_rest(lines: list[str]) -> Iterator[Block]:
    place = paragraph = 0
    while place < len(lines):
        line, place = lines[place], place + 1
        directive = _DIRECTIVE.match(line)
        if not line.strip():
            paragraph = place
        elif directive and directive[1] in (*_CODE_DIRECTIVES, *_PYTHON_DIRECTIVES):
            end = _end_of_indent(lines, place, _indent(line[: line.index("..")] + "."))
            if directive[1] in _PYTHON_DIRECTIVES or directive[2].lower() in _PYTHON:
                yield Block(_past_options(lines, place, end), end, _is_skipped(lines, place - 1))
            place = paragraph = end
        elif line.lstrip().startswith(">>> "):
            end = next((n for n in range(place, len(lines)) if not lines[n].strip()), len(lines))
            yield Block(place - 1, end, _is_skipped(lines, place - 1))
            place = end
        elif line.rstrip().endswith("::") and not line.lstrip().startswith(".. "):
            end = _end_of_indent(
                lines, place, _indent(re.sub(r"^(\s*)([-*+]|[\d#]+\.) ", _blank, line))
            )
            yield Block(place, end, any(_is_skipped(lines, n) for n in (paragraph, place - 1)))
            place = paragraph = end


def _closing(lines: list[str], start: int, marks: str) -> int:
    for place in range(start, len(lines)):
        line = lines[place].lstrip(" \t>").rstrip()
        if line.startswith(marks) and not line.strip(marks[0]):
            return place
    return len(lines)


def _past_options(lines: list[str], start: int, end: int) -> int:
    if start < end and lines[start].strip() == "---":
        return next((n + 1 for n in range(start + 1, end) if lines[n].strip() == "---"), end)
    return next((n for n in range(start, end) if not _OPTION.match(lines[n])), end)


def _end_of_indent(lines: list[str], start: int, indent: int) -> int:
    outside = (
        n for n in range(start, len(lines)) if lines[n].strip() and _indent(lines[n]) <= indent
    )
    return next(outside, len(lines))


def _indent(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _is_skipped(lines: list[str], heading: int) -> bool:
    above = next((lines[n] for n in range(heading - 1, -1, -1) if lines[n].strip(" \t>")), "")
    return _SKIP.match(above) is not None
