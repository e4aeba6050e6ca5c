"""Unknowns that are written in place, and the reads that such a write must not overtake."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import streams
from cudalint.flow.gpu.races import inputs, memory, origins, presumed
from cudalint.flow.gpu.state.values import Access
from cudalint.flow.gpu.unseen import handed
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.values import Unknown, Value
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


def notice(m: Machine, target: Value, node: op.Node) -> None:
    """By an operation, which shows it to be data."""
    _write(m, target, node, is_a_copy=False)
    take_for_data(m, target)


def notice_copy(m: Machine, target: Value, node: op.Node, *, may_block: bool) -> None:
    """It may be a download, and then the host is free to use one that blocks."""
    _write(m, target, node, is_a_copy=True)
    if not may_block:
        take_for_data(m, target)


def notice_update(m: Machine, target: Value, node: op.Node) -> None:
    """`+=` and the like, which give a mere number a new value."""
    if presumed.may_be_data(m, target):
        _write(m, target, node, is_a_copy=False)


def notice_read(m: Machine, value: Value, node: op.Node) -> None:
    """It is on a GPU, if it is a tensor."""
    for option in m.split(value) if inputs.are_followed(m) else ():
        for _ in m.split(m.placement) if _is_open(m, option) else ():
            if not m.here.capture:
                presumed.log_in_place(m, option, presumed.now(m, node, is_write=False))


def notice_input(m: Machine, value: Value, node: op.Node) -> None:
    """Of a model, which is on a GPU if the host has not waited for the side stream that fed it."""
    for _ in m.split(m.placement) if m.inputs.accesses else ():
        fed = (each for each in presumed.writes(m, value) if each.stream.kind == "new")
        waits = (m.timeline.may_be_finished(each.stream, each.tick) for each in fed)
        if streams.side_stream(m) or not all(map(m.path.meets, waits)):
            notice_read(m, value, node)


def notice_stranger(m: Machine, given: list[Value]) -> None:
    """One that is handed data may read it on the host, and so wait for the models before it."""
    if any(presumed.may_be_data(m, each) for each in given):
        for accesses in m.inputs.accesses.values():
            accesses[:] = [each for each in accesses if each.is_write or each.stream.kind == "new"]


def notice_source(m: Machine, source: Value, node: op.Node) -> None:
    """Of a copy that does not block, which has a race whichever side of the bus it is on."""
    for _ in m.split(m.placement) if inputs.are_followed(m) else ():
        if (write := presumed.elsewhere(m, source)) and write.stream.kind == "new":
            inputs.notice_use(m, source, node)
        elif streams.side_stream(m):
            notice_read(m, source, node)


def take_for_data(m: Machine, target: Value) -> None:
    for each in m.possible(target) if inputs.are_followed(m) else ():
        if type(each) is Unknown and _is_open(m, each):
            each.may_be_data = True


def use_gradients(m: Machine, node: op.Node) -> None:
    """Those that a side stream has changed."""
    changed, m.inputs.gradients = m.inputs.gradients, []
    for each in changed:
        inputs.notice_use(m, each, node)


def _write(m: Machine, target: Value, node: op.Node, *, is_a_copy: bool) -> None:
    for option in m.split(target) if inputs.are_followed(m) else ():
        for _ in m.split(m.placement) if _is_open(m, option) else ():
            earlier = presumed.elsewhere(m, option, or_read=True)
            is_overtaken = earlier and _is_surely_queued(earlier, before_a_copy=is_a_copy)
            if earlier and is_overtaken and (tensor := handed.as_tensor(m, option, node)):
                tensor.memory.accesses.append(earlier)
                memory.access(m, m.site(node), streams.current(m), [], [(TRUE, tensor)])
            elif not m.here.capture:
                presumed.log_in_place(m, option, presumed.now(m, node, is_write=True))
                _keep_if_a_gradient(m, option)


def _is_surely_queued(access: Access, *, before_a_copy: bool) -> bool:
    """Not so a caller's work, nor the main code's write to what may be a download's buffer."""
    may_be_the_hosts = before_a_copy and access.is_write and access.stream.kind != "new"
    return not (may_be_the_hosts or isinstance(access.site.node, op.FunctionDef))


def _is_open(m: Machine, value: Value) -> bool:
    """Nothing has shown it to be a tensor yet, or to be on the host."""
    is_unknown = type(value) is Unknown and value.role is None and not value.dotted
    return is_unknown and origins.of(m, value).isdisjoint(m.inputs.uploaded)


def _keep_if_a_gradient(m: Machine, value: Value) -> None:
    if streams.side_stream(m) and any(e.label == table.GRADIENT for e in origins.wholes(value)):
        m.inputs.gradients = LIMITS.callbacks.last([*m.inputs.gradients, value])
