"""Copies between the host and the devices."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices, graphs, streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.jobs import first_gpu
from cudalint.flow.gpu.races import (
    inputs,
    lifetimes,
    memory,
    origins,
    overwrites,
    presumed,
    protocols,
)
from cudalint.flow.gpu.state.values import HOST, SURE_KINDS, Device, Tensor
from cudalint.flow.gpu.unseen import handed, stakes
from cudalint.flow.language import containers, predicates, sequences
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.values import (
    NO,
    NONE,
    Const,
    Instance,
    Range,
    Sequence,
    Unknown,
    Value,
    any_of,
    is_none,
    known,
)
from cudalint.libraries import naming
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.races.memory import Operands
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.state.sites import Site


def move(m: Machine, source: Unknown, name: str, call: Invocation) -> Value:
    """`to`, `cuda` and `cpu`."""
    given = call.keywords.get("device") or (call.positional[0] if call.positional else None)
    if name == table.MOVE and given and any(map(_is_a_dtype, any_of(given))):
        return cast(m, source, call)
    if m.is_wary and given and len(m.possible(given)) > 1:
        given = Device(Unknown(), "")  # A module has one device for all paths.
    flags = [e for e in call.positional[1:] if isinstance(e, Const) and e.value is not None]
    non_blocking = call.keywords.get(table.NON_BLOCKING) or (flags[0] if flags else NO)

    # It only decides whether the flag counts, and most moves have none.
    is_a_setting = non_blocking is not NO and given is not None and _is_a_setting(m, given, call)

    def to(options: list[Value]) -> Value:
        device = (
            HOST
            if name == table.MOVE_TO_HOST
            else _target(m, options[0] if given else None, name != table.MOVE)
        )
        if device is None:
            return cast(m, source, call)
        if name in table.GPU_TYPES and device.type != name:
            device = replace(device, type=name)
        if device is HOST:
            inputs.notice_use(m, source, call.site.node)
        else:
            origins.notice_on_the_host(m, source)
            handed.notice_upload(m, source)
        old = _tensor_in(source)
        if not (old and old.memory.is_empty):
            first_gpu.notice_data(m, call.site, options[0] if given else NONE, device)
        stays = device is HOST and is_a_setting and (old is None or old.kind == "guess")
        return _move(m, source, device, NO if stays else non_blocking, call)

    return m.each_of([given or NO, m.placement], to)


def _is_a_setting(m: Machine, device: Value, call: Invocation) -> bool:
    """Where the run's device happens to be the CPU, its data was never on a GPU."""
    function = m.frame.function.node if m.frame.function else None
    given = {op.dotted_name(each.value) for each in getattr(call.site.node, "arguments", ())}
    variables = m.frame.scope.variables
    names = (each.name for each in function.parameters) if function else ()
    is_a_parameter = any(n in given and m.narrow(variables.get(n, NO)) is device for n in names)
    is_its_own = any(each.endswith(f".{table.DEVICE_ATTRIBUTE}") for each in given)
    return (
        (is_a_parameter and not _is_asked_for(m))
        or is_its_own
        or any(devices.named_by(each) is not HOST for each in any_of(device))
    )


def _is_asked_for(m: Machine) -> bool:
    """The running function's caller spells out the host, and passes the flag with it."""
    site, caller = m.frame.call_site, m.frame.caller
    given = getattr(site.node, "arguments", ()) if site else ()
    if not caller or all(each.keyword != table.NON_BLOCKING for each in given):
        return False
    own = caller.scope.variables if caller.function else ()
    fixed = (each.value for each in given if isinstance(each.value, (op.Constant, op.Name)))
    with m.inside(caller):
        values = [m.evaluate(each) for each in fixed if getattr(each, "name", "") not in own]
    return any(devices.named_by(each) is HOST for each in values)


