"""From what the two runs saw to a verdict for each finding."""

from __future__ import annotations

from typing import NamedTuple

from cudalint.core.finding import Finding
from cudalint.rules.common.catalogue import all_rules
from cudalint.runtime.program import Ending
from cudalint.runtime.session import Entry
from cudalint.runtime.verify.sites import Site


class Verdict(NamedTuple):
    finding: Finding
    verdict: str
    evidence: str


class Run(NamedTuple):
    entries: list[Entry]
    ending: Ending

    def visits(self, site: Site) -> list[Entry]:
        return visits_to(site, self.entries)

    def fault(self, site: Site) -> str:
        return fault_at(site, self.entries)


def visits_to(site: Site, entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry["kind"] == "visit" and entry["key"] == site.key]


def fault_at(site: Site, entries: list[Entry]) -> str:
    """An error is the best evidence, and luck the worst. A later visit is past the warm-up."""
    visits, probe = visits_to(site, entries), all_rules()[site.code].probe
    if probe and probe.needs_every_visit:  # In some process: rank 0 is right by chance.
        right = {each["process"] for each in visits if not each["fault"]}
        visits = [each for each in visits if each["process"] not in right]
    faults: list[str] = [each["fault"] for each in visits]
    return max(reversed(faults), key=_strength, default="")


def _strength(fault: str) -> tuple[bool, ...]:
    return fault.startswith("raised"), bool(fault), "luck" not in fault


def judge(finding: Finding, site: Site, gpus: int, before: Run, after: Run | None) -> Verdict:
    probe, fault = all_rules()[site.code].probe, before.fault(site)
    if probe is None:
        is_a_rule = all_rules()[site.code].check is not None
        cause = "no run can show this fault" if is_a_rule else "the file could not be analysed"
        return Verdict(finding, "not-reached", cause)
    if gpus < probe.gpus:
        return Verdict(finding, "needs-2-gpus", "this machine has one GPU")
    if not before.visits(site):
        return Verdict(finding, "not-reached", f"the line did not run; the program {before.ending}")
    if not fault and all(visit["doubt"] for visit in before.visits(site)):
        return Verdict(finding, "not-reached", before.visits(site)[0]["doubt"])
    if not fault:
        return Verdict(
            finding, "not-reproduced", "the line ran, and was right with the race forced"
        )
    if after is None or finding.fix is None:
        return Verdict(finding, "reproduced", fault)
    if again := after.fault(site):
        return Verdict(finding, "fix-failed", f"before: {fault}; after: {again}")
    if after.ending.has_failed and not before.ending.has_failed:
        return Verdict(finding, "fix-failed", f"before: {fault}; the fixed program {after.ending}")
    if not after.visits(site):
        return Verdict(finding, "not-reached", f"before: {fault}; after: the line did not run")
    return Verdict(finding, "verified", f"before: {fault}; after: no fault")


def exit_status(verdicts: list[Verdict]) -> int:
    kinds = {verdict.verdict for verdict in verdicts}
    return 1 if kinds & {"reproduced", "fix-failed"} else 3 if kinds - {"verified"} else 0
