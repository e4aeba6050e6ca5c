"""Copies between the host and the devices."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow import devices, predicates, streams, tensors
from cudalint.flow.gpu_values import HOST, Device, Tensor
from cudalint.flow.values import NO, Const, Instance, Unknown, Value, is_none, known
from cudalint.libraries import naming

if TYPE_CHECKING:
    from cudalint.flow.invocation import Invocation
    from cudalint.flow.machine import Machine


def move(m: Machine, source: Unknown, name: str, call: Invocation) -> Value:
    """`to`, `cuda` and `cpu`."""
    given = call.keywords.get("device") or (call.positional[0] if call.positional else None)
    flags = [each for each in call.positional[1:] if isinstance(each, Const)]
    non_blocking = call.keywords.get("non_blocking") or (flags[0] if flags else NO)

    def to(options: list[Value]) -> Value:
        device = HOST if name == "cpu" else _target(m, options[0] if given else None, name != "to")
        if device is None:
            return cast(m, source, call)
        return _move(m, source, device, non_blocking, call)

    return m.each_of([given or NO, m.placement], to)


def cast(m: Machine, source: Unknown, call: Invocation) -> Value:
    if isinstance(source, Tensor) and source.kind in ("tensor", "mask"):
        return tensors.operate(m, call.site.node, [source]) or source
    return source


def copy_into(m: Machine, target: Value, call: Invocation) -> None:
    non_blocking = call.keywords.get("non_blocking") or [*call.positional, NO, NO][1]
    for source in m.split(call.positional[0] if call.positional else Unknown()):
        copy(m, call, _device_of(source), _device_of(target), non_blocking)


def copy(
    m: Machine, call: Invocation, source: Device | None, target: Device | None, non_blocking: Value
) -> None:
    """An end that is `None` is not known, and may be the host."""
    gpus = [each for each in (target, source) if each and each is not HOST]
    if source is HOST and target is HOST:
        return
    if len(gpus) == 2:
        _between_gpus(m, call, gpus[1], gpus[0])
        return
    if gpus:
        tensors.launch(m, call.site, gpus[0], is_presumed=source is None)
    m.branch(
        ~predicates.truth(m, non_blocking), lambda: tensors.block(m, gpus[0] if gpus else None)
    )


def _between_gpus(m: Machine, call: Invocation, source: Device, target: Device) -> None:
    """PyTorch orders the current streams of both devices round the copy."""
    sending, receiving = streams.current(m, device=source), streams.current(m, device=target)
    m.timeline.order(receiving, m.timeline.end_of(sending), m.path)
    tensors.launch(m, call.site, target)
    m.timeline.order(sending, m.timeline.end_of(receiving), m.path)
    if not source.is_same(target) and not (source.type and target.type):
        tensors.block(m, target)  # One of the two may be the host.


def _device_of(value: Value) -> Device | None:
    tensor = known(value)
    return tensor.device if isinstance(tensor, Tensor) else None


def _target(m: Machine, given: Value | None, on_gpu: bool) -> Device | None:
    """`None` for a cast."""
    if not on_gpu and is_none(given):
        return None
    if not on_gpu and type(given) is Unknown:
        if given.dotted.startswith("torch.") or naming.DTYPE_NAME.search(given.label):
            return None
    return devices.resolve(m, given, on_gpu=on_gpu)


def _move(
    m: Machine, source: Unknown, device: Device, non_blocking: Value, call: Invocation
) -> Value:
    old = known(source)
    before = _device_of(old)
    if before is not None and before.is_same(device):
        return source
    copy(m, call, before, device, non_blocking)
    if isinstance(old, Tensor) and old.kind != "module":
        return Tensor(device, "moved" if old.kind == "result" else old.kind, call.site)
    # A module moves in place, and only a module is moved for nothing.
    if isinstance(source, Tensor):
        source.device = device
    elif isinstance(source, Instance) or call.is_discarded or source.role:
        source.role = Tensor(device, "module", call.site)
    else:
        return Tensor(device, "moved", call.site)
    return source