def cast(m: Machine, source: Unknown, call: Invocation, *, may_be_idle: bool = False) -> Value:
    """One to the type that the data already has reads nothing."""
    if isinstance(source, Tensor) and (source.kind in ("tensor", "mask") or source.memory.graph):
        return tensors.operate(m, call.site.node, [source]) or source
    if isinstance(module := known(source), Tensor) and module.kind == "module":
        memory.access_on_host(m, call.site, [(TRUE, memory.weights_of(module))], [])
    elif isinstance(source, Tensor) and not may_be_idle:
        memory.access_on_host(m, call.site, [(TRUE, source)], [])
    if inputs.is_a_gradient(source):
        inputs.notice_use(m, source, call.site.node)
    source.may_be_data |= type(source) is Unknown and streams.side_stream(m) is not None
    return source


def convert(m: Machine, source: Unknown, call: Invocation) -> Value | None:
    """`type(torch.cuda.FloatTensor)` names a device too. `None` if it is given no such class."""
    classes = m.possible(call.values[0]) if call.values else []
    places = list(map(devices.of_tensor_class, classes))
    if not places or None in places:
        return None
    is_on_the_host = all(each is HOST for each in places)
    return _move(m, source, HOST if is_on_the_host else m.here.device, NO, call)


def pin(m: Machine, source: Unknown, call: Invocation) -> Value:
    origins.notice_on_the_host(m, source)
    before = _tensor_in(source)
    if before and before.memory.pinned is TRUE:
        return source
    pinned = Tensor(HOST, "tensor" if before else "moved", call.site)
    pinned.memory.pinned = TRUE
    return pinned


def copy_into(m: Machine, target: Value, call: Invocation) -> None:
    non_blocking = call.keywords.get(table.NON_BLOCKING) or [*call.positional, NO, NO][1]
    for source in m.split(call.positional[0] if call.positional else Unknown()):
        # Nobody opens a stream for an upload that blocks.
        end = _tensor_in(target)
        if end and end.memory.pinned and non_blocking is not NO:
            inputs.notice_change(m, source)  # Nobody overlaps the download of a constant.
        if (end and end.device is HOST) or non_blocking is NO or inputs.is_a_gradient(source):
            inputs.notice_use(m, source, call.site.node)
        elif end and not end.memory.origins:
            origins.notice_on_the_host(m, source)
        else:
            overwrites.notice_source(m, source, call.site.node)
        start = _tensor_in(source)
        if end and end.device is not HOST and _is_computed_on_the_side(m, source):
            start = start or Tensor(end.device)
        if end and end.device is HOST and non_blocking is NO:  # It may only be staged there.
            end.memory.origins, end.memory.filled_by = origins.of(m, source), call.site.node
            start = start or (Tensor(HOST) if call.site.node in m.inputs.stagings else None)
        copy(m, call.site, start, _tensor_in(target), non_blocking)
    may_block = predicates.certainty(m, non_blocking) is not TRUE
    if not (may_block and _is_on_the_host(m, call.positional[:1])):
        overwrites.notice_copy(m, target, call.site.node, may_block=may_block)
    end = _tensor_in(target)
    if (end is None or end.memory.is_handed) and predicates.truth(m, non_blocking):
        protocols.notice_write(m, call.site)


def _is_computed_on_the_side(m: Machine, value: Value) -> bool:
    side = streams.side_stream(m) if presumed.may_be_data(m, value) else None
    return any(each.stream is side for each in presumed.writes(m, value))


def _is_on_the_host(m: Machine, values: list[Value]) -> bool:
    return any(each.device is HOST for _, each in tensors.among(m, values, 0))


def copy_each(m: Machine, call: Invocation) -> bool:
    """`_foreach_copy_`. False unless some of its tensors are on the host."""
    ends = [sequences.of(m, known(each)) for each in map(m.narrow, call.positional[:2])]
    if len(ends) < 2 or all(each.device is not HOST for _, each in tensors.among(m, [*ends])):
        return False
    for target, source in zip(*(containers.contents(m, each) for each in ends), strict=False):
        for option in m.split(target):
            copy_into(m, option, replace(call, positional=[source, *call.positional[2:]]))
    return True


