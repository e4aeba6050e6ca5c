"""The output of `cudalint run` and `cudalint verify`."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator

from cudalint.report import full
from cudalint.report.json import as_object
from cudalint.report.text import Segment, plural, printable
from cudalint.runtime.monitor.outcome import Outcome
from cudalint.runtime.program import Ending
from cudalint.runtime.verify.verdicts import Verdict

_COLOURS = {"verified": "bold green", "reproduced": "bold red", "fix-failed": "bold red"}


def as_json(document: object) -> list[Segment]:
    return [(json.dumps(document, indent=2) + "\n", "")]


def run_object(outcome: Outcome, ending: Ending, timeline: list[str]) -> object:
    return {
        "findings": [as_object(finding) for finding in outcome.findings],
        "ordered": [{"path": path, "line": line} for path, line in outcome.ordered],
        "unseen": outcome.unseen,
        "timeline": timeline,
        "status": ending.status,
    }


def run_text(outcome: Outcome, ending: Ending, timeline: list[str]) -> Iterator[Segment]:
    yield from full.render(outcome.results)
    lines = [f"{path}:{line}: properly ordered" for path, line in outcome.ordered]
    lines += [f"The monitor cannot see {what}." for what in outcome.unseen] + timeline
    count = len(outcome.findings)
    lines.append(f"{plural(count, 'finding') if count else 'No findings'}. The program {ending}.")
    yield from ((printable(line) + "\n", "") for line in lines)


def verify_object(verdicts: list[Verdict], endings: list[Ending]) -> object:
    return {
        "findings": [{**as_object(f), "verdict": v, "evidence": e} for f, v, e in verdicts],
        "statuses": [ending.status for ending in endings],
    }


def verify_text(verdicts: list[Verdict]) -> Iterator[Segment]:
    for finding, verdict, evidence in verdicts:
        yield printable(f"{finding.path}:{finding.line}:{finding.column}: {finding.code} "), "bold"
        yield verdict, _COLOURS.get(verdict, "bold yellow")
        yield f"\n    {printable(evidence)}\n", ""
    counts = Counter(verdict.verdict for verdict in verdicts)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    if verdicts:
        yield f"{plural(len(verdicts), 'finding')}: {tally}.\n", ""
    else:
        yield "The linter has no findings here, so there was nothing to verify.\n", ""
