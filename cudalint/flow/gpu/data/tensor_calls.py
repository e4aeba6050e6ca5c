"""PyTorch's functions and methods on tensors and modules."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.flow.gpu import callbacks, engines, streams
from cudalint.flow.gpu.data import making, models, other_copies, tensors, transfers
from cudalint.flow.gpu.jobs import checkpoints, collectives
from cudalint.flow.gpu.observations.of_races import OwnStreamRecorded
from cudalint.flow.gpu.races import (
    handles,
    host_reads,
    inputs,
    memory,
    origins,
    outputs,
    overwrites,
    weights,
)
from cudalint.flow.gpu.state.times import Rate
from cudalint.flow.gpu.state.values import HOST, Device, Tensor, TensorKind
from cudalint.flow.gpu.unseen import handed
from cudalint.flow.language import containers, objects, operators, sequences
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.values import (
    NONE,
    Function,
    Instance,
    Partial,
    Sequence,
    Unknown,
    Value,
    key_of,
    known,
    text,
)
from cudalint.libraries import naming, python
from cudalint.libraries import pytorch_tensors as table
from cudalint.libraries.tables import jax

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.timeline import WorkKind

_FACTORIES = table.ALLOCATIONS | table.FILLS | table.FROM_HOST_DATA
_OPERATIONS = table.LIGHT | table.COMMON
_SHOWS_A_TENSOR = _OPERATIONS.difference(*map(dir, (list, set, dict, str)))
_GIVES_A_TENSOR = _OPERATIONS | table.MASKS | table.PRODUCTS | {table.CLIPS}
_OF_A_RESULT = _GIVES_A_TENSOR | table.ELEMENT_WISE | table.LESS_COMMON
_SHOWS_ONE_ON_THE_SIDE = table.ELEMENT_WISE | table.LESS_COMMON | table.MASKS
"""Other libraries have these too, but are seldom used in a stream's block."""
_LIGHT = table.LIGHT | table.ELEMENT_WISE | table.MASKS
_KEEPS_ITS_ORIGIN = table.VIEWS | table.MODES | table.REDUCTIONS
_OF_ANY_MODEL = (table.FORWARD, table.BACKWARD, table.STEP)
_OF_ANY_TENSOR = table.HOST_READS | table.METADATA | table.VIEWS | {table.RECORD_STREAM}


def function(m: Machine, dotted: str, call: Invocation) -> Value | None:
    """`None` unless it is one of PyTorch's functions on tensors."""
    module, _, name = dotted.rpartition(".")
    if module == table.PACKAGE and (name in _FACTORIES or name.endswith("_like")):
        return making.tensor(
            m, name, call, call.values[0] if name.endswith("_like") and call.values else None
        )
    if module == table.INSIDE + table.TENSOR and call.positional:
        bound = objects.attribute(m, call.positional[0], name, call.site.node)
        return m.call(bound, replace(call, positional=call.positional[1:], nodes=call.nodes[1:]))
    if name.endswith(table.TENSOR) and module.removeprefix(table.INSIDE) in table.GPU_TYPES:
        has_data = bool(call.values) and isinstance(call.values[0], Sequence)
        made = replace(call, keywords={table.DEVICE: Device(None), **call.keywords})
        return making.tensor(m, table.ALWAYS_COPIES if has_data else table.ALLOCATES, made, None)
    if dotted.startswith(table.LAYERS) and (holder := making.holder(m, name, call)):
        return holder
    if dotted in table.RESHAPERS and call.values:
        return _operation(m, "repeat", call.values[:1], call)
    if dotted.startswith(table.ON_THE_HOST):
        return Unknown()
    if dotted.startswith((table.LAYERS, table.OPTIMIZERS)) and name[0].isupper():
        return making.module(
            m, name, call, dotted.startswith(table.OPTIMIZERS) or name in table.HOLDERS
        )
    if dotted.startswith(table.COLLECTIVES) and name.islower():
        return collectives.call(m, name, call)
    if dotted.startswith(table.CUSTOM_OPERATORS) and call.is_discarded:
        read, written = outputs.of_a_kernel(m, call)
        result = _operation(m, name, read, call)
        outputs.write(m, call.site, written)
        return result
    if (module == table.PACKAGE and name.islower()) or dotted.startswith(table.COMPUTING_MODULES):
        return _operation(m, name, call.values, call)
    return None


