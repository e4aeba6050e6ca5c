"""TensorRT's and ONNX Runtime's engines, which are given tensors by address and run on a stream."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.races import inputs, outputs
from cudalint.flow.gpu.state.machine import Binding, Pointer
from cudalint.flow.gpu.state.values import Stream
from cudalint.flow.language import objects
from cudalint.flow.state.values import NONE, Unknown, Value, known, text
from cudalint.libraries import naming, registry
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation


def take_address(m: Machine, tensor: Unknown) -> Value:
    pointer = Pointer(tensor, is_blank=bool(outputs.blank_among(m, [tensor])))
    m.engines.pointers = LIMITS.operands.last([*m.engines.pointers, pointer])
    known(tensor).escape()
    address = objects.part_of(m, known(tensor), table.ADDRESS, (table.GIVES_ITS_ADDRESS,))
    address.owner = tensor
    return address


def call(m: Machine, method: Unknown, given: Invocation) -> Value | None:
    """`None` unless it is an engine's."""
    if method.owner is None or not given.values:
        return None
    if method.label in naming.BINDS_AN_ADDRESS:
        _bind(m, method.owner, given)
        return NONE
    if method.label in naming.RUNS_AN_ENGINE:
        return _run_an_engine(m, method.owner, given)
    if method.label == naming.RUNS_A_SESSION:
        return _run_a_session(m, given)
    return None


def _bind(m: Machine, holder: Value, given: Invocation) -> None:
    """An engine keeps its addresses from run to run, until it is given new ones."""
    taken, m.engines.pointers = m.engines.pointers, []
    binding = m.engines.bindings.get(holder)
    if binding is None or binding.has_run:
        binding = m.engines.bindings[holder] = Binding()
    if table.HOST_TYPE not in map(text, given.values):
        binding.pointers = LIMITS.operands.last([*binding.pointers, *taken])


def _run_an_engine(m: Machine, context: Value, given: Invocation) -> Value:
    """It writes the tensors that nothing else has filled."""
    handle = given.keywords.get(naming.HANDLE_OF_A_STREAM) or given.values[-1]
    stream = known(getattr(handle, "owner", None) or handle)
    if not isinstance(stream, Stream):
        stream = Stream(registry.DEFAULT, m.here.device, "unknown")
    if context not in m.engines.bindings or given.values[1:]:  # It is given a list of them.
        _bind(m, context, given)
    _run(m, m.engines.bindings[context], stream, given)
    return Unknown()


def _run_a_session(m: Machine, given: Invocation) -> Value:
    """It makes a stream of its own, unless it is given one, and waits for that before it ends."""
    binding = m.engines.bindings.get(given.values[0])
    shares_a_stream = m.sight.names_anywhere(given.site.module, naming.STREAM_OF_A_SESSION)
    if binding and not shares_a_stream and not m.here.capture:
        stream = Stream(registry.DEFAULT, m.here.device, "new", is_local=True)
        _run(m, binding, stream, given)
        m.timeline.wait(m.timeline.end_of(stream), m.path, is_implicit=True)
    else:
        tensors.may_block(m)
    m.timeline.note_host_call(given.site.node, m.path)
    return Unknown()


def _run(m: Machine, binding: Binding, stream: Stream, given: Invocation) -> None:
    leave = streams.switch_to(m, stream, is_one_launch=True)
    binding.has_run = True
    blank = [each.tensor for each in binding.pointers if each.is_blank]
    for _, tensor in tensors.on_a_gpu(m, blank, 0):
        binding.outputs.update([] if tensor.memory.accesses else [tensor.memory])
    for each in binding.pointers:
        if not each.is_blank:
            inputs.notice_use(m, each.tensor, given.site.node)
    bound = tensors.on_a_gpu(m, [each.tensor for each in binding.pointers], 0)
    reads = [each for each in bound if each[1].memory not in binding.outputs]
    writes = [each for each in bound if each[1].memory in binding.outputs]
    tensors.launch(m, given.site, m.here.device, "heavy", reads, writes, stream.library)
    leave()