def store(m: Machine, tensor: Tensor, index: Value, value: Value, node: op.Node) -> None:
    """`tensor[index] = value`, which is a blocking copy if it crosses to or from the host."""
    target = tensors.part(m, tensor, index)
    for option in m.split(value):
        source = _tensor_in(option)
        if source and (source.device is HOST) != (target.device is HOST):
            copy(m, m.site(node), source, target, NO, may_be_scalar=source.device is HOST)
        else:
            tensors.update_in_place(m, node, target, [option, index])


def store_into_the_unknown(
    m: Machine, array: Unknown, index: Value, value: Value, node: op.Node
) -> None:
    """With an index that no dict takes, it copies the data. NumPy's array makes the host wait."""
    is_sliced = any(isinstance(each, Range) for each in containers.contents(m, index))
    is_data = isinstance(index, Tensor) and not index.is_opaque and index.kind != "module"
    if not (is_sliced or is_data or getattr(index, "is_sized", False)):
        return
    given = tensors.among(m, [value], 0)
    inputs.notice_operands(m, [value], node)
    is_computed = presumed.may_be_data(m, value)
    is_queued = is_computed or (streams.side_stream(m) and not isinstance(value, Sequence))
    if is_queued and not _is_on_the_host(m, [value]):
        overwrites.notice_copy(m, presumed.sliced(m, array, index) or NONE, node, may_block=True)
    memory.access_on_host(m, m.site(node), given, [])
    is_a_tensor = array.may_be_data or getattr(m.frame.function, "name", "") == table.FORWARD
    if not is_a_tensor and any(each.device is not HOST for _, each in given):
        tensors.may_block(m)


def copy(
    m: Machine,
    site: Site,
    source: Tensor | None,
    target: Tensor | None,
    non_blocking: Value,
    *,
    may_be_scalar: bool = False,
) -> None:
    """An end that is `None` is not known, and may be the host."""
    gpus = [each.device for each in (target, source) if each and each.device is not HOST]
    if len(gpus) == 1:
        source, target = (_as_the_driver_sees(each) for each in (source, target))
    reads, writes = _operand(source), _operand(target)
    if source and target and not gpus:
        memory.access_on_host(m, site, reads, writes)
    elif len(gpus) == 2:
        _between_gpus(m, site, reads, writes, predicates.certainty(m, non_blocking))
        if non_blocking is not NO:
            stakes.notice(m, "asynchronous copy", site)
    else:
        is_async = predicates.certainty(m, non_blocking)
        blocks = ~predicates.truth(m, non_blocking)
        if source and target and not may_be_scalar and source.kind != "guess":
            is_refused = TRUE if _is_pageable(source) or _is_pageable(target) else blocks
            m.branch(is_refused, lambda: graphs.notice_wait(m, site))
        elif not source and not gpus:
            m.branch(~is_async, lambda: memory.access_on_host(m, site, [], writes))
        _across(m, site, gpus[0] if gpus else None, reads, writes, is_async)
        if m.sight.explains and m.path.meets(~blocks):
            stream = streams.current(m, device=gpus[0]) if gpus else streams.current(m)
            is_staged = _is_pageable(source) or _is_pageable(target)
            stake = stakes.notice(m, "asynchronous copy", site, None if is_staged else stream)
            stake.is_an_upload = bool(target and target.device is not HOST)
        blocks = TRUE if source and _is_pageable(target) else blocks
        m.branch(blocks, lambda: tensors.block(m, gpus[0] if gpus else None))


def _as_the_driver_sees(end: Tensor | None) -> Tensor | None:
    if not (end and end.device is HOST and end.is_strided):
        return end
    temporary = Tensor(HOST)
    temporary.memory.is_pageable = True
    return temporary


def _is_pageable(end: Tensor | None) -> bool:
    return bool(end and end.device is HOST and end.kind == "tensor" and end.memory.is_pageable)


