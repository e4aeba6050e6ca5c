"""What cudalint reports. Lines and columns count from 1, in code points."""

from __future__ import annotations

from typing import Literal, NamedTuple

from cudalint.core.coverage import Covered
from cudalint.core.edits import Fix

Severity = Literal["error", "warning"]


class Note(NamedTuple):
    path: str
    line: int
    message: str
    source: str = ""
    """The code that it points at."""
    cell: int | None = None


class Finding(NamedTuple):
    path: str
    line: int
    column: int
    code: str
    end_line: int
    end_column: int
    rule: str
    severity: Severity
    message: str
    notes: tuple[Note, ...] = ()
    fix: Fix | None = None
    cell: int | None = None
    in_program: Finding | None = None
    """For a notebook or a page: the same finding, placed in the result's `text`."""
    replacements: tuple[tuple[int, int, int, int, str], ...] = ()
    """For a page: the fix's edits in the file, each by its first and last line and column."""


class FileResult(NamedTuple):
    """All that a run learned about one file."""

    path: str
    findings: tuple[Finding, ...] = ()
    text: str = ""
    """The source that the findings point into; kept only when there are some."""
    fixed: int = 0
    diff: bytes = b""
    bounds_hit: tuple[str, ...] = ()
    rewrite: tuple[bytes, bytes] | None = None
    """The file's bytes, and the fixed ones that have yet to replace them."""
    line_numbers: tuple[int, ...] = ()
    """For a notebook: each line's number within its cell."""
    known: int = 0
    """How many findings the baseline has left out."""
    cut_short: int = 0
    """How many functions were analysed only in part."""
    surprises: tuple[str, ...] = ()
    """For each finding that a comment hid by saying more than it seems to: that kind of comment."""
    moved_from: str = ""
    """The file, now gone, whose entries in the baseline it has taken over."""
    coverage: tuple[Covered, ...] = ()
