"""`--coverage`: each place that could hold a bug, as right, faulty, or unknown and why."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.coverage import Covered, Kind
from cudalint.core.signs import Concern
from cudalint.flow.gpu.observations.of_proofs import Doubt, Proof
from cudalint.flow.starts.ownership import unit_of
from cudalint.project.seeds import Seed
from cudalint.rules.common.wording import called
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.outcome import Analysis
    from cudalint.index.units import FileIndex
    from cudalint.project.seeds import Project
    from cudalint.rules.common.declaration import Report, Rule

_SIGNS: dict[Kind, str] = {
    "timing": "read_interval interval time_function",
    "stream block": "stream_context set_stream",
    "asynchronous copy": "async_copy",
    "collective": "async_collective",
    "capture": "capture_context begin_capture capture_callables capturing_graph",
}
_RULES: dict[Kind, tuple[str, ...]] = {
    "timing": ("CUD1", "CUD201", "CUD202", "CUD3"),
    "stream block": ("CUD302", "CUD401", "CUD403"),
    "asynchronous copy": ("CUD401", "CUD402", "CUD403", "CUD405"),
    "collective": ("CUD406", "CUD408"),
    "capture": ("CUD404", "CUD407"),
}
_RUN = "`cudalint run` would settle it"
_NAME_IT = f"if it waits for the GPU, list it in `sync-functions`; otherwise {_RUN}"
_DOUBTS: dict[Doubt, tuple[str, str]] = {
    "may wait": ("{} is out of sight, and may be what waits for the work", _NAME_IT),
    "may work": ("{} is out of sight, and nothing waits after it", _NAME_IT),
    "early call": ("{} is out of sight, and runs before anything waits", _NAME_IT),
    "captured call": ("{} is out of sight, and may wait", f"set `source-roots`, or {_RUN}"),
    "device": ("nothing shows whether the work is on a GPU", _RUN),
    "tail": ("{} is not awaited, but may be too small to matter", _RUN),
    "not awaited": ("nothing in sight waits for it on every path", _RUN),
    "inputs": ("its stream waits for no other, and its inputs come from out of sight", _RUN),
    "records": ("its events are recorded out of sight", _RUN),
    "flag": ("nothing shows whether `async_op` is set", _RUN),
    "left open": ("it ends out of sight", _RUN),
    "suspect": ("it looks wrong, but not surely or not here", f"try `--strict`, or {_RUN}"),
}


def seeds(project: Project, index: FileIndex, usual: list[Concern]) -> list[Seed]:
    """The usual ones leave out the functions that are plainly right."""
    sites = " ".join([*_SIGNS.values(), "read_clock"])
    has_ranks = project.tracer.ask("has_word", index.path, "distributed")
    concerns = [
        Concern(sites, callers="gpu pin make_stream"),
        Concern("enter", evidence=("make_stream",)),
        *[Concern("compute")] * has_ranks,
    ]
    return project.seeds(index, [*usual, *concerns])


def entries(
    index: FileIndex, analysis: Analysis, reports: list[tuple[Rule, Report]]
) -> list[Covered]:
    """The worst visit decides."""
    proofs = [
        each
        for each in analysis.observations
        if isinstance(each, Proof) and not each.site.module.is_imported
    ]
    found = [_entry(proof, reports) for proof in proofs] + list(_unreached(index, proofs, analysis))
    found.sort(key=lambda each: ("right", "unknown", "faulty").index(each.verdict))
    return sorted({each[:2]: each for each in found}.values(), key=lambda each: each[:2])


def _entry(proof: Proof, reports: list[tuple[Rule, Report]]) -> Covered:
    line, kind = proof.site.line, proof.kind
    if codes := sorted({rule.code for rule, each in reports if _concerns(proof, rule, each)}):
        return Covered(line, kind, "faulty", ", ".join(codes))
    if not proof.doubt:
        return Covered(line, kind, "right")
    reason, advice = _DOUBTS[proof.doubt]
    subject = called(proof.cause, "a call") if proof.cause else "a call"
    return Covered(line, kind, "unknown", reason.format(subject), advice)


def _concerns(proof: Proof, rule: Rule, report: Report) -> bool:
    """A block holds a fault if it holds either end of it."""
    if not rule.code.startswith(_RULES[proof.kind]):
        return False
    node = op.statement_of(proof.site.node) if proof.site.is_context_manager else proof.site.node
    nodes = {*node.walk(), *([proof.opening.node] if proof.opening else ())}
    ends = [report.site, *(site for site, _ in report.notes)]
    if proof.opening:  # One read of the clock may end an interval and start the next.
        return report.site.node is (proof.opening if rule.code == "CUD303" else proof.site).node
    return any(each.node in nodes for end in ends for each in (end, *end.callers()))


def _unreached(index: FileIndex, proofs: list[Proof], analysis: Analysis) -> Iterator[Covered]:
    reached = {(unit_of(each.site), each.kind) for each in proofs}
    is_cut = any(limit.cuts_short for limit, _ in analysis.hits)
    reason = f"the analysis {'was cut short of' if is_cut else 'found no way to'} it in `{{}}`"
    for unit in index.runnable():
        for kind, names in _SIGNS.items():
            # A clock that times no GPU is not listed.
            sure = "read_interval" if kind == "timing" and not is_cut else names
            if unit.shows(sure) and (unit, kind) not in reached:
                yield Covered(max(unit.header, 1), kind, "unknown", reason.format(unit.title), _RUN)
