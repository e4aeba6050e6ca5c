"""The list that `--coverage` prints, and its totals."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from typing import get_args

from cudalint.core.coverage import Kind, Verdict
from cudalint.core.finding import FileResult
from cudalint.report.json import as_object
from cudalint.report.text import Segment, as_line_start, printable

_WORDS = {"right": "proved right", "faulty": "faulty", "unknown": "unknown"}
_COLOURS = {"right": "green", "faulty": "bold red", "unknown": "yellow"}


def render(results: list[FileResult]) -> Iterator[Segment]:
    for path, each in ((result.path, each) for result in results for each in result.coverage):
        yield as_line_start(path), "bold"
        yield f"{f':cell {each.cell}' if each.cell else ''}:{each.line}: {each.kind}: ", ""
        yield _WORDS[each.verdict], _COLOURS[each.verdict]
        why = "; ".join(filter(None, (each.reason, each.advice)))
        yield f": {printable(why)}\n" if why else "\n", ""
    yield f"\n{'':<18}" + "".join(f"{word:>14}" for word in _WORDS.values()) + "\n", "bold"
    for kind, counts in _totals(results).items():
        yield f"{kind:<18}" + "".join(f"{count:>14,}" for count in counts.values()) + "\n", ""


def as_json(results: list[FileResult]) -> Iterator[Segment]:
    report = {
        "findings": [as_object(each) for result in results for each in result.findings],
        "coverage": [{"path": r.path, **each._asdict()} for r in results for each in r.coverage],
        "totals": _totals(results),
    }
    yield json.dumps(report, indent=2) + "\n", ""


def _totals(results: list[FileResult]) -> dict[str, dict[str, int]]:
    listed = [each for result in results for each in result.coverage]
    counts = Counter((kind, each.verdict) for each in listed for kind in (each.kind, "total"))
    return {
        kind: {verdict: counts[kind, verdict] for verdict in get_args(Verdict)}
        for kind in (*get_args(Kind), "total")
    }