def method(m: Machine, owner: Unknown, name: str, call: Invocation) -> Value | None:
    """`None` unless the owner is a tensor or a module, or the method shows it to be one."""
    if name in (table.MOVE, table.MOVE_TO_HOST) or name in table.GPU_TYPES:
        return transfers.move(m, owner, name, call)
    if name in table.CASTS and not call.values:
        return transfers.cast(m, owner, call, may_be_idle=name == table.USUAL_TYPE)
    if name == table.CONVERTS and (moved := transfers.convert(m, owner, call)):
        return moved
    if name == table.AS_ARRAY:
        origins.notice_on_the_host(m, owner)
    if name == table.GIVES_ITS_ADDRESS:
        return engines.take_address(m, owner)
    if name.endswith("_") and type(owner) is Unknown:
        weights.notice_change(m, owner, call.site.node)
    if name == table.COPY:
        transfers.copy_into(m, owner, call)
        return owner
    if name == jax.WAITS_FOR_ITSELF and isinstance(owner, Tensor):
        m.timeline.wait(None, m.path)
        return owner
    if name == table.PIN:
        return transfers.pin(m, owner, call)
    if name == table.DEVICE_INDEX:
        device = objects.attribute(m, owner, "device", call.site.node)
        return device.index if isinstance(device, Device) else device
    if name in table.HOOKS and call.values:
        return callbacks.register(m, owner, name, call)
    if name == table.BACKWARD:
        callbacks.run_backward(m, owner, call)
    if name == table.STEP and call.values and isinstance(call.values[0], (Function, Partial)):
        loss = m.call(call.values[0], Invocation(call.site))
        method(m, owner, name, Invocation(call.site))
        return loss
    if name == table.STEP and call.values and table.SCALES in owner.attributes:
        m.timeline.doubt(m.path)  # A gradient scaler looks for an overflow, on the host.
        return Unknown()
    if name == table.STEP and not call.values:
        callbacks.use_gradients(m, owner, call)
        if table.BACKWARD in owner.attributes and not isinstance(owner, Instance):
            m.timeline.doubt(m.path)  # DeepSpeed's engine looks for an overflow, on the host.
            return Unknown()
    tensor = known(owner)
    if not isinstance(tensor, Tensor):
        return _unknown_method(m, owner, name, call)
    if name in naming.HOST_COPIES and tensor.memory.library.package != table.PACKAGE:
        return other_copies.copy_to_host(m, tensor, call)
    if name in naming.UPLOADS and call.positional and tensor.memory.library.streams_block:
        return other_copies.copy_from_host(m, tensor, call)
    if name in table.MODULE_DATA and tensor.kind != "array":
        is_kept = name in table.PARAMETERS
        return _contents(m, name, (memory.parameters_of if is_kept else memory.weights_of)(tensor))
    if name in table.MODES and (tensor is not owner or name in table.MODULE_VIEWS):
        return owner
    if name in table.MODULE_VIEWS and not (name == "values" and tensor.kind == "array"):
        return _contents(m, name, tensor.view())
    if name.startswith("new_"):
        return making.tensor(m, name, call, tensor)
    if tensor.kind == "array" and name not in _OF_ANY_TENSOR:
        if name not in table.ARRAY_WRITES:
            tensors.read_on_host(m, tensor, call.site.node)
        else:
            tensors.update_in_place(m, call.site.node, tensor, call.values)
        return Unknown()
    if tensor.kind in ("tensor", "mask") or name in _OF_ANY_TENSOR:
        return _operation(m, name, [tensor, *call.values], call)
    if naming.says_it_waits(name) or name in naming.MAY_WAIT:
        return None
    return _opaque_method(m, tensor, name, call)


def _contents(m: Machine, method: str, whole: Tensor) -> Value:
    if method not in table.GIVE_NAMES:
        return whole
    pairs = (sequences.make(m, [Unknown(), each.value]) for each in sequences.of(m, whole).items)
    return sequences.make(m, [*pairs], is_sampled=True)


def _opaque_method(m: Machine, tensor: Tensor, name: str, call: Invocation) -> Value | None:
    """Its owner is a module, or may be a tensor."""
    operands: list[Value] = [tensor, *call.values]
    if name in table.BLOCKING_METHODS:
        tensors.read_on_host(m, tensor, call.site.node, is_explicit=True)
    if name in table.BLOCKING:
        tensors.block(m, tensor.device)
    is_operation = tensor.kind != "module" and not _OF_A_RESULT.isdisjoint({name, name.rstrip("_")})
    if is_operation and name.endswith("_") and not tensor.is_opaque:
        return _operation(m, name, operands, call)
    if tensor.is_opaque and name == table.STEP and not call.values:
        m.timeline.note_host_call(call.site.node, m.path)
        return NONE  # Another package's optimizer, which was handed the parameters.
    has_data = _has_gpu_data(m, call)
    is_computed = (
        is_operation
        or name in (table.FORWARD, table.BACKWARD)
        or (name == table.STEP and tensor.kind == "module" and not has_data)
        or (has_data and not tensor.is_opaque and not naming.READS_ON_HOST.search(name))
    )
    if not is_computed or (tensor.kind == "guess" and name != table.BACKWARD):
        if tensor.is_opaque:
            host_reads.notice_call(m, Unknown(name), call)
        elif tensor.kind == "module" and name.startswith(table.SAVES_A_FILE):
            memory.access_on_host(m, call.site, [(TRUE, memory.weights_of(tensor))], [])
        result = models.guess(m, call, operands)
        if name in naming.RUNS_TO_THE_HOST:
            m.timeline.assume_a_wait(m.path, is_implicit=True)
        return result
    otherwise = Unknown() if tensor.is_opaque else None
    # Nobody captures the host's work, or NumPy's.
    kind: TensorKind = "tensor" if is_operation and m.here.capture else "result"
    done = tensors.compute(m, call.site, operands, _weight(name), kind, otherwise=otherwise)
    if m.is_careful and not is_operation and name not in _OF_ANY_MODEL:
        if m.sight.project.callers.has_a_method_that_waits(m.module.index, name):
            m.timeline.doubt(m.path)  # The model may be of that class.
    return done


