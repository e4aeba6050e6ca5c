"""Calls of a module, whose code may be in sight or not."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from cudalint.flow.gpu import callbacks
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.races import host_reads, inputs, overwrites
from cudalint.flow.gpu.state.values import Tensor, TensorKind
from cudalint.flow.gpu.unseen import handed, stakes
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state.values import (
    NONE,
    Unknown,
    Value,
    key_of,
    known,
)
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


def call(m: Machine, module: Unknown, forward: Value | None, invocation: Invocation) -> Value:
    if getattr(known(module), "kind", "") in ("module", "moved"):
        m.timeline.passes.add(invocation.site.node)
    run = partial(_run, m, module, forward, invocation)
    return callbacks.with_hooks(m, module, invocation, run)


def _run(m: Machine, module: Unknown, forward: Value | None, call: Invocation) -> Value:
    if forward is not None:
        queued = len(m.timeline.work)
        result = m.call(forward, call)
        if len(m.timeline.work) > queued or not isinstance(known(module), Tensor):
            return result
    tensor = known(module)
    assert isinstance(tensor, Tensor)
    # Nobody downloads for a model that would upload it again.
    host_reads.read_or_keep(m, call.site, tensors.among(m, call.values))
    if not m.path.meets(tensor.placed):
        return guess(m, call, call.values)
    is_layer = module is tensor and tensor.kind == "module"
    operands = [tensor, *call.values]
    for data in call.positional[:1] if is_layer else ():
        inputs.notice_use(m, data, call.site.node)
        overwrites.notice_input(m, data, call.site.node)
    has_data = bool(tensors.on_a_gpu(m, call.values))
    # What takes text or gives pictures moves its own data, and so waits.
    first = call.values[0] if call.values else NONE
    takes_host_data = not has_data and (
        type(first) is not Unknown or first.origin == "option" or key_of(first) in m.handed.pictures
    )
    takes_host_data |= not table.TAKES_TEXT.isdisjoint(call.keywords)
    if not is_layer and (takes_host_data or (tensor.is_opaque and not has_data)):
        return guess(m, call, operands)
    otherwise = Unknown() if tensor.is_opaque else None
    kind: TensorKind = "tensor" if is_layer else "result"
    is_lost = any(getattr(each, "is_lost", False) for each in m.possible(first))
    if (has_data or is_lost) and not tensor.device.type:
        # It runs where its input is, or it raises. A bound may have given up where that is.
        operands = [*call.values, *[Tensor(handed.some_device())] * is_lost, tensor]
    result = (
        tensors.compute(m, call.site, operands, "heavy", kind, otherwise=otherwise) or Unknown()
    )
    if not is_layer:
        stakes.notice_stranger(m, call.site)
    if type(result) is Unknown and is_layer and inputs.are_followed(m):
        result.may_be_data = True
        inputs.notice_result(m, key_of(result), call.site.node)
    return result


def guess(m: Machine, call: Invocation, operands: list[Value]) -> Value:
    result = tensors.compute(m, call.site, operands, "guess", "guess", otherwise=Unknown())
    if tensors.on_a_gpu(m, operands):
        tensors.may_read(m, operands)
    m.timeline.note_host_call(call.site.node, m.path)
    return result or Unknown()
