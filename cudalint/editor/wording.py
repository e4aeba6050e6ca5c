"""Findings and fixes in the protocol's terms: its lines, its units, and a URI for each cell."""

from __future__ import annotations

import difflib
import io
import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

from lsprotocol import types

from cudalint.core.finding import Finding, Note
from cudalint.editor.session import Part, Result

Units = Callable[[str], int]
"""The length of a text as the editor counts it, which is usually in UTF-16."""
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


@lru_cache(maxsize=8)
def lines_of(text: str) -> tuple[str, ...]:
    """Unlike `splitlines`, it does not break at a form feed."""
    return tuple(io.StringIO(text, newline=""))


def diagnostics(result: Result, units: Units) -> Iterator[tuple[Part, Finding, types.Diagnostic]]:
    for finding in result.findings:
        placed = result.document.placed(finding)
        ends = (placed.line, placed.column), (placed.end_line, placed.end_column)
        message, part = placed.message, _part(result, placed.cell)
        if placed.cell and not result.buffer.is_notebook:  # It is open as plain JSON.
            message, ends = f"cell {placed.cell}, line {placed.line}: {message}", ((1, 1), (1, 1))
        related = [
            types.DiagnosticRelatedInformation(_location(result, each), each.message)
            for each in placed.notes
        ]
        diagnostic = types.Diagnostic(
            types.Range(*(_position(part.text, *each, units) for each in ends)),
            message,
            _SEVERITIES[placed.severity],
            placed.code,
            source="cudalint",
            related_information=related,
        )
        yield part, finding, diagnostic


def edits(old: str, new: str, units: Units) -> list[types.TextEdit]:
    """Of whole lines, so that no edit falls between a carriage return and its line feed."""
    before, after = lines_of(old), lines_of(new)

    def start_of(line: int) -> types.Position:
        is_past_the_end = before and line == len(before) and before[-1][-1] not in "\r\n"
        return types.Position(*((line - 1, units(before[-1])) if is_past_the_end else (line, 0)))

    return [
        types.TextEdit(types.Range(start_of(start), start_of(end)), "".join(after[first:last]))
        for kind, start, end, first, last in difflib.SequenceMatcher(
            None, before, after
        ).get_opcodes()
        if kind != "equal"
    ]


def _part(result: Result, cell: int | None) -> Part:
    return result.buffer.parts[cell - 1 if cell and result.buffer.is_notebook else 0]


def _position(text: str, line: int, column: int, units: Units) -> types.Position:
    shown = "".join(lines_of(text)[line - 1 : line])
    has_a_mark = line == 1 and shown.startswith("\ufeff")
    return types.Position(line - 1, units(shown[: column - 1 + has_a_mark]))


def _location(result: Result, note: Note) -> types.Location:
    is_here = note.path == result.document.path
    uri = _part(result, note.cell).uri if is_here else Path(os.path.abspath(note.path)).as_uri()
    start = types.Position(note.line - 1, 0)
    return types.Location(uri, types.Range(start, start))
