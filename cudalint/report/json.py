"""A JSON list of findings."""

from __future__ import annotations

import json
from collections.abc import Iterator

from cudalint.core.finding import FileResult, Finding
from cudalint.report.text import Segment


def render(results: list[FileResult]) -> Iterator[Segment]:
    findings = [as_object(finding) for result in results for finding in result.findings]
    yield json.dumps(findings, indent=2) + "\n", ""


def as_object(finding: Finding) -> dict[str, object]:
    fix = finding.fix
    return {
        "code": finding.code,
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "path": finding.path,
        "cell": finding.cell,
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "notes": [
            {"path": note.path, "line": note.line, "message": note.message}
            | ({"cell": note.cell} if note.cell else {})
            for note in finding.notes
        ],
        "fix": fix and {"safety": fix.safety, "description": fix.description},
    }
