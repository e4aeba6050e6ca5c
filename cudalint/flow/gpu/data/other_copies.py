"""Copies between the host and a device, by other libraries than PyTorch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu import streams
from cudalint.flow.gpu.data import other_arrays, tensors
from cudalint.flow.gpu.state.values import HOST, Stream, Tensor
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.values import NONE, Unknown, Value, is_false, is_none, known
from cudalint.libraries import naming

if TYPE_CHECKING:
    from cudalint.flow.gpu.races.memory import Operands
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.libraries.meaning import Library


@action
def copy_and_wait(m: Machine, call: Invocation) -> Value:
    """A copy to or from the host, which blocks unless it is given a stream."""
    stays_there = getattr(call.get("kind"), "label", "").endswith(naming.WITHIN_A_DEVICE)
    if is_none(call.get("stream")) and not stays_there:
        tensors.block(m)
    array = (call.meaning.detail == "uploads" and other_arrays.make_array(m, call)) or Unknown()
    if isinstance(array, Tensor) and call.get("stream"):
        if _has_a_pinned_one(tensors.among(m, call.positional[:1], 0)):
            _queue(m, call, call.library, call.positional[0], array, call["stream"])
    return array


def _has_a_pinned_one(operands: Operands) -> bool:
    return any(each.memory.pinned is TRUE for _, each in operands)


@action
def download(m: Machine, call: Invocation) -> Value:
    return copy_to_host(m, call["array"], call)


@action
def pinned_array(m: Machine, call: Invocation) -> Value:
    array = Tensor(HOST, "array", call.site)
    array.memory.pinned = TRUE
    return array


@action
def queue_copy(m: Machine, call: Invocation) -> None:
    _queue(m, call, call.library, call["source"], call["target"], call.get("stream") or NONE)


def _queue(
    m: Machine, call: Invocation, library: Library, source: Value, target: Value, given: Value
) -> None:
    """Unless its end on the host is known to be pinned, it may block."""
    reads, writes = (tensors.among(m, [each], 0) for each in (source, target))
    if not _has_a_pinned_one([*reads, *writes]):
        m.timeline.doubt(m.path)
        return
    for stream in map(known, m.split(given)):
        leave = streams.switch_to(m, stream) if isinstance(stream, Stream) else None
        if leave or is_none(stream):
            tensors.launch(m, call.site, m.here.device, "copy", reads, writes, library)
        if leave:
            leave()


def copy_from_host(m: Machine, array: Tensor, call: Invocation) -> Value:
    """CuPy's `set` and Numba's `copy_to_device`."""
    source, *rest = call.positional
    stream = call.keywords.get("stream") or next(iter(rest), NONE)
    if is_none(stream):
        m.timeline.doubt(m.path)
    else:
        _queue(m, call, array.memory.library, source, array, stream)
    return NONE


def copy_to_host(m: Machine, array: Value, call: Invocation) -> Value:
    """CuPy's blocks unless it is told not to, and Numba's unless it has a target and a stream."""
    source, stream = known(array), call.keywords.get("stream") or NONE
    library = source.memory.library if isinstance(source, Tensor) else call.library
    if is_false(call.keywords.get(naming.BLOCKS)):
        target = call.keywords.get("out") or pinned_array(m, call) or NONE
        _queue(m, call, library, array, target, stream)
        return target
    if call.positional and call.positional[0] is not array and not is_none(stream):
        _queue(m, call, library, array, call.positional[0], stream)
        return call.positional[0]
    if isinstance(source, Tensor) and is_none(stream):
        tensors.read_on_host(m, source, call.site.node)
    else:
        m.timeline.wait(None, m.path)
    return Unknown()
