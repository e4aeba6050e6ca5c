"""Makes PyTorch's tensors and modules, and puts them on a device."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices
from cudalint.flow.gpu.data import tensors, transfers
from cudalint.flow.gpu.jobs import first_gpu
from cudalint.flow.gpu.races import memory, origins
from cudalint.flow.gpu.state.values import HOST, Device, Tensor
from cudalint.flow.language import containers, objects, predicates, sequences
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import FALSE, TRUE
from cudalint.flow.state.values import (
    NO,
    NONE,
    Const,
    Generator,
    Instance,
    Mapping,
    Sequence,
    Unknown,
    Value,
    is_none,
    known,
    text,
)
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


def tensor(m: Machine, name: str, call: Invocation, model: Value | None) -> Value:
    given = call.keywords.get("device") or NONE
    if is_none(given) and model is not None:
        given = objects.attribute(m, model, "device", call.site.node)
    pinned = predicates.certainty(m, call.keywords.get(table.PIN) or NO)
    for data in call.values[:1] if name in table.FROM_HOST_DATA else ():
        origins.notice_on_the_host(m, data)

    def on(options: list[Value]) -> Value:
        if is_none(options[0]) and call.is_open and "**" in call.keywords:
            return tensors.maybe_tensor(m)
        data = known(call.values[0]) if call.values else NONE
        source = data if isinstance(data, Tensor) and name in table.FROM_HOST_DATA else None
        if source and source.kind == "guess" and source.device is not HOST:
            source = None  # A tensor is mostly made from what has been brought to the host.
        numbers: list[Value] = [data] if isinstance(data, Sequence) else []
        for _, scalar in tensors.among(m, call.positional if name in table.SIZED else numbers):
            tensors.read_on_host(m, scalar, call.site.node)
        fallback = source.device if source else m.here.default_device
        device = devices.resolve(m, fallback if is_none(options[0]) else options[0])
        if source and name != table.ALWAYS_COPIES and source.device.is_same(device):
            shared = source.view()
            shared.kind = "tensor"
            return shared
        # Only the host's memory can be pinned.
        made = Tensor(HOST if pinned is TRUE else device, "tensor", call.site)
        made.memory.pinned = pinned if made.device is HOST else FALSE
        made.memory.is_pageable = table.PIN not in call.keywords and name not in table.SHARES
        made.memory.is_accounted_for = name in table.ALLOCATIONS and not m.is_declaring
        memory.allocate(m, made)
        first_gpu.notice_data(m, call.site, options[0], made.device)
        if name in table.FROM_HOST_DATA:
            is_literal = isinstance(data, (Const, Sequence)) or name in table.FROM_LITERALS
            origin = source or Tensor(HOST, "tensor" if is_literal and not text(data) else "guess")
            transfers.copy(m, call.site, origin, made, NO)
        elif made.device is not HOST and name not in table.ALLOCATIONS:
            tensors.launch(m, call.site, device, "light", (), [(TRUE, made)])
        return made

    return m.each_of([given, m.placement], on)


def holder(m: Machine, name: str, call: Invocation) -> Value | None:
    """A list or a dict of modules is just that, if it may come to hold the project's own."""
    has_own = any(isinstance(each, (Instance, Generator)) for each in reach.within(call.values))
    if name not in table.HOLDERS or not (has_own or not call.values):
        return None
    first = known(call.values[0]) if call.values else NONE
    if name == table.NAMED_LAYERS:
        made = Mapping()
        containers.update(m, made, first)
        return made
    layers = sequences.make(m, [])
    layers.is_callable, layers.is_open = name == table.LAYERS_IN_TURN, call.is_open
    if isinstance(first, Mapping):
        containers.extend(m, layers, sequences.of_mapping(m, first, "values"))
    elif call.values:
        containers.extend(
            m, layers, sequences.make(m, call.values) if layers.is_callable else first
        )
    return layers


def module(m: Machine, name: str, call: Invocation, is_holder: bool) -> Value:
    first = call.values[0] if call.values else NONE
    for index in containers.contents(m, call.keywords.get(table.DEVICES_OF_A_MODEL) or NONE):
        if getattr(index, "origin", "") == "rank":
            tensors.launch(m, call.site, Device(index), "guess")
    if name == table.DATA_PARALLEL and "process_group" not in call.keywords:
        m.group.has_replicas |= m.path
    if name in table.MODULE_VIEWS or name in table.VIEWS:
        if name == table.PARAMETER and isinstance(first, Tensor):
            first.memory.is_a_parameter = True
        return first
    inner = next((each.device for _, each in tensors.among(m, call.values)), None)
    if inner is None and is_holder:
        return Unknown()
    m.timeline.note_host_call(call.site.node, m.path)

    def on(options: list[Value]) -> Value:
        chosen = inner or m.here.default_device if is_none(options[0]) else options[0]
        made = Tensor(devices.resolve(m, chosen), "module", call.site)
        is_an_optimizer = is_holder and name not in table.HOLDERS
        made.memory.trained = tensors.among(m, [first]) if is_an_optimizer else ()
        made.memory.is_empty = inner is None and name.endswith(table.WITH_NO_WEIGHTS)
        return made

    return m.each_of([call.keywords.get("device") or NONE, m.placement], on)
