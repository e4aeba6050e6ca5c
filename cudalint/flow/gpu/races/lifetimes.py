"""When the memory that a second stream is using is freed, and so can be handed out again."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import streams
from cudalint.flow.gpu.observations.of_races import EarlyFree, UntoldUpload
from cudalint.flow.gpu.remedies.remedy import Remedy
from cudalint.flow.gpu.state.timeline import between
from cudalint.flow.gpu.state.values import Access, Stream, Tensor
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.modules import piece_of
from cudalint.index.units import walk
from cudalint.libraries.pytorch_tensors import RECORD_STREAM

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.scopes import Frame
    from cudalint.flow.state.sites import Site
    from cudalint.flow.state.values import Value


@dataclass(slots=True, eq=False)
class Loan:
    """A use of memory on another stream than the one that allocated it."""

    tensor: Tensor
    home: Stream
    use: Access
    frames: list[Frame]
    remedy: Remedy


class Upload(NamedTuple):
    tensor: Tensor
    stream: Stream
    tick: int
    seen: UntoldUpload


def notice_upload(m: Machine, tensor: Tensor, site: Site) -> None:
    """Its place is in the function that entered the stream, which is where the cure belongs."""
    side, block = streams.side_stream(m), m.here.block
    if not (m.lifetimes.are_checked and side and block) or m.here.capture or m.is_declaring:
        return
    place = site.as_seen_in(block.call)
    if _is_never_told(m, place):
        seen = UntoldUpload(place, site, root=m.root)
        m.lifetimes.uploads.append(Upload(tensor, side, m.timeline.tick, seen))


def _is_never_told(m: Machine, site: Site) -> bool:
    """By its class or, for a function, its file. What `__init__` uploads is there to stay."""
    piece = piece_of(site.node)
    near = walk(piece.owner.children) if piece.owner else piece.file.runnable()
    units = (each for unit in near for each in (unit, *m.sight.uses.named(unit)))
    return piece.name != "__init__" and not any(RECORD_STREAM in each.attributes for each in units)


def conclude(m: Machine) -> None:
    """A stream that waits for another, or goes on to compute, may be the only one that needs it."""
    for tensor, stream, tick, seen in m.lifetimes.uploads:
        later = between(m.timeline.work, tick, math.inf)
        computes = any(each.stream is stream and each.kind == "heavy" for each in later)
        if not (computes or stream.follows or tensor.memory.recorded):
            m.observe(seen)


def notice_use(m: Machine, tensor: Tensor, use: Access) -> None:
    home = tensor.memory.home
    if not m.lifetimes.are_checked or home is None or home.may_be(use.stream):
        return
    m.lifetimes.uploads = [e for e in m.lifetimes.uploads if e.tensor.memory is not tensor.memory]
    if tensor.memory.library.device_context and not LIMITS.loans.is_passed(len(m.lifetimes.loans)):
        remedy = streams.remedy(m, use.stream, tensor.device)
        m.lifetimes.loans.append(Loan(tensor, home, use, list(_frames(m.frame)), remedy))


def notice_result(m: Machine, tensor: Tensor, site: Site) -> None:
    """Once the side stream is joined, the caller uses the tensor on its own, and then drops it."""
    memory, current = tensor.memory, streams.current(m, device=tensor.device)
    home, last = memory.home, memory.accesses[-1:]
    if home is None or home.kind != "new" or home.may_be(current) or memory.recorded or not last:
        return
    roots = [m.frame.receiver, *m.lifetimes.escaped]
    is_kept = any(isinstance(e, Tensor) and e.memory is memory for e in reach.held(m, roots))
    if not is_kept and m.path.meets(m.timeline.may_precede(home, last[0].tick, current)):
        remedy = streams.remedy(m, current, tensor.device)
        m.observe(EarlyFree(site, memory, tensor.made, site, remedy))


def settle(m: Machine, site: Site, *kept: Value) -> None:
    """A statement or an entry point has ended. `kept` is what a caller out of sight now holds."""
    m.lifetimes.loans = [loan for loan in m.lifetimes.loans if _is_at_risk(m, loan)]
    # In a function that was called after the use, a caller's expression may hold the tensor.
    due = [loan for loan in m.lifetimes.loans if m.frame in loan.frames]
    if not due:
        return
    roots = [*kept, *m.lifetimes.escaped, *variables(m)]
    held = {each.memory for each in reach.held(m, roots) if isinstance(each, Tensor)}
    for loan in due:
        if loan.tensor.memory not in held and _is_at_risk(m, loan, m.path):
            m.lifetimes.loans.remove(loan)
            tensor = loan.tensor
            m.observe(EarlyFree(loan.use.site, tensor.memory, tensor.made, site, loan.remedy))


def _is_at_risk(m: Machine, loan: Loan, paths: Condition = TRUE) -> bool:
    use, told = loan.use, FALSE
    for when, stream in loan.tensor.memory.recorded:
        told |= when if stream.may_be(use.stream) else FALSE
    safe = told | m.timeline.may_precede(use.stream, use.tick, loan.home)
    return m.is_evident(~safe, use.when & paths)


def _frames(frame: Frame | None) -> Iterator[Frame]:
    while frame:
        yield frame
        frame = frame.caller


def variables(m: Machine) -> Iterator[Value]:
    for frame in _frames(m.frame):
        yield frame.result
        for scope in frame.scope.chain():
            yield from scope.variables.values()
