"""Comparisons of devices. PyTorch's device objects are strict: one is never equal to a string."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices
from cudalint.flow.gpu.races import origins
from cudalint.flow.gpu.state.values import HOST, Device
from cudalint.flow.language import containers, predicates
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.values import Unknown, Value, text
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.syntax import operations as op

_WAITS = "wait_for_device wait_for_stream wait_for_event"


def equal(m: Machine, device: Value, other: Value) -> Condition | None:
    if _only_looks_alike(device, other):
        return FALSE
    if not isinstance(device, Device):
        return None
    if (name := text(other)) is not None:
        return predicates.equals_text(m, device, name) if name.startswith(device.type) else FALSE
    if not isinstance(other, Device):
        return None
    if device.is_same(other) or (device.type and other.type and device.type != other.type):
        return TRUE if device.is_same(other) else FALSE
    if device.index is not None and other.index is not None:
        return predicates.compare(m, device.index, "==", other.index)
    index = (device.index or other.index) if HOST in (device, other) else None
    return predicates.equals_text(m, index, HOST.type) if index else None


def notice(m: Machine, left: Value, right: Value, node: op.Node) -> None:
    """A finding has to say why a wait that the user can see does not count."""
    for one, others in ((left, right), (right, left)) if piece_of(node).shows(_WAITS) else ():
        for device in filter(_is_an_object, m.possible(one)):
            if any(_only_looks_alike(device, each) for each in containers.contents(m, others)):
                m.void_test = m.site(node)


def as_text(value: Value) -> Device | None:
    if _is_an_object(value):
        return replace(devices.as_device(value), is_text=True)
    return value if isinstance(value, Device) else None


def _is_an_object(value: Value) -> bool:
    """A GPU's, or that of a model's parameter."""
    if type(value) is Unknown and value.label == table.DEVICE_ATTRIBUTE:
        return any(each.label in table.PARAMETERS for each in origins.wholes(value.owner))
    return type(value) is Device and not value.is_text


def _only_looks_alike(device: Value, other: Value) -> bool:
    """An object beside a GPU's name, or a device with an index beside one without."""
    if not _is_an_object(device):
        return False
    if not (isinstance(device, Device) and isinstance(other, Device)):
        kind = (text(other) or "").partition(":")[0]
        return kind in table.GPU_TYPES and kind.startswith(getattr(device, "type", ""))
    if other.is_text or not device.type or device.type != other.type:
        return False
    is_bare = [each.index is None for each in (device, other)]
    return any(is_bare) and any(each.literal is not None for each in (device, other))
