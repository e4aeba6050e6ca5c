"""For `--coverage`, once a run is over: what it has shown to be right, and why not the rest."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices
from cudalint.flow.gpu.observations.of_events import IntervalRead
from cudalint.flow.gpu.observations.of_proofs import Doubt, Proof
from cudalint.flow.gpu.state.timeline import between, covered
from cudalint.flow.gpu.timing import clocks
from cudalint.flow.gpu.unseen import stakes
from cudalint.flow.state.values import any_of
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine, Stake
    from cudalint.flow.gpu.state.values import Stream
    from cudalint.flow.gpu.timing.clocks import Interval
    from cudalint.flow.state.conditions import Condition
    from cudalint.flow.state.sites import Site

Why = tuple[Doubt, "Site | None"]
_PROVED: Why = "", None


def conclude(m: Machine) -> None:
    faults = [each for each in m.observations if each.causes is not None]
    involved = {site.node for each in faults for site in (each.site, *(each.causes or ()))}
    proofs = [Proof(s.site, s.kind, *_of_stake(m, s), root=s.root) for s in m.stakes.open]
    proofs += [
        Proof(seen.site, "timing", *_of_events(m, seen), root=seen.root)
        for seen in m.observations
        if isinstance(seen, IntervalRead)
    ]
    for interval in m.clocks.intervals:
        if why := _of_clock(m, interval):
            seen = interval.seen
            proofs.append(Proof(seen.site, "timing", *why, seen.opening, root=seen.root))
    for proof in proofs:
        is_a_block = proof.site.is_context_manager
        node = op.statement_of(proof.site.node) if is_a_block else proof.site.node
        if not proof.doubt and not involved.isdisjoint(node.walk()):
            proof.doubt = "suspect"
        m.observe(proof)


def _of_stake(m: Machine, stake: Stake) -> Why:
    is_whole = bool(stake.root and stake.root.kind == "module")
    if stake.may_be_async:
        return "flag", None
    if stake.kind == "capture":
        if any(getattr(e, "capture", 0) is stake.placement.capture for e in any_of(m.placement)):
            return "left open", None
        block = stake.placement.block if stake.site.is_context_manager else None
        begun = (
            each
            for each in m.stakes.strangers
            if each.placement.capture is stake.placement.capture
            or (block and block.start <= each.tick < block.end)
        )
        return next((("captured call", each.site) for each in begun), _PROVED)
    if stake.stranger and not stake.is_an_upload:
        return "early call", stake.stranger.site
    if not stakes.is_joined(m, stake) and not (stake.is_an_upload and is_whole):
        return "not awaited", None
    if stake.kind == "stream block" and stake.stream and not stake.stream.follows:
        if not is_whole or any(each.tick < stake.tick for each in m.stakes.strangers):
            return "inputs", None
    return _PROVED


def _of_events(m: Machine, read: IntervalRead) -> Why:
    if not read.start.records or not read.end.records:
        return "records", None
    for record in read.end.records:
        if not _is_awaited(m, record.stream, record.tick, read.tick, record.when & read.when):
            return "not awaited", None
    return _PROVED


def _of_clock(m: Machine, interval: Interval) -> Why | None:
    """`None` unless it may time a GPU."""
    start, end, seen = interval.opening.tick, interval.closing.tick, interval.seen
    if not seen.is_measurement or clocks.times_the_host(seen):
        return None
    work = [each for each in between(m.timeline.work, start, end) if not each.is_record]
    strangers = [each for each in m.stakes.strangers if start <= each.tick < end]
    unknown = [tick for tick in m.timeline.unknown_work if start <= tick < end]
    waits = (w for w in m.timeline.real_waits(start, end) if interval.when.implies(w.when))
    last_wait = max((each.tick for each in waits), default=start)
    for each in reversed(work):
        if not _is_awaited(m, each.stream, each.tick, end, each.when & interval.when):
            if (
                strangers
                and strangers[-1].tick >= each.tick
                and strangers[-1].site is not each.site
            ):
                return "may wait", strangers[-1].site
            return "tail" if devices.is_gpu(each.device) else "device", each.site
    if strangers and strangers[-1].tick >= last_wait:
        return "may work", strangers[-1].site
    if unknown and unknown[-1] >= last_wait:
        return "device", None
    return _PROVED if work or strangers or unknown else None


def _is_awaited(m: Machine, stream: Stream, tick: int, until: int, when: Condition) -> bool:
    done = covered(m.timeline.real_waits(tick, until + 1), stream, tick)
    return when.implies(done)