def _has_gpu_data(m: Machine, call: Invocation) -> bool:
    given = (each for _, each in tensors.among(m, call.values) if each.kind != "guess")
    return any(each.device is not HOST for each in given)


def _unknown_method(m: Machine, owner: Unknown, name: str, call: Invocation) -> Value | None:
    if name in table.HOST_READS or name in table.BLOCKING_METHODS:
        if name in table.HOST_READS:
            inputs.notice_host_read(m, owner, call.site.node)
        else:
            inputs.notice_operands(m, [owner], call.site.node)
        tensors.block(m)
        return Unknown()
    if name in table.MODES and len(call.values) > (name not in table.MODES_WITH_NO_FLAG):
        return None  # An evaluator's or a trainer's.
    if isinstance(owner, Instance):
        return owner if name in table.MODES else None
    if isinstance(owner, Rate) and name in python.KEEP_A_UNIT:
        return owner
    is_operation = _shows_a_tensor(name, call) or (owner.may_be_data and name in _OPERATIONS)
    if name in _SHOWS_ONE_ON_THE_SIDE and inputs.are_followed(m) and streams.side_stream(m):
        is_operation = True
    if is_operation and not inputs.are_followed(m):
        is_in_place = name.endswith("_")
        if is_in_place or (name in table.COMMON and _has_gpu_data(m, call)):
            if computed := tensors.compute(m, call.site, call.values, _weight(name), "result"):
                return owner if is_in_place else computed
    if is_operation and inputs.are_followed(m):
        _notice_use(m, name, owner, call)
        inputs.notice_operands(m, call.values, call.site.node)
        if name.endswith("_"):
            overwrites.notice(m, owner, call.site.node)
        if name.endswith("_") and owner.origin == "caller":
            handed.as_tensor(m, owner, call.site.node)
        if isinstance(owner.role, Tensor):
            return _operation(m, name, [owner.role, *call.values], call)
        result = owner if name.endswith("_") else Unknown(origin=owner.origin)
        result.timed_at = owner.timed_at
        # A meter or a list of lengths has a `mean` too.
        result.may_be_data = owner.may_be_data or name not in table.REDUCTIONS
        if result is not owner:
            inputs.notice_result(m, key_of(result), call.site.node, owner)
        return result
    if name in _KEEPS_ITS_ORIGIN:
        result = Unknown(name * (name in table.PARTIAL_VIEWS), origin=owner.origin)
        result.timed_at = owner.timed_at
        result.may_be_data = m.inputs.has_downloaded and name in table.REDUCTIONS
        result.items.update({"of": owner} if name in table.VIEWS else {})
        return result if name not in table.MODES else owner
    if name in table.LIKE_ITS_OWNER and streams.side_stream(m):
        return making.tensor(m, name, call, owner)
    return None


def _shows_a_tensor(method: str, call: Invocation) -> bool:
    if method in table.NO_METHODS or table.ARITY.get(method) not in (None, len(call.values)):
        return False
    return method.rstrip("_") in _SHOWS_A_TENSOR or method in _SHOWS_A_TENSOR


def _notice_use(m: Machine, name: str, first: Value, call: Invocation) -> None:
    if name.endswith("_") and name not in table.OVERWRITE:
        inputs.notice_change(m, first)
    takes_a_list = name.startswith(table.ON_LISTS) or name in table.JOIN_A_LIST
    for each in containers.contents(m, first) if takes_a_list else [first]:
        inputs.notice_use(m, each, call.site.node)
        if streams.side_stream(m):
            overwrites.take_for_data(m, each)


def _weight(name: str) -> WorkKind:
    if name == table.STEP or name.startswith(table.BY_INDEX):
        return "medium"
    return "light" if name.rstrip("_") in _LIGHT else "heavy"