def _across(
    m: Machine,
    site: Site,
    gpu: Device | None,
    reads: Operands,
    writes: Operands,
    is_async: Condition,
) -> None:
    """Only a copy that is `non_blocking`, to or from pinned memory, outlives its call."""
    reads, writes = (
        [(is_async if tensor.device is HOST else when, tensor) for when, tensor in end]
        for end in (reads, writes)
    )
    pinned = FALSE
    for _, tensor in (*reads, *writes):
        pinned |= tensor.memory.pinned
    is_known = m.path.meets(pinned & is_async)
    m.inputs.stagings.update(each.memory.filled_by for _, each in reads if is_known)
    m.inputs.has_downloaded |= is_known and any(each.device is HOST for _, each in writes)
    if gpu:
        tensors.launch(m, site, gpu, "copy" if is_known else "staging", reads, writes)
        if not is_known and not any(tensor.device is not HOST for _, tensor in writes):
            tensors.may_block(m, gpu)  # A download to pageable memory blocks.
    elif is_known:
        # The flag would be pointless unless the other end were on a GPU.
        device = Device(Unknown(), "", is_named=False)
        m.branch(pinned & is_async, lambda: tensors.launch(m, site, device, "copy", reads, writes))


def _between_gpus(
    m: Machine, site: Site, reads: Operands, writes: Operands, is_async: Condition
) -> None:
    """PyTorch orders the current streams of both devices round the copy."""
    source, target = reads[0][1].device, writes[0][1].device
    sending, receiving = streams.current(m, device=source), streams.current(m, device=target)
    m.timeline.order(receiving, m.timeline.end_of(sending), m.path)
    tensors.launch(m, site, target, "light", reads, writes)
    m.timeline.order(sending, m.timeline.end_of(receiving), m.path)
    if not source.is_same(target) and not (source.type and target.type):
        # One of the two may be the host, and only an upload is then sure to heed the flag.
        m.branch(~is_async if target.type else TRUE, lambda: tensors.block(m, target))


def _operand(tensor: Tensor | None) -> Operands:
    return [(TRUE, tensor)] if tensor else []


def _tensor_in(value: Value) -> Tensor | None:
    tensor = known(value)
    return tensor if isinstance(tensor, Tensor) else None


def _target(m: Machine, given: Value | None, on_gpu: bool) -> Device | None:
    """`None` for a cast."""
    return None if not on_gpu and is_none(given) else devices.resolve(m, given, on_gpu=on_gpu)


def _is_a_dtype(value: Value) -> bool:
    """What is one on some path is no device on another."""
    if type(value) is not Unknown:
        return False
    dotted = value.dotted or getattr(value.default, "dotted", "")
    return dotted.startswith(table.INSIDE) or bool(naming.DTYPE_NAME.search(value.label))


def _move(
    m: Machine, source: Unknown, device: Device, non_blocking: Value, call: Invocation
) -> Value:
    old = _tensor_in(source)
    if old is not None and old.device.is_same(device):
        return source
    if old is None and _has_moved_with_its_module(source, device):
        return Tensor(device, "moved", call.site)
    # A module moves in place, and only a module is moved for nothing.
    is_module = (
        old.kind == "module"
        if old
        else isinstance(source, Instance) or call.is_discarded or bool(source.role)
    )
    moved = Tensor(device, "module" if is_module else "moved", call.site)
    moved.may_wait = source.may_wait
    if old and old.kind in SURE_KINDS:
        moved.kind = old.kind
    if device is HOST:
        moved.memory.pinned = predicates.certainty(m, non_blocking)
    memory.allocate(m, moved)
    copy(m, call.site, old, moved, non_blocking)
    if not is_module:
        if device is not HOST and (old is None or old.device is HOST):
            lifetimes.notice_upload(m, moved, call.site)
        return moved
    if device is not HOST and source.origin == "caller":
        m.branch(predicates.truth(m, non_blocking), lambda: protocols.notice_write(m, call.site))
    moved.placed = m.path | (old.placed if old and old.device is not HOST else FALSE)
    if isinstance(source, Tensor):
        source.device, source.made, source.placed = device, call.site, moved.placed
        source.memory.accesses, source.memory.pinned = moved.memory.accesses, moved.memory.pinned
    else:
        source.role = moved
    return source


def _has_moved_with_its_module(value: Unknown, device: Device) -> bool:
    """An attribute that its class never assigns is a registered buffer."""
    module = _tensor_in(value.owner) if isinstance(value.owner, Instance) else None
    return module is not None and device is not HOST and module.device.is_same(device)
