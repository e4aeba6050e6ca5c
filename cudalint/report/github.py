"""Annotations for GitHub Actions."""

from __future__ import annotations

from collections.abc import Iterator

from cudalint.core.finding import FileResult, Finding
from cudalint.report.concise import headline
from cudalint.report.text import Segment, printable


def render(results: list[FileResult]) -> Iterator[Segment]:
    for result in results:
        for finding in result.findings:
            listed = ",".join(f"{name}={_property(value)}" for name, value in _properties(finding))
            # A step shows only ten annotations, so the log repeats the place.
            message = "".join(text for text, _ in headline(finding)).rstrip("\n")
            yield f"::{finding.severity} {listed}::{message.replace('%', '%25')}\n", ""


def _properties(finding: Finding) -> Iterator[tuple[str, object]]:
    yield "title", f"{finding.code} {finding.rule}"
    yield "file", finding.path
    if finding.cell:
        yield "line", 1
        return
    yield from (("line", finding.line), ("endLine", finding.end_line))
    if finding.line == finding.end_line:
        yield from (("col", finding.column), ("endColumn", finding.end_column))


def _property(value: object) -> str:
    text = str(value)
    for mark in "%\r\n:,":
        text = text.replace(mark, f"%{ord(mark):02X}")
    return printable(text)