def _operation(m: Machine, name: str, operands: list[Value], call: Invocation) -> Value | None:
    first = known(operands[0]) if operands else NONE
    if name == table.RECORD_STREAM and isinstance(first, Tensor) and len(operands) > 1:
        for stream in m.split(operands[1]):
            first.memory.recorded.append((m.path, streams.as_stream(m, stream)))
        given = list(map(known, m.possible(operands[1])))
        home, entered = first.memory.home, m.here.block and m.here.block.stream
        if home and given == [home] and home.kind != "default" and (home.made or home is entered):
            m.observe(OwnStreamRecorded(call.site, first.memory))
        return NONE
    if name in table.METADATA or (name == table.CONVERTS and not call.values):
        return objects.part_of(m, first, "", (name, *map(key_of, operands[1:])))
    if name == table.MAKES_COMPACT and isinstance(first, Tensor) and first.is_strided:
        if first.device is not HOST:
            return tensors.compute(m, call.site, [first], "light", first.kind)
    if name in table.VIEWS and isinstance(first, Tensor):
        return _view(first, name, operands[1:])
    if name in table.VIEWS and operands:
        return m.each(operands[0], lambda one: one.view() if isinstance(one, Tensor) else Unknown())
    if name in table.HOST_READS:
        if name == table.AS_ARRAY and isinstance(first, Tensor) and first.memory.pinned:
            return memory.as_array(m, call.site, first)
        tensors.read_on_host(m, first, call.site.node, is_explicit=True)
        return Unknown()
    data = known(operands[1]) if operands[1:] and text(first) is not None else first  # A formula.
    if not inputs.may_be_staged(m, operands):
        _notice_use(m, name, data, call)
        inputs.notice_operands(m, operands, call.site.node)
    if name.endswith("_") and inputs.are_followed(m) and getattr(first, "origin", "") == "caller":
        first = handed.as_tensor(m, first, call.site.node) or first
    if name == table.ON_LISTS + table.COPY and transfers.copy_each(m, call):
        return NONE
    if name == table.SAVES_A_FILE and len(operands) > 1:
        checkpoints.notice_save(m, operands[0], operands[1], call.site)
    if name.startswith(table.USE_GRADIENTS):
        handles.use_gradients(m, call.site, may_wait=False)
        overwrites.use_gradients(m, call.site.node)
    if name.endswith("_as"):
        operands = operands[:1]  # The other gives only its type or its shape.
    target = first if name.endswith("_") else known(call.keywords.get(table.OUT) or NONE)
    if tensors.update_in_place(m, call.site.node, target, operands, _weight(name)):
        return target
    overwrites.notice(m, target, call.site.node)
    kind: TensorKind = "mask" if name in table.MASKS else "tensor"
    result = tensors.compute(m, call.site, operands, _weight(name), kind)
    if isinstance(target, Sequence):
        outputs.write(m, call.site, tensors.on_a_gpu(m, [target]))
    if name in table.BLOCKING or (name == table.SELECTS and len(operands) == 1):
        if result is None:
            tensors.block(m)
        tensors.read_on_host(m, result or NONE, call.site.node)
        return result if name in table.SIZED_BY_DATA and result else Unknown()
    if name in table.CHECKS_ON_THE_HOST or _asks_for_its_size(m, name, operands, call):
        tensors.read_on_host(m, result or tensors.maybe_tensor(m), call.site.node)
        if result is None:
            tensors.may_block(m)
    if name in table.MAY_BLOCK or name.rstrip("_") in table.MAY_BLOCK:
        tensors.may_block(m)
    if result is None:
        result = operators.derived(m, name, operands)
        result.may_be_data = name in _GIVES_A_TENSOR
        inputs.notice_result(m, key_of(result), call.site.node, data)
    return result


def _asks_for_its_size(m: Machine, name: str, operands: list[Value], call: Invocation) -> bool:
    """With counts or classes on a GPU, and no word of what they come to."""
    is_counted = name == table.REPEATS or (name == table.ONE_HOT and len(operands) == 1)
    counts = tensors.among(m, operands[1:2] or operands, 0) if is_counted else []
    is_told = table.SIZE_OF_THE_RESULT in call.keywords or call.is_open
    return not is_told and any(e.kind == "tensor" and e.device is not HOST for _, e in counts)


def _view(tensor: Tensor, name: str, given: list[Value]) -> Tensor:
    if name in table.COMPACTS and tensor.is_strided and tensor.device is HOST:
        return Tensor(HOST, tensor.kind, tensor.made)
    view = tensor.view(part=((name, *map(key_of, given)),) if name in table.PARTIAL_VIEWS else ())
    view.is_strided |= name in table.STRIDED_VIEWS
    return view
