"""Which device a value names, and what changes the current one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from cudalint.flow.gpu.jobs import first_gpu
from cudalint.flow.gpu.observations.of_calls import DroppedContext
from cudalint.flow.gpu.state.machine import placed_action
from cudalint.flow.gpu.state.values import (
    HOST,
    Block,
    Device,
    Placement,
    Stream,
    Tensor,
    unknown_device,
)
from cudalint.flow.language import exceptions, objects, predicates, scopes
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import Condition
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import (
    NONE,
    YES,
    Const,
    Context,
    Instance,
    Unknown,
    Value,
    integer,
    is_none,
    known,
    text,
)
from cudalint.libraries import pytorch_tensors as table
from cudalint.libraries import registry

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


def named_by(value: Value | None) -> Device | None:
    """The device that a string or a device object names."""
    if isinstance(value, Device):
        return value
    kind, _, number = (text(value) or "").partition(":")
    if kind == table.UNIFIED_TYPE:
        return Device(Const(0), kind, is_text=True, is_named=False)
    if kind not in table.GPU_TYPES:
        return HOST if kind in table.HOST_TYPES else None
    is_index = number.isdecimal() and len(number) < 9
    return Device(Const(int(number)) if is_index else None, kind, is_text=True)


def of_tensor_class(value: Value) -> Device | None:
    """As `torch.cuda.FloatTensor`, or its name."""
    path = text(value) or getattr(value, "dotted", "")
    if not (path.startswith(table.INSIDE) and path.endswith(table.TENSOR)):
        return None
    return HOST if path.rpartition(".")[0] == table.PACKAGE else Device(None)


def as_device(value: Value, *, on_gpu: bool = False) -> Device:
    """With `on_gpu`, the call that was handed it takes no other kind of device."""
    value = known(value)
    if isinstance(value, (Tensor, Stream)):
        return value.device
    if device := named_by(value):
        return device
    number = integer(value)
    if number is not None:
        return Device(value) if number >= 0 else HOST
    if not isinstance(value, Unknown):
        return Device(None) if is_none(value) else Device(Unknown(), "")
    if value.label == "index" and isinstance(value.owner, Unknown):
        value = value.owner
    is_index = value.origin in ("rank", "loop") or integer(value.default) is not None
    return Device(value, table.DEFAULT_TYPE if on_gpu or is_index else "")


def resolve(m: Machine, value: Value | None, *, on_gpu: bool = False) -> Device:
    """As `as_device`, with a plain "cuda" or an omitted device being the current one."""
    device = as_device(value or NONE, on_gpu=on_gpu)
    if device.index is not None or device.type == HOST.type:
        return device
    current = m.here.device
    return (
        current
        if device.type in (table.DEFAULT_TYPE, current.type)
        else replace(current, type=device.type)
    )


def is_gpu(device: Device) -> bool:
    """Whether it is one for certain, or unless an option says otherwise."""
    default = named_by(getattr(device.index, "default", None))
    return device.type in table.GPU_TYPES or (
        default is not None and default.type in table.GPU_TYPES
    )


def attribute(m: Machine, owner: Value, name: str) -> Value | None:
    if isinstance(owner, Device):
        if name == table.TYPE_OF_A_DEVICE and not owner.type and owner.index:
            return objects.part_of(m, owner.index, name, name)
        return {
            table.TYPE_OF_A_DEVICE: Const(owner.type),
            table.INDEX_OF_A_DEVICE: owner.index or NONE,
            table.ID_OF_A_DEVICE: owner.index,
        }.get(name)
    assert isinstance(owner, (Stream, Tensor))
    device = owner.device
    if isinstance(owner, Tensor) and device is HOST and _moves_with_its_holder(m, owner):
        device = Device(objects.part_of(m, owner, "", "place"), "")
    if name == table.IS_ON_GPU and device.type:
        return Const(device is not HOST)
    # Any class may keep a string under that name.
    is_text = isinstance(owner, Tensor) and owner.kind in ("module", "moved", "guess")
    if device is not HOST and device.is_text != is_text:
        device = replace(device, is_text=is_text)
    return {
        table.DEVICE_ATTRIBUTE: device,
        table.STREAM_DEVICE_INDEX: device.index,
    }.get(name)


def _moves_with_its_holder(m: Machine, part: Tensor) -> bool:
    """A parameter, or a layer that a method uses."""
    is_a_layer = part.kind == "module" and isinstance(m.frame.receiver, Instance)
    return is_a_layer or part.memory.is_a_parameter


def switch(
    m: Machine, placement: Placement, stream: Stream | None = None, *, is_one_launch: bool = False
) -> Callable[[], None]:
    """Change what is current for a block. Returns what ends the block."""
    outer = m.placement
    block = Block(
        m.timeline.advance(), stream=stream, call=m.frame.call_site, is_one_launch=is_one_launch
    )
    m.placement = m.written(replace(placement, block=block), outer)

    def restore() -> None:
        block.end = m.timeline.advance()
        m.placement = m.written(outer, m.placement)

    return restore


def change(m: Machine, edit: Callable[[Placement], Placement]) -> None:
    """Change what is current, for good."""
    m.placement = m.written(m.each(m.placement, lambda _: edit(m.here)), m.placement)


def lose(m: Machine) -> None:
    if m.group.uses_before_a_doubt is None:
        m.group.uses_before_a_doubt = list(m.group.early_uses)
    device = unknown_device()
    change(m, lambda here: replace(here, device=device))


def switch_device(m: Machine, device: Device) -> Callable[[], None]:
    named = m.here.device if device is HOST or device.index is None else device
    return switch(m, replace(m.here, device=replace(named, is_named=True)))


def enter_handle(m: Machine, device: Device) -> Callable[[], None]:
    """`with torch.device(...)` only fills in the device of new tensors."""
    if device.library:
        return switch_device(m, device)
    outer = m.placement
    change(m, lambda here: replace(here, default_device=device))
    return lambda: setattr(m, "placement", m.written(outer, m.placement))


def notice_dropped(m: Machine, call: Invocation, kind: Literal["device", "stream"]) -> None:
    if call.is_discarded:
        expected = exceptions.is_expected(m, m.timeline.tick + 1)
        m.observe(DroppedContext(call.site, kind, call.library, expects_error=expected))


@action
def device_module(m: Machine, call: Invocation) -> Value:
    library = registry.for_device(call.library, as_device(call["device"]).type)
    return scopes.imported(m, library.namespace)


@action
def make_device(m: Machine, call: Invocation) -> Value:
    device = as_device(call["device"])
    if device is HOST:
        return device
    index = call.get("index")
    return Device(device.index if is_none(index) else index, device.type)


@placed_action
def device_handle(m: Machine, call: Invocation) -> Value:
    return replace(resolve(m, call.get("device"), on_gpu=True), library=call.library)


@action
def device_context(m: Machine, call: Invocation) -> Value:
    notice_dropped(m, call, "device")
    given = call.get("device") or (unknown_device() if call.is_open else NONE)
    if tensor := call.get("tensor"):
        given = objects.attribute(m, tensor, "device", call.site.node)
    return Context(lambda: (NONE, switch_device(m, as_device(given, on_gpu=True))))


@action
def set_device(m: Machine, call: Invocation) -> Value | None:
    device = as_device(call.get("device") or unknown_device(), on_gpu=True)
    if isinstance(device.index, Unknown) and device.index.default is None:
        device.index.default = Const(0)  # So it is a GPU wherever else it is given.
    if device.index is not None:
        first_gpu.notice_choice(m, call.site, device)
        change(m, lambda here: replace(here, device=device))
    return call["device"] if call.meaning.detail == "chains" else None


@action
def set_default_device(m: Machine, call: Invocation) -> None:
    for given in m.split(call["device"]):
        device = HOST if is_none(given) else of_tensor_class(given) or as_device(given)
        change(m, partial(replace, default_device=device))


@action
def lose_device(m: Machine, call: Invocation) -> Value:
    lose(m)
    return Unknown()


@placed_action
def current_device(m: Machine, call: Invocation) -> Value | None:
    return m.here.device.index


@action
def device_count(m: Machine, call: Invocation | None) -> Value:
    count = Unknown("device_count", m.symbols.key("device count"))
    count.is_count = True
    return count


def has_several(m: Machine) -> Condition:
    return predicates.compare(m, device_count(m, None), ">", Const(1))


@action
def is_available(m: Machine, call: Invocation) -> Value:
    if not m.is_wary and m.root and m.root.shows("read_interval") and m.root.shows("interval"):
        m.assume(has_one := m.symbols.fact("available"))  # The two ways of timing are compared.
        return boolean(has_one)
    if not m.is_wary:
        return YES
    m.rehearsal.gpu_is_available = m.symbols.fact("available")
    return boolean(m.rehearsal.gpu_is_available)


@action
def current_accelerator(m: Machine, call: Invocation) -> Value:
    return m.each(is_available(m, call) or YES, lambda has: Device(None) if has is YES else NONE)


@action
def use_device(m: Machine, call: Invocation) -> Value:
    if is_none(call["device"]) and not call.is_open:
        first_gpu.notice_use(m, call.site)
    return Unknown()


@action
def run_on_the_host(m: Machine, call: Invocation) -> Value:
    """These paths are there for a run with no GPU."""
    m.assume(~m.path)
    return NONE
