"""A finding as a run needs it: which call to watch, and which records to delay."""

from __future__ import annotations

import ast
import os
from typing import NamedTuple

from cudalint.core.finding import Finding


class Site(NamedTuple):
    path: str
    """Its real path."""
    line: int
    column: int
    code: str
    callee: str
    """The last name of what is called, by which the call is also found in the fixed file."""
    note_lines: tuple[int, ...]

    @property
    def key(self) -> str:
        return f"{self.path}:{self.line}:{self.column}:{self.code}"


def site_of(finding: Finding, text: str) -> Site:
    lines = text.split("\n")[finding.line - 1 : finding.end_line]
    lines[-1] = lines[-1][: finding.end_column - 1]
    code = "\n".join(lines)[finding.column - 1 :]
    try:
        node = ast.parse(f"({code})", mode="eval").body
        callee = last_name(node.func if isinstance(node, ast.Call) else node)
    except SyntaxError:
        callee = ""
    notes = tuple(note.line for note in finding.notes if note.path == finding.path)
    path = os.path.realpath(finding.path)
    return Site(path, finding.line, finding.column, finding.code, callee, notes)


def last_name(node: ast.expr) -> str:
    if isinstance(node, ast.Subscript):
        return last_name(node.value)
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
