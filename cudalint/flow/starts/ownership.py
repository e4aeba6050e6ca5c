"""Which run decides on an observation, and which file reports a fault that spans several."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from typing import TYPE_CHECKING

from cudalint.flow.gpu.observations.of_clocks import ClockInterval
from cudalint.flow.gpu.observations.of_devices import DefaultedCall
from cudalint.flow.gpu.observations.of_events import IntervalRead
from cudalint.flow.gpu.observations.of_races import LeftRunning, OnlyJoined, Race
from cudalint.flow.gpu.races import inputs
from cudalint.flow.state.modules import piece_of
from cudalint.libraries import frameworks
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.observations.base import Observation
    from cudalint.flow.starts.runs import Run
    from cudalint.flow.state.sites import Site
    from cudalint.index.units import Unit


def decisive(runs: list[Run]) -> list[Observation]:
    """A race on a stream, in whichever file, says more than that the stream is left running."""
    found = list(_not_overruled(runs))
    made = (each.earlier.stream.made for each in found if isinstance(each, Race))
    told = {each.node for each in made if each}

    def is_news(left: LeftRunning) -> bool:
        return left.stream.made is None or left.stream.made.node not in told

    return [each for each in found if not isinstance(each, LeftRunning) or is_news(each)]


def _not_overruled(runs: list[Run]) -> Iterator[Observation]:
    """A function that real code has called in full is judged by those calls alone."""
    judges: dict[Unit | None, list[Run]] = defaultdict(list)
    for run in runs:
        for unit in run.judged:
            judges[unit].append(run)
    for run in runs:
        for seen in run.observations:
            # Of two functions that call each other, neither is above the other.
            above = (
                each
                for each in judges.get(seen.root, ())
                if each is run or run.judged.isdisjoint(each.start.targets)
                if _can_tell(each, seen)
            )
            stands = seen.is_local or not (any(above) or _is_assumed_in_vain(seen, run, runs))
            if stands and not _has_a_model_that_waits(seen, runs):
                yield seen


def _has_a_model_that_waits(seen: Observation, runs: list[Run]) -> bool:
    """It is handed in, and a run that could tell its class knows better than one that could not."""
    call = seen.missed.site.node if isinstance(seen, ClockInterval) and seen.missed else None
    if not isinstance(call, op.Call) or not any(call in each.waiting_calls for each in runs):
        return False
    parameters = getattr(op.scope_of(call), "parameters", ())
    return any(each.name == op.dotted_name(call.callee) for each in parameters)


def _is_assumed_in_vain(seen: Observation, run: Run, runs: list[Run]) -> bool:
    """A caller that came as far as the clock saw no GPU work or a wait, even if cut short later."""
    if not isinstance(seen, ClockInterval) or not seen.missed:
        return False
    callee = getattr(seen.missed.site.node, "callee", None)
    is_kept = seen.is_assumed and _is_an_attribute_of_its_object(callee)
    if not (isinstance(callee, op.Name) or is_kept):
        return False  # Only a callable that is handed in is the caller's to choose.
    below = run.judged.union(*(each.start.way for each in runs if is_kept))
    callers = (each for each in runs if below.isdisjoint(each.start.targets))
    laps = (lap for each in callers for lap in each.observations if isinstance(lap, ClockInterval))
    ends = seen.site.node, seen.opening.node
    same = [lap for lap in laps if (lap.site.node, lap.opening.node) == ends]
    same = [lap for lap in same if any(unit_of(e) is seen.root for e in _way_to(lap.site)[1:])]
    # Later rounds of one call are often run in less detail.
    settled = {lap.site.calls for lap in same if not lap.may_be_open}
    return bool(same) and all(e.site.calls in settled and not e.missed for e in same)


def _is_an_attribute_of_its_object(callee: op.Node | None) -> bool:
    if not isinstance(callee, op.Attribute):
        return False
    return f".{callee.name}" in piece_of(callee).references


def _can_tell(judge: Run, seen: Observation) -> bool:
    """Not if it never came to the fault, or knows no more of the device or of the real data."""
    caller = judge.start.targets[0]
    is_a_strangers_test = is_a_test(caller) and seen.root and caller.file is not seen.root.file
    if isinstance(seen, OnlyJoined) or (isinstance(seen, Race) and seen.memory.is_handed):
        if is_a_strangers_test or not judge.start.goal & inputs.SWITCHES:
            return False
    if isinstance(seen, Race) and seen.is_unconditional and not seen.is_handed_back:
        if is_a_strangers_test and unit_of(seen.site) is unit_of(seen.earlier.site):
            return False  # It may run on the host, or as the only rank.
        return _has_reached(judge, seen.site) and _has_reached(judge, seen.earlier.site)
    if not _has_reached(judge, seen.site):
        return False
    visits = (each for each in judge.observations if each.site.node is seen.site.node)
    if isinstance(seen, ClockInterval) and is_a_strangers_test:
        # It may time a mock, or run on the host.
        return any(each.has_a_wait for each in visits if isinstance(each, ClockInterval))
    if isinstance(seen, ClockInterval) and seen.missed:
        laps = (each for each in visits if isinstance(each, ClockInterval))
        return any(e.opening.node is seen.opening.node and not e.spans_two_turns for e in laps)
    if isinstance(seen, IntervalRead) and judge.hits:
        return any(visits)
    if isinstance(seen, DefaultedCall) and seen.is_a_guess:
        if is_a_test(caller):
            return False
        return all(each.is_settled for each in visits if isinstance(each, DefaultedCall))
    return True


def is_a_test(caller: Unit) -> bool:
    """Its choice of a device or of data says nothing of what the real callers choose."""
    return caller.name.startswith(frameworks.A_TEST)


def _has_reached(run: Run, site: Site) -> bool:
    return isinstance(site.node, op.FunctionDef) or op.statement_of(site.node) in run.reached


def passes_through_home(site: Site) -> bool:
    return not site.at_home.module.is_imported


def is_ours(
    seen: Observation, amiss_alone: Container[object], is_seed: Callable[[Unit], bool]
) -> bool:
    """A fault belongs to the function in which the ways to its two ends part."""
    causes = seen.causes
    if causes is None or not passes_through_home(seen.site):
        return causes is None and passes_through_home(seen.site)
    way = _way_to(seen.site)
    depth = min([len(way) - 1, *(_shared(way, _way_to(cause)) for cause in causes)])
    parting, home = way[depth], seen.site.at_home
    # A helper that is handed its caller's code cannot tell what that code leaves pending.
    is_handed = any(
        c.module.is_imported and c.module is each.module and is_seed(unit_of(each))
        for c in causes
        for each in way[:depth][-1:]
    )
    if not parting.module.is_imported:
        return not is_handed
    if home is seen.site and home.node in amiss_alone:
        return True
    is_below = home in way[:depth]
    if is_below and any(not cause.module.is_imported for cause in causes):
        return True
    return not is_seed(unit_of(parting))


def unit_of(site: Site) -> Unit:
    piece = piece_of(site.node)
    return piece if piece.kind == "def" else piece.file.module


def _way_to(site: Site) -> list[Site]:
    return [site, *site.callers()][::-1]


def _shared(first: list[Site], second: list[Site]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((place for place, (a, b) in pairs if a is not b), min(len(first), len(second)) - 1)
