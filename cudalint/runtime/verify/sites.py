"""A finding as a run needs it: which call to watch, and which records to delay."""

from __future__ import annotations

import ast
import os
from typing import Any, NamedTuple

from cudalint.core.finding import Finding
from cudalint.runtime.monitor.source import last_name

SITE = -1
"""The role of a finding's own statement. That of a note's statement is the note's number."""


class Place(NamedTuple):
    path: str
    """Its real path."""
    line: int
    source: str


class Site(NamedTuple):
    path: str
    """Its real path."""
    line: int
    column: int
    code: str
    callee: str
    """The last name of what is called, by which the call is also found in the fixed file."""
    is_a_call: bool
    source: str
    notes: tuple[Place, ...]

    @classmethod
    def from_json(cls, fields: list[Any]) -> Site:
        return cls._make([*fields[:-1], tuple(map(Place._make, fields[-1]))])

    @property
    def key(self) -> str:
        return f"{self.path}:{self.line}:{self.column}:{self.code}"


def site_of(finding: Finding, text: str) -> Site:
    lines = text.split("\n")[finding.line - 1 : finding.end_line]
    lines[-1] = lines[-1][: finding.end_column - 1]
    code = "\n".join(lines)[finding.column - 1 :]
    try:
        node = ast.parse(f"({code})", mode="eval").body
        is_a_call = isinstance(node, ast.Call)
        callee = last_name(node.func if isinstance(node, ast.Call) else node)
    except SyntaxError:
        is_a_call, callee = False, ""
    notes = tuple(Place(os.path.realpath(n.path), n.line, n.source) for n in finding.notes)
    path = os.path.realpath(finding.path)
    return Site(path, finding.line, finding.column, finding.code, callee, is_a_call, code, notes)
