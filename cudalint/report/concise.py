"""One line a finding."""

from __future__ import annotations

from collections.abc import Iterator

from cudalint.core.finding import FileResult, Finding
from cudalint.report.text import Segment, as_line_start, printable

COLOURS = {"error": "bold red", "warning": "bold yellow"}


def render(results: list[FileResult]) -> Iterator[Segment]:
    for result in results:
        for finding in result.findings:
            yield from headline(finding)


def headline(finding: Finding) -> Iterator[Segment]:
    yield as_line_start(finding.path), "bold"
    yield f":cell {finding.cell}" if finding.cell else "", ""
    yield f":{finding.line}:{finding.column}: ", ""
    yield finding.code, COLOURS[finding.severity]
    yield f" {printable(finding.message)}\n", ""
