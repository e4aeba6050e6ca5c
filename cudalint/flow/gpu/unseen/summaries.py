"""What a call into the project may have done, where it is not followed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.gpu import devices, graphs, streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.jobs import partners
from cudalint.flow.gpu.races import memory
from cudalint.flow.gpu.state.timeline import between
from cudalint.flow.gpu.state.values import HOST
from cudalint.flow.gpu.unseen import handed, strangers, unresolved
from cudalint.flow.language import objects
from cudalint.flow.state import reach
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.values import (
    Function,
    Instance,
    Unknown,
    Value,
    key_of,
)
from cudalint.libraries import naming, pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.timeline import WorkKind
    from cudalint.flow.language.invocation import Invocation
    from cudalint.index.units import Unit

SWITCHES = "set_device set_stream lose_device"
RECORDS = "record record_on_stream replay"
JOINS = "joins order_after_event order_after_stream stream_context"
_RUNS_A_KERNEL = "launch calls_value runs_a_model"
TIMES = "interval"
_ON_A_GPU = "gpu place make_array compute_array compile_function make_kernel compile_kernel"


def watch(m: Machine, function: Function, call: Invocation, follow: Callable[[], Value]) -> Value:
    """What only computes on the data that it is handed is a model, however much it checks first."""
    log, readings = m.timeline, len(m.clocks.readings)
    queued, calls, waits = len(log.work), len(log.host_calls), len(log.waits)
    began, result = log.tick, follow()
    if function.name == pytorch_tensors.FORWARD:
        log.doubts_in_models += between(log.doubts, began, math.inf)[-1:]
    if function.name == pytorch_tensors.FORWARD and _ends_with_a_wait(m, queued, began):
        m.waiting_calls.add(call.site.node)
    is_a_model = function.name == pytorch_tensors.FORWARD or len(log.waits) == waits
    if is_a_model and len(log.work) > queued and len(m.clocks.readings) == readings:
        given = (each for _, each in tensors.among(m, call.values))
        if any(each.kind != "module" and each.device is not HOST for each in given):
            log.calls_in_models.update(log.host_calls[calls:])
    return result


def _ends_with_a_wait(m: Machine, queued: int, began: int) -> bool:
    """One that the code shows, after the last of its heavy work."""
    heavy = (each.tick for each in m.timeline.work[queued:] if each.kind == "heavy")
    return bool(m.timeline.real_waits(max(heavy, default=began) + 1))


def apply(m: Machine, function: Function, call: Invocation) -> Value:
    """Whatever its summary allows that would hide a finding is taken to happen.

    A run that is not careful takes the worst for granted.
    """
    piece, uses = function.piece, m.sight.uses

    def may(names: str) -> bool:
        return piece is None or (m.is_careful and uses.may(piece, names))

    result = Unknown(key=m.symbols.key("call", function, *map(key_of, call.values)))
    result.may_wait = bool(m.is_careful and piece and uses.gives_what_may_wait(piece))
    work = _weight(m, piece) if m.is_careful and piece else "heavy"
    computed = unresolved.unseen_effects(m, call, result, work, is_read=True)
    if piece and _is_a_kernels_wrapper(m, piece, call):
        given = tensors.on_a_gpu(m, call.values, 0)
        memory.access(m, call.site, streams.current(m), given, [])
    if piece and not m.is_careful and m.goal & signs(TIMES) and computed is result:
        _suspect_work(m, piece, call)
    if piece is None or (m.is_careful and _may_wait(m, piece, call)):
        m.timeline.assume_a_wait(m.path, is_implicit=True)
    elif may(JOINS + " tests_data" * m.is_hurried) or (
        m.is_careful and naming.READS_ON_HOST.search(piece.name)
    ):
        m.timeline.doubt(m.path)
    partners.notice_unfollowed(m, piece)
    holder = piece_of(function.node) if piece is None and function.node else None
    if uses.may(holder, SWITCHES) if holder else may(SWITCHES):
        devices.lose(m)
    if may("end_capture"):
        graphs.end_any_capture(m)
    m.trail.has_gaps = m.trail.has_gaps or may(RECORDS)
    if piece and call.positional and isinstance(call.positional[0], Instance):
        objects.forget_assigned(call.positional[0], piece)
    return _given_back(piece, call) or computed


def _given_back(piece: Unit | None, call: Invocation) -> Value | None:
    """Unless it may have moved that, as a module moves in place."""
    if piece is None or piece.gives_back is None or piece.shows("place gpu host"):
        return None
    placed = call.positional[:1] if call.is_open else call.positional
    return next(iter(placed[piece.gives_back :]), None)


def _weight(m: Machine, piece: Unit) -> WorkKind:
    """Tensor operations alone may be no more than bookkeeping, as may what a bound leaves out."""
    if not m.sight.uses.may(piece, "compute launch"):
        return "guess"
    members = m.sight.uses.names.members(piece.owner) if piece.owner else {}
    is_told = pytorch_tensors.FORWARD in members or not m.is_hurried
    return "heavy" if is_told and m.sight.uses.may(piece, _RUNS_A_KERNEL) else "medium"


def _is_a_kernels_wrapper(m: Machine, piece: Unit, call: Invocation) -> bool:
    """It is given a side stream and several tensors, and orders nothing itself."""
    if (
        not streams.side_stream(m)
        or m.here.capture
        or not strangers.has_operands(m, piece.name, call)
    ):
        return False
    return not (m.is_careful and m.sight.uses.may(piece, f"{JOINS} blocks"))


def _suspect_work(m: Machine, piece: Unit, call: Invocation) -> None:
    """It may compute on what its object, or its module, keeps on a GPU."""
    work, at_hand = m.timeline.work, m.sight.uses.summary(piece, LIMITS.helper_depth.value)
    is_timed = bool(work and m.clocks.readings)
    has_data = at_hand & signs(_ON_A_GPU) or keeps_gpu_data(m, piece, call)
    if not has_data and piece.owner and any(each[0] == "." for each in piece.references):
        held = list(getattr(next(iter(call.positional), None), "attributes", {}).values())
        has_data = bool(tensors.on_a_gpu(m, held, 0))
    if has_data or (is_timed and piece.shows("calls_value runs_a_model")):
        tensors.launch(m, call.site, work[-1].device if work else handed.some_device(), "heavy")


def keeps_gpu_data(m: Machine, piece: Unit, call: Invocation) -> bool:
    return bool(tensors.on_a_gpu(m, kept_for(piece, call)))


def kept_for(piece: Unit, call: Invocation) -> list[Value]:
    """What a method's object holds in the attributes that it names."""
    keeper = call.positional[0] if piece.owner and call.positional else None
    kept = keeper.attributes if isinstance(keeper, Instance) else {}
    return [kept[name] for name in piece.attributes.split() if name in kept]


def _may_wait(m: Machine, piece: Unit, call: Invocation) -> bool:
    """Itself, or through an object that it is handed."""
    uses = m.sight.uses
    if uses.may_wait(piece):
        return True
    held = reach.within(call.values, plain=True)
    is_unfollowed = any(isinstance(each, Unknown) and each.may_wait for each in held)
    return is_unfollowed or any(map(uses.may_wait, methods_of(m, held, piece)))


def methods_of(m: Machine, values: Iterable[Value], user: Unit) -> Iterator[Unit]:
    """Those that a function names, of the objects among some values."""
    classes = dict.fromkeys(each.of.scope.piece for each in values if isinstance(each, Instance))
    for members in (m.sight.uses.names.members(of) for of in classes if of):
        for name in user.attributes.split():
            yield from members.get(name, ())
