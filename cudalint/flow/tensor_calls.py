"""PyTorch's functions and methods on tensors and modules."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow import devices, objects, operators, tensors, transfers
from cudalint.flow.gpu_values import HOST, Device, Tensor, TensorKind
from cudalint.flow.values import NO, NONE, Instance, Unknown, Value, is_none, known
from cudalint.libraries import naming
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.invocation import Invocation
    from cudalint.flow.machine import Machine

_FACTORIES = table.ALLOCATIONS | table.FILLS | table.FROM_HOST_DATA


def function(m: Machine, dotted: str, call: Invocation) -> Value | None:
    """`None` unless it is one of PyTorch's functions on tensors."""
    module, _, name = dotted.rpartition(".")
    if module == "torch" and (name in _FACTORIES or name.endswith("_like")):
        return _make(
            m, name, call, call.values[0] if name.endswith("_like") and call.values else None
        )
    if dotted.startswith((table.LAYERS, table.OPTIMIZERS)) and name[0].isupper():
        return _make_module(
            m, name, call, dotted.startswith(table.OPTIMIZERS) or name in table.HOLDERS
        )
    if dotted.startswith(table.COLLECTIVES) and name.islower():
        if tensors.compute(m, call.site, call.values, "tensor", Unknown()):
            return Unknown()
    elif (module == "torch" and name.islower()) or dotted.startswith(table.COMPUTING_MODULES):
        return _operation(m, name, call.values, call)
    return None


def method(m: Machine, owner: Unknown, name: str, call: Invocation) -> Value | None:
    """`None` unless the owner is a tensor or a module, or the method shows it to be one."""
    if name in ("to", "cpu") or name in table.GPU_TYPES:
        return transfers.move(m, owner, name, call)
    if name in table.CASTS and not call.values:
        return transfers.cast(m, owner, call)
    if name == "copy_":
        transfers.copy_into(m, owner, call)
        return owner
    if name == "get_device":
        device = objects.attribute(m, owner, "device", call.site.node)
        return device.index if isinstance(device, Device) else device
    tensor = known(owner)
    if not isinstance(tensor, Tensor):
        return _unknown_method(m, owner, name, call)
    if name in table.MODULE_VIEWS or name == "pin_memory":
        return owner if name in ("eval", "train") else tensor.view()
    if name.startswith("new_"):
        return _make(m, name, call, tensor)
    if tensor.kind in ("tensor", "mask") or name in table.HOST_READS | table.METADATA | table.VIEWS:
        return _operation(m, name, [tensor, *call.values], call)
    if naming.says_it_waits(name) or name in ("query", "wait", "get", "result"):
        return None
    if name in table.BLOCKING:
        tensors.block(m, tensor.device)
    presumed = Unknown() if tensor.kind == "result" else None
    return tensors.compute(m, call.site, [tensor, *call.values], "result", presumed)


def call_module(m: Machine, module: Unknown, forward: Value | None, call: Invocation) -> Value:
    if forward is not None:
        queued = len(m.timeline.work)
        result = m.call(forward, call)
        if len(m.timeline.work) > queued or not isinstance(known(module), Tensor):
            return result
    operands = [known(module), *call.values]
    is_layer = isinstance(module, Tensor) and module.kind == "module"
    kind: TensorKind = "tensor" if is_layer else "result"
    presumed = Unknown() if getattr(known(module), "kind", "") == "result" else None
    return tensors.compute(m, call.site, operands, kind, presumed) or Unknown()


def _unknown_method(m: Machine, owner: Unknown, name: str, call: Invocation) -> Value | None:
    if name in table.HOST_READS or name in table.BLOCKING - {"save"}:
        tensors.block(m)
        return Unknown()
    if isinstance(owner, Instance):
        return owner if name in ("eval", "train") else None
    if name in table.VIEWS or name in ("eval", "train", "sum", "mean", "max", "min", "norm"):
        result = Unknown(origin=owner.origin)
        result.timed_at = owner.timed_at
        return result if name not in ("eval", "train") else owner
    return None


def _operation(m: Machine, name: str, operands: list[Value], call: Invocation) -> Value | None:
    first = known(operands[0]) if operands else NONE
    if name in table.METADATA or name == "record_stream":
        return objects.part_of(m, first, "", (name, len(operands)))
    if name in table.VIEWS and isinstance(first, Tensor):
        return first.view()
    if name in table.HOST_READS:
        tensors.read_on_host(m, first, call.site.node)
        return Unknown()
    if name.endswith("_") and tensors.update_in_place(m, call.site.node, first, operands[1:]):
        return first
    result = tensors.compute(m, call.site, operands, "mask" if name in table.MASKS else "tensor")
    if name in table.BLOCKING or (name == "where" and len(operands) == 1):
        if result is None:
            tensors.block(m)
        tensors.read_on_host(m, result or NONE, call.site.node)
        return result if name in ("nonzero", "unique", "masked_select") and result else Unknown()
    return result or operators.derived(m, name, operands)


def _make(m: Machine, name: str, call: Invocation, model: Value | None) -> Value:
    given = call.keywords.get("device") or NONE
    if is_none(given) and model is not None:
        given = objects.attribute(m, model, "device", call.site.node)

    def on(options: list[Value]) -> Value:
        if is_none(options[0]) and call.is_open and "**" in call.keywords:
            return tensors.maybe_tensor(m)
        source = known(call.values[0]) if call.values else NONE
        is_copy = name in table.FROM_HOST_DATA and isinstance(source, Tensor)
        fallback = (
            source.device if isinstance(source, Tensor) and is_copy else m.here.default_device
        )
        device = devices.resolve(m, fallback if is_none(options[0]) else options[0])
        if name in table.FROM_HOST_DATA:
            before = source.device if isinstance(source, Tensor) else HOST
            transfers.copy(m, call, before, device, NO)
        elif device is not HOST and name not in table.ALLOCATIONS:
            tensors.launch(m, call.site, device)
        return Tensor(device, "tensor", call.site)

    return m.each_of([given, m.placement], on)


def _make_module(m: Machine, name: str, call: Invocation, is_holder: bool) -> Value:
    first = call.values[0] if call.values else NONE
    if name in table.MODULE_VIEWS or name in table.VIEWS:
        return first
    inner = next((tensor.device for _, tensor in tensors.among(m, call.values)), None)
    if inner is None and is_holder:
        return Unknown()

    def on(options: list[Value]) -> Value:
        chosen = inner or m.here.default_device if is_none(options[0]) else options[0]
        return Tensor(devices.resolve(m, chosen), "module", call.site)

    return m.each_of([call.keywords.get("device") or NONE, m.placement], on)
