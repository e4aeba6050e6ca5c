"""Which of its arguments a call writes, where its code is not read."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from cudalint.flow.gpu import streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.races import memory
from cudalint.flow.gpu.state.values import Tensor
from cudalint.flow.state.values import NONE, Value, known
from cudalint.libraries import pytorch_tensors as table
from cudalint.libraries import registry

if TYPE_CHECKING:
    from cudalint.flow.gpu.races.memory import Operands
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.state.sites import Site
    from cudalint.libraries.meaning import Library


class Arguments(NamedTuple):
    read: list[Value]
    written: Operands


def of_a_kernel(m: Machine, call: Invocation) -> Arguments:
    """Of several that nothing has filled, some may be placeholders, or a benchmark's inputs."""
    written = named(m, call) or blank_among(m, call.values)
    are_several = len({each.memory for _, each in written}) > 1
    read = [_unless_shared(m, each, has_an_output=bool(written)) for each in call.values]
    for _, each in written:
        each.memory.kernels[call.site] = are_several
    for _, each in tensors.on_a_gpu(m, call.values) if m.here.capture else ():
        each.escape()
    return Arguments(read, written)


def blank_among(m: Machine, values: list[Value]) -> Operands:
    return [each for each in tensors.on_a_gpu(m, values) if memory.is_blank(m, each[1])]


def named(m: Machine, call: Invocation) -> Operands:
    return tensors.on_a_gpu(m, [call.keywords.get(table.OUT) or NONE])


def write(m: Machine, site: Site, written: Operands, library: Library = registry.DEFAULT) -> None:
    for _ in m.split(m.placement) if written else ():
        if not m.here.capture:
            stream = streams.current(m, library, written[0][1].device)
            memory.access(m, site, stream, [], [e for e in written if m.path.meets(e[0])])


def _unless_shared(m: Machine, value: Value, *, has_an_output: bool) -> Value:
    """Two kernels may each fill a part of one buffer, or both read one that was never filled."""
    tensor = known(value)
    if not isinstance(tensor, Tensor) or not (kernels := tensor.memory.kernels):
        return value
    are_presumed = all(each.site in kernels for each in memory.so_far(m, tensor) if each.is_write)
    if not are_presumed or (has_an_output and not all(kernels.values())):
        return value
    other = Tensor(tensor.device, tensor.kind, tensor.made)
    other.memory.library = tensor.memory.library
    return other
