"""Data of unknown origin that crosses between streams. Only its use shows it to be a tensor."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from cudalint.core.signs import signs
from cudalint.flow.gpu import streams
from cudalint.flow.gpu.races import keeping, memory, origins, overwrites, presumed
from cudalint.flow.gpu.state.values import HOST, Access, Stream, Tensor
from cudalint.flow.gpu.unseen import handed
from cudalint.flow.language import containers
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import NONE, Const, Sequence, Unknown, Value, any_of, key_of, known
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.scopes import Frame

SWITCHES = signs("open_stream stream_context launch_work runs_a_session")
"""Only a run with such a goal keeps track of unknown data."""
_OF_A_MODEL = table.PARAMETERS | {table.GRADIENT}


def are_followed(m: Machine) -> bool:
    return bool(m.goal & SWITCHES) and m.sight.assumes_gpu and not m.is_declaring


def begin(m: Machine) -> None:
    """Whatever comes from outside may have been queued just before the analysis took over."""
    if are_followed(m):
        stream = streams.default_of(m, streams.current(m).library, m.here.device)
        m.inputs.entry = stream, m.timeline.enqueue(stream)


def notice_switch(m: Machine, side: Stream) -> None:
    """The arguments of a function that enters a side stream came from outside that stream."""
    frame = _frame_of_the_block(m) if side.made else m.frame
    function, scope = frame.function, frame.scope
    if not (m.inputs.entry and function and function.node) or streams.side_stream(m):
        return
    if m.inputs.callers_order and not never_waits(m, side):
        return  # A caller may have made it wait, which none can do that does not name it.
    if (kept := keeping.of(m, side)) and kept.has_a_method_to_make_it_wait():
        return
    stream, tick = m.inputs.entry
    site = Site(function.node, scope.module, frame.call_site)
    m.inputs.state[side] = Access(stream, tick, m.path, site, (), True, m.turn)
    for parameter in function.node.parameters:
        given = m.possible(scope.variables.get(parameter.name) or Unknown())
        for value in (e for each in given for part in _items(m, each) for e in m.possible(part)):
            if type(value) is Unknown and not value.dotted:
                _presume_a_write(m, value, Access(stream, tick, m.path, site, (), True, m.turn))


def _frame_of_the_block(m: Machine) -> Frame:
    """A context manager of the project's enters the stream for the function that uses it.

    Such a general helper is also given streams from out of sight, which their makers order.
    """
    frame = m.frame
    while frame.caller and frame.caller.function and frame.function:
        if "context" not in frame.function.marks and frame.function.name != "__enter__":
            break
        frame = frame.caller
    return frame


def _presume_a_write(m: Machine, value: Unknown, write: Access) -> None:
    """Unless these paths have one. A branch beside them may have shown it to be a tensor."""
    tensor = value.role
    if isinstance(tensor, Tensor) and tensor.memory.is_handed and not memory.so_far(m, tensor):
        tensor.memory.accesses.append(write)
    elif not any(m.path.meets(each.when) for each in m.inputs.accesses.get(key_of(value), ())):
        presumed.log(m, key_of(value), write)


def _items(m: Machine, value: Value) -> list[Value]:
    return [value] if type(value) is Unknown else containers.contents(m, value)


def notice_result(m: Machine, key: Hashable, node: op.Node, operand: Value = NONE) -> None:
    """If it is a tensor, the current stream has just been asked to compute it."""
    if not are_followed(m):
        return
    m.inputs.origins[key] = origins.of(m, operand)
    if m.inputs.origins[key] & m.inputs.uploaded:
        return  # It is computed on the host.
    for _ in m.split(m.placement):
        if not m.here.capture:
            presumed.log(m, key, presumed.now(m, node, is_write=True))


def notice_use(m: Machine, value: Value, node: op.Node) -> None:
    """The current stream reads it as a tensor. The wait belongs in the function that had it."""
    if m.inputs.state and is_a_gradient(value):
        notice_change(m, value)  # A caller's gradient is no constant either.
    made = m.inputs.operands.pop(key_of(value), None) if m.inputs.operands else None
    if made and made[0] is streams.side_stream(m):
        notice_use(m, made[1], node)
    for option in m.split(value) if m.inputs.accesses or m.inputs.state else ():
        for _ in m.split(m.placement):
            if tensor := in_flight(m, option, node):
                frame, place = _where_it_was_had(m, tensor.memory.accesses[-1], node)
                with m.inside(frame):
                    memory.access(m, m.site(place), streams.current(m), [(TRUE, tensor)], [])
            elif m.lifetimes.are_checked and option in m.handed.arguments:
                _borrow(m, option, node)
            elif streams.side_stream(m):
                overwrites.notice_read(m, option, node)


def is_a_gradient(value: Value) -> bool:
    gradients = (each for each in origins.wholes(value) if each.label == table.GRADIENT)
    return any(each.origin == "caller" or _is_an_optimizers(each) for each in gradients)


def _is_an_optimizers(gradient: Value) -> bool:
    return any(each.label == table.GROUPS_OF_PARAMETERS for each in origins.wholes(gradient))


def may_be_staged(m: Machine, operands: list[Value]) -> bool:
    """What is handed a pinned buffer copies, and its source may be on the host too."""
    given = (
        (known(each) for value in operands for each in any_of(value)) if m.inputs.accesses else ()
    )
    return any(
        each.memory.pinned if isinstance(each, Tensor) else m.was_made_by(each, "pin")
        for each in given
    )


def notice_host_read(m: Machine, value: Unknown, node: op.Node) -> None:
    """What the host reads is often there already, unless a side stream was asked to compute it."""
    for _ in m.split(m.placement) if value.may_be_data and m.inputs.accesses else ():
        if (write := presumed.elsewhere(m, value)) and write.stream.kind != "default":
            notice_use(m, value, node)


def _borrow(m: Machine, argument: Value, node: op.Node) -> None:
    """The caller allocated it, and may drop it as soon as the call returns."""
    side = None if m.here.capture else streams.side_stream(m)
    if side and m.inputs.entry and (tensor := handed.as_tensor(m, argument, node)):
        tensor.memory.home = m.inputs.entry[0]
        memory.access(m, m.site(node), side, [(TRUE, tensor)], [])


def in_flight(m: Machine, value: Value, node: op.Node) -> Tensor | None:
    """From now on it is a tensor, if another stream may still be writing it."""
    write = presumed.elsewhere(m, value)
    tensor = handed.as_tensor(m, value, node) if write else None
    if write and tensor:
        tensor.memory.accesses.append(write)
    return tensor


def notice_change(m: Machine, value: Value) -> None:
    """A side stream is about to change or send what it finds there, so that is no constant.

    An object's state, or a gradient, may have been made on that very stream in an earlier call. So
    it came from outside only if nothing ever makes the stream wait.
    """
    side = stream_with_no_wait(m)
    passes = (each for tensor in m.callbacks.gradients for each in tensor.memory.accesses)
    if side is None or any(each.stream is side for each in passes):
        return
    write = m.inputs.state[side]
    parts = containers.contents(m, value) if isinstance(value, Sequence) else [value]
    given = (known(each) for part in parts for each in m.possible(part))
    state = [each for each in given if _is_state(m, each)]
    for each in state if state and never_waits(m, side) else ():
        if isinstance(each, Tensor):
            each.memory.accesses.append(write)
            each.memory.is_handed, each.memory.origins = True, frozenset([key_of(each)])
        else:
            presumed.log(m, key_of(each), write)


def stream_with_no_wait(m: Machine) -> Stream | None:
    """The current side stream, if it has followed nothing since a call from outside."""
    side = streams.side_stream(m) if m.inputs.state else None
    write = m.inputs.state.get(side) if side and not side.follows else None
    return side if write and write.turn == m.turn else None


def never_waits(m: Machine, side: Stream) -> bool:
    kept = None if side.is_local else keeping.of(m, side)
    return side.is_local or (kept is not None and not kept.may_be_made_to_wait())


def _is_state(m: Machine, value: Value) -> bool:
    """It outlives the call, and this call has not written it."""
    if isinstance(value, Tensor):
        turns = {each.turn for each in memory.so_far(m, value)}
        is_private = value.memory.home is streams.side_stream(m)
        is_older = bool(turns) or value.memory.is_handed
        return value.device is not HOST and is_older and m.turn not in turns and not is_private
    wholes = list(origins.wholes(value))
    if not wholes or any(each.turn == m.turn for each in presumed.writes(m, value)):
        return False
    is_outer = any(each.origin == "caller" or each.label in _OF_A_MODEL for each in wholes)
    return is_outer or value in reach.within([m.frame.receiver], plain=True)


def notice_operands(m: Machine, operands: list[Value], node: op.Node) -> None:
    """Of these, only what a model or an operation gave is known to be no mere number."""
    for value in operands if m.inputs.accesses else ():
        for part in containers.contents(m, value) if isinstance(value, Sequence) else [value]:
            if presumed.may_be_data(m, part):
                notice_use(m, part, node)
            elif streams.side_stream(m):
                overwrites.notice_read(m, part, node)


def notice_arithmetic(m: Machine, symbol: str, operands: list[Value]) -> None:
    """If its result turns out to be a tensor, so was one of these, whichever that is."""
    side = streams.side_stream(m) if m.inputs.accesses else None
    unknown = [each for each in operands if type(each) is not Const] if side else []
    is_open = (
        key_of(e) in m.inputs.operands or presumed.elsewhere(m, e) is not None for e in unknown
    )
    if side and unknown and all(is_open):
        key = m.symbols.key(symbol, *map(key_of, operands))
        m.inputs.operands[key], m.inputs.origins[key] = (
            (side, unknown[0]),
            origins.of(m, unknown[0]),
        )


def notice_computed(m: Machine, result: Unknown, operands: list[Value], node: op.Node) -> None:
    data = [e for e in operands if any(getattr(o, "may_be_data", False) for o in m.possible(e))]
    if data and are_followed(m):
        notice_operands(m, data, node)
        result.may_be_data = True
        notice_result(m, key_of(result), node, data[0])


def looks_like_a_tensor(value: Value) -> bool:
    return any(not table.METADATA.isdisjoint(each.attributes) for each in origins.wholes(value))


def _where_it_was_had(m: Machine, write: Access, use: op.Node) -> tuple[Frame, op.Node]:
    frame, place = m.frame, use
    while frame.call_site is not write.site.caller:
        site = frame.call_site
        if site is None or frame.caller is None:
            return m.frame, use
        frame, place = frame.caller, site.node
    return frame, place
