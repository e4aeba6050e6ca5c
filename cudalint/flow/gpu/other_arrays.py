"""The arrays of other libraries than PyTorch, of which only the device and the stream matter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu import tensors
from cudalint.flow.gpu.state.machine import placed_action
from cudalint.flow.gpu.state.values import HOST, Tensor
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.values import Unknown, Value, is_none
from cudalint.libraries import pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.timeline import WorkKind


@placed_action
def make_array(m: Machine, call: Invocation) -> Value:
    array = Tensor(m.here.device, "result", call.site)
    array.memory.library = call.library
    return array


@placed_action
def compute_array(m: Machine, call: Invocation) -> Value:
    """Any function of a library that mirrors NumPy."""
    name, array = call.name, make_array(m, call)
    assert isinstance(array, Tensor)
    reads = [each for each in tensors.among(m, call.values) if each[1].device is not HOST]
    if (
        name not in pytorch_tensors.METADATA | pytorch_tensors.ALLOCATIONS
        and not name[:1].isupper()
    ):
        work: WorkKind = "heavy" if reads and name not in pytorch_tensors.LIGHT else "light"
        work = "staging" if name in pytorch_tensors.FROM_HOST_DATA | {"array"} else work
        tensors.launch(m, call.site, array.device, work, reads, [(TRUE, array)], call.library)
    if name in pytorch_tensors.BLOCKING | pytorch_tensors.MAY_BLOCK:
        m.timeline.doubt(m.path)
    return array


@action
def host_array(m: Machine, call: Invocation) -> Value:
    return Tensor(HOST, "guess", call.site)


@action
def launch_work(m: Machine, call: Invocation) -> Value:
    tensors.launch(m, call.site, m.here.device, "heavy", library=call.library)
    return Unknown()


@action
def copy_and_wait(m: Machine, call: Invocation) -> Value:
    """A copy to or from the host, which blocks unless it is given a stream."""
    if is_none(call.get("stream")):
        tensors.block(m)
    return (call.meaning.detail == "uploads" and make_array(m, call)) or Unknown()
