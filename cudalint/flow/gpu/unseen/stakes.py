"""For `--coverage`: what a run starts that could race, and the calls out of sight meanwhile."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from cudalint.flow.gpu.state.machine import Stake, Stranger
from cudalint.flow.gpu.state.timeline import between, covered, follows

if TYPE_CHECKING:
    from cudalint.core.coverage import Kind
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.values import Stream
    from cudalint.flow.state.sites import Site


def notice(m: Machine, kind: Kind, site: Site, stream: Stream | None = None) -> Stake:
    """With no stream, there is nothing to wait for."""
    tick = m.timeline.tick
    stake = Stake(kind, site, m.root, m.path, m.here, tick, stream)
    if m.sight.explains and m.path and not m.is_declaring:
        m.stakes.open.append(stake)
    return stake


def notice_entry(m: Machine, site: Site) -> None:
    for _ in m.split(m.placement):
        block = m.here.block
        if block and not any(each.placement.block is block for each in m.stakes.open):
            if block.stream or m.here.capture:
                is_a_capture = m.here.capture and not any(
                    each.placement.capture is m.here.capture for each in m.stakes.open
                )
                notice(m, "capture" if is_a_capture else "stream block", site, block.stream)


def notice_stranger(m: Machine, site: Site) -> None:
    if m.sight.explains:
        stranger = Stranger(m.timeline.tick, site, m.here)
        for stake in m.stakes.open:
            is_inside = stake.stream in m.here.streams
            if not stake.stranger and not is_inside and not is_joined(m, stake):
                stake.stranger = stranger
        m.stakes.strangers.append(stranger)


def is_joined(m: Machine, stake: Stake) -> bool:
    """Whether by now the host, or for work that stays on the GPU another stream, waits for it."""
    stream, block, tick = stake.stream, stake.placement.block, stake.tick
    if stream is None:
        return True
    if stake.kind == "stream block":
        end = block.end if block and block.stream is stream else math.inf
        ticks = [e.tick for e in between(m.timeline.work, tick, end) if e.stream is stream]
        ticks += [e.tick for e in m.stakes.strangers if stream in e.placement.streams]
        tick = max([tick, *(each for each in ticks if each < end)])
    done = covered(m.timeline.real_waits(tick), stream, tick)
    for moment in m.timeline.orders_of_others(stream) if stake.kind != "asynchronous copy" else ():
        done |= follows(moment, stream, tick, surely=True)
    return stake.when.implies(done)
