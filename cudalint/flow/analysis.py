"""Analyses one file: runs its seeds and their callers, and gathers what is the file's to report."""

from __future__ import annotations

from functools import partial

from cudalint.core.limits import LIMITS
from cudalint.core.signs import Concern
from cudalint.flow.gpu.remedies.surroundings import Scene
from cudalint.flow.outcome import Analysis
from cudalint.flow.starts import ownership, runs
from cudalint.flow.starts.runs import Run
from cudalint.flow.starts.schedule import Schedule
from cudalint.flow.state.modules import Sight
from cudalint.index.units import Unit
from cudalint.project.seeds import Seed
from cudalint.syntax import operations as op


def analyse(
    sight: Sight,
    seeds: list[Seed],
    concerns: list[Concern],
    *,
    is_strict: bool,
    checks_lifetimes: bool,
) -> Analysis:
    def is_seed(unit: Unit) -> bool:
        return bool(sight.project.concerns_of(unit, concerns))

    analysis, schedule = (
        Analysis(),
        Schedule(sight, is_strict=is_strict, checks_lifetimes=checks_lifetimes),
    )
    with LIMITS.watched() as hits:
        done = schedule.run_all(seeds)
    decisive = ownership.decisive(done)
    analysis.observations = [
        s for s in decisive if ownership.is_ours(s, schedule.amiss_alone, is_seed)
    ]
    analysis.rehearse = partial(_rehearse, sight, done, analysis)
    analysis.hits = [(limit, None) for limit in hits]
    for run in done:
        analysis.own_calls |= run.own_calls
        analysis.hits += [(limit, run.start.targets[0]) for limit in run.hits]
    return analysis


def _rehearse(
    sight: Sight, done: list[Run], analysis: Analysis, watched: dict[op.Node, list[Scene]]
) -> None:
    """Only the runs that came to a fault's function, or through it."""
    faulty = (seen.site.at_home for seen in analysis.observations if seen.causes is not None)
    pieces = {site.node.origin.piece for site in faulty}
    acting = set()
    for run in done:
        module = sight.module(run.start.targets[0].file)
        seen = (each.site.at_home.node.origin.piece for each in run.observations)
        if module and not pieces.isdisjoint((*run.judged, *seen)):
            own_calls, is_inert = runs.rehearse(sight, module, run.start, watched)
            analysis.own_calls |= own_calls
            analysis.inert_calls |= is_inert.keys()
            acting |= {node for node in is_inert if not is_inert[node]}
    analysis.inert_calls -= acting
