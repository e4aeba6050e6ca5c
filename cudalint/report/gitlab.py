"""GitLab's Code Quality report."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b

from cudalint.core.finding import FileResult
from cudalint.report.text import Segment

_SEVERITIES = {"error": "major", "warning": "minor"}


def render(results: list[FileResult]) -> Iterator[Segment]:
    issues = [issue for result in results for issue in _issues(result)]
    yield json.dumps(issues, indent=2) + "\n", ""


def _issues(result: FileResult) -> Iterator[dict[str, object]]:
    """A fingerprint tells a finding from all others, and stays the same when its line moves."""
    root = os.environ.get("CI_PROJECT_DIR") or os.getcwd()
    path = os.path.relpath(result.path, root).replace(os.sep, "/")
    lines, seen = result.text.split("\n"), Counter[object]()
    for finding in result.findings:
        number = (finding.in_program or finding).line
        key = path, finding.code, "".join("".join(lines[number - 1 : number]).split())
        seen[key] += 1
        cell = f"cell {finding.cell}, line {finding.line}: " if finding.cell else ""
        begin, end = (1, 1) if finding.cell else (finding.line, finding.end_line)
        yield {
            "description": f"{finding.code} {cell}{finding.message}",
            "check_name": finding.rule,
            "fingerprint": blake2b(ascii((key, seen[key])).encode(), digest_size=16).hexdigest(),
            "severity": _SEVERITIES[finding.severity],
            "location": {"path": path, "lines": {"begin": begin, "end": end}},
        }
