"""Each finding with its source line, the lines that explain it, and its fix."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterator, Sequence

from cudalint.core.edits import Edit, Fix, apply_edits
from cudalint.core.finding import FileResult, Finding
from cudalint.report.concise import COLOURS, headline
from cudalint.report.text import Segment, printable

_GUTTER = "blue"
_WIDEST = 160
_LONGEST_PREVIEW = 12


def render(results: list[FileResult]) -> Iterator[Segment]:
    for result in results:
        lines = result.text.split("\n") if result.text else []
        for finding in result.findings:
            yield from headline(finding)
            shown = finding.in_program or finding
            if shown.line <= len(lines):
                labels = result.line_numbers or range(1, len(lines) + 1)
                yield from _excerpt(shown, lines, labels, result.text)
            yield "\n", ""


def _excerpt(
    finding: Finding, lines: list[str], labels: Sequence[int], text: str
) -> Iterator[Segment]:
    near = [note for note in finding.notes if note.path == finding.path]
    numbers = sorted({finding.line, *(note.line for note in near)})
    margin = " " * len(str(numbers[-1]))
    yield f"{margin} |\n", _GUTTER
    for place, number in enumerate(numbers):
        line = lines[number - 1]
        gap = number - numbers[place - 1] if place else 1
        if gap == 2:
            yield from _numbered(labels[number - 2], margin, _shown(lines[number - 2]))
        elif gap > 2:
            yield f"{margin} :\n", _GUTTER
        cut = (
            max(0, finding.column - _WIDEST // 2)
            if number == finding.line and finding.column > _WIDEST // 2 + 40
            else 0
        )
        line = line[cut:]
        yield from _numbered(labels[min(number, len(labels)) - 1], margin, _shown(line))
        if number == finding.line:
            start = finding.column - 1 - cut
            end = finding.end_column - 1 - cut if finding.end_line == number else len(line.rstrip())
            yield from _underlined(margin, line, start, end, "^", "", COLOURS[finding.severity])
        for note in (each for each in near if each.line == number):
            start = len(line) - len(line.lstrip())
            yield from _underlined(margin, line, start, start + 1, "-", note.message, "cyan")
    yield f"{margin} |\n", _GUTTER
    for note in finding.notes:
        if note not in near:
            yield f"{margin} = ", _GUTTER
            yield printable(f"{note.path}:{note.line}: {note.message}") + "\n", "cyan"
    if finding.fix:
        yield from _fix(finding.fix, text, margin)


def _numbered(number: int, margin: str, shown: str) -> Iterator[Segment]:
    yield f"{number:>{len(margin)}} |", _GUTTER
    yield f" {shown}".rstrip() + "\n", ""


def _underlined(
    margin: str, line: str, start: int, end: int, mark: str, message: str, style: str
) -> Iterator[Segment]:
    left, right = (_width(_shown(line[:offset])) for offset in (start, end))
    yield f"{margin} | ", _GUTTER
    yield f"{' ' * left}{mark * max(right - left, 1)} {printable(message)}".rstrip() + "\n", style


def _fix(fix: Fix, text: str, margin: str) -> Iterator[Segment]:
    yield f"{margin} = ", _GUTTER
    yield f"{fix.safety} fix: ", "bold green" if fix.safety == "safe" else "bold yellow"
    yield printable(fix.description) + "\n", ""
    start = text.rfind("\n", 0, min(edit.start for edit in fix.edits)) + 1
    end = text.find("\n", max(edit.end for edit in fix.edits))
    before = text[start:] if end < 0 else text[start:end]
    after = apply_edits(before, [Edit(e.start - start, e.end - start, e.text) for e in fix.edits])
    diff = list(difflib.unified_diff(before.split("\n"), after.split("\n"), n=0, lineterm=""))
    changes = [line for line in diff[2:] if not line.startswith("@@")]
    for change in changes if len(changes) <= _LONGEST_PREVIEW else ():
        style = "green" if change[0] == "+" else "red"
        yield f"{margin} {change[0]} {_shown(change[1:])}".rstrip() + "\n", style


def _shown(line: str) -> str:
    cut = line if len(line) <= _WIDEST else line[:_WIDEST] + "..."
    return printable(cut.replace("\t", "    ").replace("\f", ""))


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))
