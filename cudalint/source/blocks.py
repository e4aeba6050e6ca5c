"""One block of code out of a notebook or a page, as plain Python, line for line."""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

_PROMPT = re.compile(r"[ \t]*(>>>|\.\.\.)(?: |$)")
_CELL_MAGIC = re.compile(r"%%(\w*)")
_RUNS_ITS_CELL = ("time", "timeit", "capture", "prun", "memit", "px")
_TIMED_LINE = re.compile(r"([ \t]*)(%time(?:it)? +(?:-[nr] ?\d+ +|-[oq] +)*)")
_MAGIC = re.compile(r"([ \t]*)(?:([\w, .]+=)[ \t]*)?(?:[%!]|\?)|([ \t]*)[\w.]+\?\??[ \t]*$")
_WAITS = re.compile(r"(?i)sync|\.(?:item|cpu|query)\(")
_LARGEST_CHECKED = 500_000
"""A larger block is taken for Python, and left to the limits that any program has."""


class Line(NamedTuple):
    code: str
    margin: str = ""
    """What stands before the code in the file."""
    is_masked: bool = False
    """Whether the code stands in for something that is not Python."""


def as_python(lines: list[str]) -> list[Line]:
    """A block that is not Python is left blank, save for a wait if it may hold one."""
    block = _without_prompts(lines) if any(">>>" in line for line in lines) else []
    block = block or _dedented(lines)
    if _is_python(block):
        return block
    if _is_python(masked := _without_magics(block)):
        return masked
    first = Line("synchronize()" if _WAITS.search("".join(lines)) else "", is_masked=True)
    return [first, *[Line("", is_masked=True)] * (len(lines) - 1)][: len(lines)]


def sessions(lines: list[str]) -> Iterator[range]:
    """Each runs from a prompt to the next blank line."""
    start = None
    for place, line in enumerate([*lines, ""]):
        if start is None and line.lstrip().startswith(">>> "):
            start = place
        elif start is not None and not line.strip():
            yield range(start, place)
            start = None


def _dedented(lines: list[str]) -> list[Line]:
    indents = [line[: len(line) - len(line.lstrip(" \t"))] for line in lines if line.strip()]
    margin = os.path.commonprefix(indents)  # noqa: RUF071
    return [Line(line[len(margin) :], margin) if line.strip() else Line("") for line in lines]


def _without_prompts(lines: list[str]) -> list[Line]:
    """Lines with no prompt are output. Empty if the block is not a session."""
    block, is_open = [], False
    for line in lines:
        prompt = _PROMPT.match(line)
        is_open = bool(prompt and (prompt[1] == ">>>" or is_open))
        block.append(Line(line[prompt.end() :], prompt[0]) if prompt and is_open else Line(""))
    return block if any(line.margin for line in block) else []


def _without_magics(block: list[Line]) -> list[Line]:
    masked: list[Line] = []
    for line in block:
        code = line.code
        if cell := _CELL_MAGIC.match(code):
            if cell[1] not in _RUNS_ITS_CELL:
                return [Line("", is_masked=True)] * len(block)
            code = ""
        elif masked and masked[-1].is_masked and block[len(masked) - 1].code.endswith("\\"):
            code = ""
        elif timed := _TIMED_LINE.match(code):
            code = timed[1] + "pass;".ljust(len(timed[2])) + code[timed.end() :]
        elif magic := _MAGIC.match(code):
            code = f"{magic[1]}{magic[2]} _" if magic[2] else f"{magic[1] or magic[3] or ''}pass"
        masked.append(Line(code, line.margin, code != line.code))
    return masked


def _is_python(block: list[Line]) -> bool:
    if sum(len(line.code) for line in block) > _LARGEST_CHECKED:
        return True
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse("".join(f"{line.code}\n" for line in block))
    except (SyntaxError, ValueError):
        return False
    except (RecursionError, MemoryError):
        pass  # It is only deep, which has a limit of its own.
    return True
