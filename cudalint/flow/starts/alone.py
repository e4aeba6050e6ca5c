"""Whether a function is right whoever calls it. Most are, and their callers then cost nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import BoundError
from cudalint.flow.gpu import clocks, coverage
from cudalint.flow.gpu.bridge import Bridge
from cudalint.flow.gpu.state.machine import Machine
from cudalint.flow.gpu.state.observations import IntervalRead, MissedWork
from cudalint.flow.starts import drivers
from cudalint.libraries import naming

if TYPE_CHECKING:
    from cudalint.flow.gpu.clocks import Interval
    from cudalint.flow.state.modules import Module, Project, Vocabulary
    from cudalint.syntax.outline import Piece


def is_settled(
    module: Module, vocabulary: Vocabulary, project: Project, piece: Piece, concern: str
) -> bool:
    """It is run with nothing known of its arguments, so every path through it counts."""
    m = Machine(module, project, vocabulary)
    m.gpu = Bridge(m)
    try:
        drivers.run_plain_function(m, piece)
        coverage.conclude(m)
        if m.trail.closures.keys() - m.trail.entered.keys():
            return False
        return _events_are_settled(m, piece) if concern == "events" else _clocks_are_settled(m)
    except BoundError:
        return False


def _events_are_settled(m: Machine, piece: Piece) -> bool:
    reads = [seen for seen in m.observations if isinstance(seen, IntervalRead)]
    written = m.module.references.code(piece).count(naming.READS_AN_INTERVAL)
    own = {read.site.node for read in reads if read.site.caller is None}
    if not own or len(own) < written or any(isinstance(s, MissedWork) for s in m.observations):
        return False
    return all(
        not (read.is_reversed or read.two_devices or read.expects_error)
        and all(
            use.records and use.event.made and not (use.pending or use.event.untimed)
            for use in (read.start, read.end)
        )
        for read in reads
    )


def _clocks_are_settled(m: Machine) -> bool:
    """Each reading is of an interval that does not measure a GPU's time."""
    used = {reading for each in m.clocks.intervals for reading in (each.opening, each.closing)}
    nodes = {reading.site.node for reading in used}
    is_whole = bool(used) and all(reading.site.node in nodes for reading in m.clocks.readings)
    return is_whole and all(map(_needs_no_caller, m.clocks.intervals))


def _needs_no_caller(interval: Interval) -> bool:
    return not interval.seen.is_measurement or clocks.says_it_times_the_host(
        interval.seen.difference
    )
