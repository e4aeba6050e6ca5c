"""One run, from its start to the questions that can only be answered when it is over."""

from __future__ import annotations

from collections.abc import Container
from contextlib import suppress
from typing import NamedTuple

from cudalint.core.limits import LIMITS, BoundError, Limit
from cudalint.flow.gpu import events, misdirection, unrecorded
from cudalint.flow.gpu.bridge import Bridge
from cudalint.flow.gpu.jobs import early_stops, first_gpu, focus, meetings, ranks
from cudalint.flow.gpu.observations.base import Observation
from cudalint.flow.gpu.observations.of_devices import DefaultedCall
from cudalint.flow.gpu.observations.of_ranks import LoneCollective
from cudalint.flow.gpu.races import lifetimes, memory
from cudalint.flow.gpu.remedies.surroundings import Scene
from cudalint.flow.gpu.state.machine import Machine
from cudalint.flow.gpu.timing import coverage, units
from cudalint.flow.gpu.unseen import proofs
from cudalint.flow.language.scopes import Frame
from cudalint.flow.starts import drivers
from cudalint.flow.starts.drivers import Start
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.modules import Module, Sight
from cudalint.index.units import Unit
from cudalint.syntax import operations as op


class Run(NamedTuple):
    start: Start
    observations: list[Observation]
    judged: set[Unit]
    own_calls: set[op.Node]
    hits: list[Limit]
    left_open: set[str]
    """How a caller could show more: see `Concern.open_when`."""
    reached: Container[op.Statement] = ()
    waiting_calls: Container[op.Node] = ()


def run(sight: Sight, module: Module, start: Start, *, checks_lifetimes: bool) -> Run:
    m = _machine(sight, module)
    m.lifetimes.are_checked = checks_lifetimes
    with LIMITS.watched() as hits:
        try:
            drivers.run(m, start)
            first_gpu.notice_end(m, is_spawned=False)
            unrecorded.conclude(m)
            seen = len(m.observations)
            drivers.run_leftover_closures(m)
            unrecorded.conclude(m, since=seen)
        except BoundError:
            m.trail.has_gaps = m.trail.is_cut = True
            _stop(m)
            ranks.notice_cut(m)
            unrecorded.conclude(m)
        _stop(m)
        start = _as_it_went(m, start)
        m.observations += _lone_collectives(sight, module, start) if focus.is_due(m) else []
        m.has_unseen_callers = start.has_callers  # Only the closures had others.
        try:
            misdirection.conclude(m)
            coverage.conclude(m)
            memory.conclude(m)
            lifetimes.conclude(m)
            units.conclude(m)
            meetings.conclude(m)
            early_stops.conclude(m)
            if sight.explains:
                proofs.conclude(m)
            is_timing_open = coverage.times_the_unknown(m) or coverage.may_start_early(m)
        except BoundError:
            m.atoms.release()
            certain = [each for each in m.observations if each.is_local]
            return Run(start, certain, set(), set(), list(hits), set())
    is_open = {
        "timing": is_timing_open,
        "device": any(isinstance(each, DefaultedCall) and each.stray for each in m.observations),
        "thread": m.group.has_a_stray_thread,
        "unknowns": bool(m.timeline.unknown_work),
    }
    left_open = set(filter(is_open.get, is_open))
    m.atoms.release()
    trail = m.trail
    if not m.group.has_every_rank:
        trail.judged = {each for each in trail.judged if not each.shows("may_meet_alone")}
    return Run(
        start,
        m.observations,
        trail.judged,
        trail.own_calls,
        [*hits],
        left_open,
        trail.reached,
        m.waiting_calls,
    )


def _lone_collectives(sight: Sight, module: Module, start: Start) -> list[Observation]:
    m = _machine(sight, module)
    m.is_focused = True
    with suppress(BoundError):
        try:
            drivers.run(m, start)
        except BoundError:
            _stop(m)
            ranks.notice_cut(m)
        _stop(m)
        meetings.conclude(m)
    m.atoms.release()
    return [each for each in m.observations if isinstance(each, LoneCollective)]


def _as_it_went(m: Machine, start: Start) -> Start:
    """Without the methods that it did not come to."""
    entered = tuple(each for each in start.targets if each in m.trail.entered_pieces)
    targets = entered if start.may_put_off and entered else start.targets
    return start._replace(targets=targets, may_put_off=False)


def rehearse(
    sight: Sight, module: Module, start: Start, watched: dict[op.Node, list[Scene]]
) -> tuple[set[op.Node], dict[op.Node, bool]]:
    """Fills in the scenes. Gives the calls that may be the project's own, and which are inert."""
    m = _machine(sight, module)
    m.rehearsal.watched, m.is_wary = watched, True
    with LIMITS.watched(), suppress(BoundError):
        drivers.run(m, start)
        drivers.run_leftover_closures(m)
    _stop(m)
    return m.trail.own_calls | events.mixed_reads(m), m.rehearsal.is_inert


def _machine(sight: Sight, module: Module) -> Machine:
    m = Machine(module, sight)
    m.gpu = Bridge(m)
    return m


def _stop(m: Machine) -> None:
    m.atoms.renew_limit()
    m.path, m.steps, m.frame = TRUE, 0, Frame(m.globals)
