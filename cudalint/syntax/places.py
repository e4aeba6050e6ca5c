"""Whether a word stands in code, in a name that is written as a string, or in prose."""

from __future__ import annotations

import re

from cudalint.syntax.masking import FORMATTED, STRING, is_in_a_field
from cudalint.syntax.program import Program

_START_OF_A_NAME = re.compile(r"""["']+[\w:.,{}-]*""")
_LONGEST_LOOK_BACK = 4000


def may_be_code(program: Program, offset: int) -> bool:
    """It is outside comments and plain strings."""
    return program.skeleton[offset] not in (" ", STRING)


def is_code(program: Program, offset: int) -> bool:
    """Of an f-string, only the fields count."""
    if program.skeleton[offset] != FORMATTED:
        return may_be_code(program, offset)
    start = _string_start(program.skeleton, offset)
    return start is None or is_in_a_field(program.text, start, offset)


def is_code_or_name(program: Program, offset: int) -> bool:
    """A name is a string such as `"cuda:1"` or `"LOCAL_RANK"`."""
    if is_code(program, offset):
        return True
    start = None if program.skeleton[offset] == " " else _string_start(program.skeleton, offset)
    return start is not None and bool(_START_OF_A_NAME.fullmatch(program.text, start, offset))


def _string_start(skeleton: str, offset: int) -> int | None:
    """`None` if it is too far back to look for."""
    first = max(0, offset - _LONGEST_LOOK_BACK)
    before = len(skeleton[first:offset].rstrip(skeleton[offset]))
    return first + before if before or not first else None
