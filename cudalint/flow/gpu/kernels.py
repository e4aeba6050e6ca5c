"""Kernels that are launched by hand, as with `kernel[grid](...)`, on the current device."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cudalint.flow.gpu import misdirection, streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.races import inputs, outputs
from cudalint.flow.gpu.state.values import HOST, Kernel, Stream, Tensor
from cudalint.flow.gpu.unseen import handed
from cudalint.flow.language import containers, objects, predicates
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.values import (
    NONE,
    Const,
    Function,
    Instance,
    Native,
    Unknown,
    Value,
    integer,
    is_none,
    known,
)
from cudalint.libraries import naming, registry
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


@action
def make_kernel(m: Machine, call: Invocation) -> Value:
    function = call.get("function")
    if isinstance(function, Function):
        spins = function.piece is not None and function.piece.shows("spins")
        return Kernel(function.name, call.library, spins=spins)
    decorator = replace(call, positional=[], keywords={})
    return Native(lambda inner: make_kernel(m, replace(decorator, positional=inner.values)) or NONE)


@action
def compile_kernel(m: Machine, call: Invocation) -> Value:
    return Kernel("", call.library)


@action
def compile_kernels(m: Machine, call: Invocation) -> Value:
    """The detail is the method that gives one of them."""
    compiled = Unknown()
    compiled.attributes[str(call.meaning.detail)] = Native(lambda _: Kernel("", call.library))
    return compiled


@action
def load_extension(m: Machine, call: Invocation) -> Value:
    return Unknown(naming.AN_EXTENSION)


def launch(m: Machine, kernel: Kernel, call: Invocation) -> Value:
    named = kernel.stream or call.keywords.get("stream") or NONE
    stream = NONE if kernel.library.launches_on_torch else named
    return m.each(stream, partial(_launch_on, m, kernel, call))


def _launch_on(m: Machine, kernel: Kernel, call: Invocation, named: Value) -> Value:
    read, written = outputs.of_a_kernel(m, call)
    given = tensors.among(m, read)
    found = [(when, tensor) for when, tensor in given if tensor.device is not HOST]
    is_guest = kernel.library.launches_on_torch
    for first in call.positional[:1] if is_guest and not kernel.spins else ():
        inputs.notice_use(m, first, call.site.node)
        inputs.notice_operands(m, call.values[1:], call.site.node)
    library = registry.DEFAULT if is_guest else kernel.library
    is_named = not is_none(named) and integer(named) != 0
    leave = streams.switch_to(m, streams.as_stream(m, named)) if is_named else None
    for _ in m.split(m.placement):
        if is_guest:
            misdirection.notice_launch(m, call, [each for _, each in found] or _handed(m, call))
        device = found[0][1].device if found else m.here.device
        tensors.launch(m, call.site, device, "heavy", [] if kernel.spins else found, (), library)
    outputs.write(m, call.site, () if kernel.spins else written, library)
    if leave:
        leave()
    if predicates.truth(m, call.keywords.get(naming.TIMES_A_KERNEL) or NONE):
        m.timeline.wait(None, m.path)
    elif not is_guest and len(found) < len(given):
        tensors.block(m)  # A host array is copied there and back.
    elif library.kernels_take_host_arrays:
        if not all(isinstance(each, (Const, Tensor)) for each in call.values):
            m.timeline.doubt(m.path)
    return Unknown()


def _handed(m: Machine, call: Invocation) -> list[Tensor]:
    """A kernel takes its data first."""
    first = known(call.values[0]) if call.values else NONE
    if type(first) is not Unknown or first.origin != "caller":
        return []
    return [Tensor(handed.device_of(m, first, call.site.node))]


def behind(wrapper: Value) -> Kernel | None:
    """A project's own autotuner inherits its launch from the library."""
    library = registry.DEFAULT_KERNELS
    if isinstance(wrapper, Instance) and objects.derives_from(wrapper.of, f"{library.package}."):
        return Kernel("", library)
    return None


def configured(m: Machine, kernel: Kernel, launch: Value) -> Kernel:
    """Numba's `kernel[grid, block, stream]`."""
    given = containers.contents(m, launch)[2:3] if kernel.library.kernels_take_host_arrays else []
    return replace(kernel, stream=given[0]) if given else kernel


def launch_unknown(m: Machine, callee: Unknown, call: Invocation) -> Value | None:
    """An imported kernel is known only by its name and the form of its launch."""
    node = call.site.node
    if isinstance(node, op.Call) and isinstance(node.callee, op.Subscript):
        source = callee.items.get("of")
        if isinstance(source, Unknown) and source.dotted and naming.is_a_kernel(source.label):
            return launch(m, Kernel(source.label, registry.DEFAULT_KERNELS), call)
    return None


def on_its_raw_stream(m: Machine, call: Invocation, run: Callable[[Invocation], Value]) -> Value:
    """Native code that is handed a side stream's handle works there, and knows of no other."""
    raw = (e.owner for e in call.values if type(e) is Unknown and e.label == table.RAW_STREAM)
    sides = [each for each in map(known, filter(None, raw)) if isinstance(each, Stream)]
    if len(sides) != 1 or sides[0].kind != "new" or sides[0] is streams.current(m):
        return run(call)
    leave = streams.switch_to(m, sides[0], is_one_launch=True)
    result = run(replace(call, positional=list(map(_pointed_at, call.positional))))
    leave()
    return result


def _pointed_at(value: Value) -> Value:
    is_an_address = type(value) is Unknown and value.label == table.ADDRESS
    data = getattr(value, "owner", None) if is_an_address else None
    return data if data and getattr(known(data), "device", None) is not HOST else value
