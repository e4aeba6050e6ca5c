"""The arrays of other libraries than PyTorch, of which only the device and the stream matter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.races import outputs
from cudalint.flow.gpu.state.machine import placed_action
from cudalint.flow.gpu.state.values import HOST, Tensor
from cudalint.flow.language import scopes
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE, TRUE
from cudalint.flow.state.values import Native, Unknown, Value, new_key, text
from cudalint.libraries import naming, pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.timeline import WorkKind


_LIGHT = pytorch_tensors.LIGHT | pytorch_tensors.ELEMENT_WISE | pytorch_tensors.VIEWS
_MAY_BLOCK = pytorch_tensors.CHECKS_ON_THE_HOST | pytorch_tensors.MAY_BLOCK


@placed_action
def make_array(m: Machine, call: Invocation) -> Value:
    array = Tensor(m.here.device, "result", call.site)
    array.memory.library = call.library
    is_unfilled = call.name in pytorch_tensors.ALLOCATIONS or call.meaning.detail == "unfilled"
    array.memory.is_raw = call.meaning.detail == "raw"
    array.memory.is_accounted_for = is_unfilled and not m.is_declaring
    return array


@placed_action
def compute_array(m: Machine, call: Invocation) -> Value:
    """Any function of a library that mirrors NumPy."""
    name, array = call.name, make_array(m, call)
    assert isinstance(array, Tensor)
    reads = tensors.on_a_gpu(m, call.values)
    is_as_it_is = name == "asarray" and len(call.values) == 1
    own = [each for _, each in reads if each.memory.library is call.library]
    if own and call.library.has_views and (is_as_it_is or name in pytorch_tensors.VIEWS):
        return own[0].view(part=(new_key(),) * (name in pytorch_tensors.PARTIAL_VIEWS))
    if (
        name not in pytorch_tensors.METADATA | pytorch_tensors.ALLOCATIONS
        and not name[:1].isupper()
    ):
        work: WorkKind = "heavy" if reads and name not in _LIGHT else "light"
        work = "staging" if name in pytorch_tensors.FROM_HOST_DATA | {"array"} else work
        tensors.launch(m, call.site, array.device, work, reads, [(TRUE, array)], call.library)
        outputs.write(m, call.site, outputs.named(m, call), call.library)
    if name in pytorch_tensors.BLOCKING:
        tensors.block(m, array.device, call.library)
    elif name in _MAY_BLOCK:
        m.timeline.doubt(m.path)
    return array


@action
def array_module(m: Machine, call: Invocation) -> Value:
    """The library itself, for one of its own arrays."""
    own = FALSE
    for when, array in tensors.among(m, call.values, 0):
        own |= when if array.memory.library is call.library else FALSE
    return m.branch(own, lambda: scopes.imported(m, call.library.package), Unknown)


@action
def host_array(m: Machine, call: Invocation) -> Value:
    return Tensor(HOST, "guess", call.site)


@action
def launch_work(m: Machine, call: Invocation) -> Value:
    tensors.launch(m, call.site, m.here.device, "heavy", library=call.library)
    return Unknown()


@action
def compile_function(m: Machine, call: Invocation) -> Value:
    """As JAX's `jit`: what it gives queues its work, and the function's own code is only traced."""

    def run(inner: Invocation) -> Value:
        if text(call.keywords.get("backend")) == HOST.type:
            return Unknown()
        result = Tensor(m.here.device, "result", inner.site)
        result.memory.library = call.library
        tensors.launch(m, inner.site, result.device, "heavy", library=call.library)
        if call.meaning.detail:
            m.timeline.wait(None, m.path)
        return result

    compiled = Native(run)
    compiled.methods = dict.fromkeys(naming.COMPILE_AHEAD, Native(lambda _: compiled))
    return compiled if call.positional else Native(lambda _: compiled)


@action
def do_nothing(m: Machine, call: Invocation) -> Value:
    return Unknown()
