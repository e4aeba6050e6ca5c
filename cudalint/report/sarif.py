"""SARIF 2.1.0, for code scanning."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent
from typing import Any
from urllib.parse import quote

from cudalint.core.finding import FileResult, Finding
from cudalint.core.lines import LineIndex
from cudalint.core.version import __version__
from cudalint.report.text import Segment, printable
from cudalint.rules.common.catalogue import all_rules
from cudalint.rules.common.declaration import Rule

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LINK_TEXT = re.compile(r"\[[^[]*?\](?=\()")
Json = dict[str, Any]


def render(results: list[FileResult]) -> Iterator[Segment]:
    rules = list(map(_rule, all_rules().values()))
    run = {
        "tool": {"driver": {"name": "cudalint", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, each.text) for each in results for finding in each.findings],
    }
    yield json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n", ""


def _rule(rule: Rule) -> Json:
    explanation = dedent(rule.explanation).strip()
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join(explanation.partition("\n\n")[0].split())},
        "help": {"text": explanation},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(finding: Finding, text: str) -> Json:
    ends = (finding.line, finding.column), (finding.end_line, finding.end_column)
    result: Json = {
        "ruleId": finding.code,
        "level": finding.severity,
        "message": _message(finding.message, finding.cell, finding.line),
        "locations": [_location(finding.path, finding.cell, _region(*ends))],
        "relatedLocations": [
            {"id": number, "message": _message(note.message, note.cell, note.line)}
            | _location(note.path, note.cell, {"startLine": note.line})
            for number, note in enumerate(finding.notes, 1)
        ],
    }
    edits = finding.replacements
    if finding.fix and finding.in_program is None:
        place = LineIndex(text).position
        edits = tuple((*place(start), *place(end), new) for start, end, new in finding.fix.edits)
    if finding.fix and edits:
        replacements = [
            {"deletedRegion": _region(edit[:2], edit[2:4]), "insertedContent": {"text": edit[4]}}
            for edit in edits
        ]
        change = {"artifactLocation": {"uri": _uri(finding.path)}, "replacements": replacements}
        description = _message(f"{finding.fix.safety}: {finding.fix.description}", None, 0)
        result["fixes"] = [{"description": description, "artifactChanges": [change]}]
    return result


def _message(text: str, cell: int | None, line: int) -> Json:
    """Braces would make a placeholder, and brackets before a parenthesis a link."""
    plain = _LINK_TEXT.sub(lambda link: re.sub(r"[][\\]", r"\\\g<0>", link[0]), printable(text))
    plain = re.sub(r"[{}]", r"\g<0>\g<0>", plain)
    return {"text": f"cell {cell}, line {line}: {plain}" if cell else plain}


def _location(path: str, cell: int | None, region: Json) -> Json:
    region = _region((1, 1), (1, 1)) if cell else region
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(path)}, "region": region}}


def _region(start: tuple[int, int], end: tuple[int, int]) -> Json:
    names = ("startLine", "startColumn", "endLine", "endColumn")
    return dict(zip(names, (*start, *end), strict=True))


def _uri(path: str) -> str:
    real, here = Path(path).resolve(), Path.cwd().resolve()
    if not real.is_relative_to(here):
        return real.as_uri()
    return quote(os.fsencode(real.relative_to(here).as_posix()))
