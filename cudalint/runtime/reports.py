"""The output of `cudalint run` and `cudalint verify`."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from cudalint.core.finding import Finding
from cudalint.report import full
from cudalint.report.json import as_object
from cudalint.report.text import Segment, plural, printable
from cudalint.runtime import stall_table
from cudalint.runtime.monitor.outcome import Outcome
from cudalint.runtime.program import Ending
from cudalint.runtime.stall_table import Stall
from cudalint.runtime.verify.verdicts import Verdict

_COLOURS = {"verified": "bold green", "reproduced": "bold red", "fix-failed": "bold red"}


def as_json(document: object) -> list[Segment]:
    return [(json.dumps(document, indent=2) + "\n", "")]


class RunReport(NamedTuple):
    outcome: Outcome
    ending: Ending
    level: str
    timeline: list[str]
    stalls: list[Stall] | None
    """`None` unless they were asked for."""


def run_object(report: RunReport) -> object:
    outcome = report.outcome
    return {
        "findings": [as_object(finding) for finding in outcome.findings],
        "ordered": [{"path": path, "line": line} for path, line in outcome.ordered],
        "unseen": outcome.unseen,
        "watched": {"level": report.level, **outcome.watched},
        "stalls": [each._asdict() for each in report.stalls or ()],
        "timeline": report.timeline,
        "status": report.ending.status,
    }


def run_text(report: RunReport) -> Iterator[Segment]:
    outcome, ending, level, timeline, stalls = report
    yield from full.render(outcome.results)
    lines = [f"{path}:{line}: properly ordered" for path, line in outcome.ordered]
    lines += [] if stalls is None else stall_table.lines(stalls)
    lines += _what_was_watched(level, **outcome.watched)
    lines += [f"The monitor cannot see {what}." for what in outcome.unseen] + timeline
    count = len(outcome.findings)
    lines.append(f"{plural(count, 'finding') if count else 'No findings'}. The program {ending}.")
    yield from ((printable(line) + "\n", "") for line in lines)


def _what_was_watched(level: str, operations: int, lines: int, falls: int) -> list[str]:
    if level == "off":
        return ["Watched events and the linter's lines, and no single operations."]
    rest = "; in the rest only events and downloads" * bool(falls)
    watched = (
        f"Watched {plural(operations, 'operation')} closely, at {plural(lines, 'line')}{rest}."
    )
    return [watched] * bool(operations)


def verify_object(verdicts: list[Verdict], endings: list[Ending], errors: list[Finding]) -> object:
    return {
        "findings": [{**as_object(f), "verdict": v, "evidence": e} for f, v, e in verdicts],
        "errors": [as_object(each) for each in errors],
        "statuses": [ending.status for ending in endings],
    }


def verify_text(verdicts: list[Verdict], errors: list[Finding]) -> Iterator[Segment]:
    for finding, verdict, evidence in verdicts:
        yield printable(f"{finding.path}:{finding.line}:{finding.column}: {finding.code} "), "bold"
        yield verdict, _COLOURS.get(verdict, "bold yellow")
        yield f"\n    {printable(evidence)}\n", ""
    for each in errors:
        what = (
            f"{each.path}:{each.line}: {each.code} with no finding of the linter's: {each.message}"
        )
        yield printable(what) + "\n", "bold red"
    counts = Counter(verdict.verdict for verdict in verdicts)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    if verdicts:
        yield f"{plural(len(verdicts), 'finding')}: {tally}.\n", ""
    elif not errors:
        yield "The linter has no findings here, so there was nothing to verify.\n", ""
