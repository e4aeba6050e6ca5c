"""The code in a notebook or a page of documentation, as one program, and the way back."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cudalint.core.coverage import Covered
from cudalint.core.edits import Edit, Fix
from cudalint.core.finding import Finding
from cudalint.source import blocks, markup, notebook
from cudalint.source.document import Document
from cudalint.source.kinds import Kind

_CONTINUES = re.compile(r"[ \t]|(?:else|elif|except|finally)\b")
_PROMPT = re.compile(r"(?:>>>|\.\.\.) ?$")


class Row(NamedTuple):
    """Where a line of the program stands: in a cell, or with 0, in the page."""

    cell: int
    number: int
    line: blocks.Line
    is_skipped: bool = False


class Embedded(Document):
    def __init__(self, path: str, saved: str, encoding: str, kind: Kind) -> None:
        super().__init__(path, saved, encoding)
        self._kind = kind
        if kind == "notebook":
            parts = {n: Document(path, source) for n, source in notebook.code_cells(saved)}
            rows = [
                Row(cell, number, line)
                for cell, part in parts.items()
                for number, line in enumerate(blocks.as_python(part.text.split("\n")), 1)
            ]
            self._become(parts, rows)
        else:
            self._become({0: Document(path, saved)}, _rows_of_page(self.text.split("\n"), kind))

    def _become(self, parts: dict[int, Document], rows: list[Row]) -> None:
        self._parts, self._rows = parts, rows
        self.text = "".join(f"{row.line.code}\n" for row in rows)

    @property
    def line_numbers(self) -> tuple[int, ...]:
        return tuple(row.number for row in self._rows)

    def is_skipped(self, line: int) -> bool:
        return self._row(line).is_skipped

    def placed(self, finding: Finding) -> Finding:
        first, last = self._row(finding.line), self._row(finding.end_line)
        notes = (
            note._replace(line=(row := self._row(note.line)).number, cell=row.cell or None)
            if note.path == self.path
            else note
            for note in finding.notes
        )
        return finding._replace(
            cell=first.cell or None,
            line=first.number,
            column=finding.column + len(first.line.margin),
            end_line=last.number,
            end_column=finding.end_column + len(last.line.margin),
            notes=tuple(notes),
            in_program=finding,
            replacements=self._replacements(finding.fix) if finding.fix else (),
        )

    def placed_entry(self, entry: Covered) -> Covered:
        row = self._row(entry.line)
        return entry._replace(line=row.number, cell=row.cell or None)

    def outer_edits(self, edits: Iterable[Edit]) -> dict[int, list[Edit]]:
        """By cell. None if one would break up a magic, or change a block that is to be skipped."""
        by_cell: dict[int, list[Edit]] = defaultdict(list)
        for edit in edits:
            (row, start), (_, end) = self._outer(edit.start), self._outer(edit.end)
            if row.is_skipped or (row.line.is_masked and "\n" in edit.text):
                return defaultdict(list)
            by_cell[row.cell].append(Edit(start, end, self._with_margins(edit, row.line.margin)))
        return by_cell

    def edited(self, edits: list[Edit]) -> Document:
        by_cell = self.outer_edits(edits)
        sources = {cell: self._parts[cell].edited(each).saved for cell, each in by_cell.items()}
        is_notebook = self._kind == "notebook"
        saved = (
            notebook.with_sources(self.saved, sources)
            if is_notebook
            else sources.get(0, self.saved)
        )
        return Embedded(self.path, saved, self.encoding, self._kind)

    def _replacements(self, fix: Fix) -> tuple[tuple[int, int, int, int, str], ...]:
        edits = self.outer_edits(fix.edits)[0]
        place = self._parts[0].lines.position if edits else self.lines.position
        return tuple((*place(start), *place(end), text) for start, end, text in edits)

    def _row(self, line: int) -> Row:
        return (
            self._rows[min(line, len(self._rows)) - 1] if self._rows else Row(0, 1, blocks.Line(""))
        )

    def _outer(self, offset: int) -> tuple[Row, int]:
        line, column = self.lines.position(offset)
        row = self._row(line)
        return row, self._parts[row.cell].lines.offset(row.number, column + len(row.line.margin))

    def _with_margins(self, edit: Edit, margin: str) -> str:
        text, *lines = edit.text.split("\n")
        for place, line in enumerate(lines, 1):
            whole = line + self.text[edit.end : edit.end + 8] * (place == len(lines))
            text += "\n" + _PROMPT.sub("... " if _CONTINUES.match(whole) else ">>> ", margin) + line
        return text


def _rows_of_page(lines: list[str], kind: Kind) -> list[Row]:
    rows = [Row(0, number, blocks.Line("")) for number in range(1, len(lines) + 1)]
    for block in (markup.in_rest if kind == "rest" else markup.in_markdown)(lines):
        inner = [line.removeprefix(block.quote) for line in lines[block.start : block.end]]
        for place, line in enumerate(blocks.as_python(inner), block.start):
            quote = block.quote if lines[place].startswith(block.quote) else ""
            rows[place] = Row(
                0, place + 1, line._replace(margin=quote + line.margin), block.is_skipped
            )
    return rows
