"""What code out of sight reads of the host's tensors, some of which may still be on their way."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.races import memory, origins
from cudalint.flow.gpu.state.values import HOST, Event, Stream, Tensor
from cudalint.flow.state import reach
from cudalint.flow.state.values import Instance, Unknown, Value
from cudalint.libraries import naming, packages, python

if TYPE_CHECKING:
    from cudalint.flow.gpu.races.memory import Operands
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.state.sites import Site


def notice_call(m: Machine, callee: Unknown, call: Invocation) -> None:
    """A callee that is also handed an event or a stream can wait first."""
    is_reader = callee.dotted.startswith(python.HOST_LIBRARIES)
    for value in call.values if is_reader else ():
        origins.notice_on_the_host(m, value)
        tensors.read_on_host(m, value, call.site.node, if_any=())
    given = [each for each in tensors.among(m, call.values) if each[1].memory.accesses]
    if not given or any(isinstance(v, (Event, Stream)) for v in reach.within(call.values)):
        return
    if not is_reader and naming.SWITCHES_DEVICE.search(callee.label):
        return  # It knows of the GPU, and may do its reading in the stream's order.
    if callee.dotted in python.WRITES_ITS_FIRST or callee.label in python.READS_INTO:
        memory.access_on_host(m, call.site, given[1:], tensors.among(m, call.values[:1]))
    elif is_reader or naming.READS_ON_HOST.search(callee.label):
        memory.access_on_host(m, call.site, given, [])
    elif _may_take_it_apart(callee):
        # What only keeps its argument gives no result.
        computes = not call.is_discarded or callee.label.endswith("_")
        read_or_keep(m, call.site, [e for e in given if computes or e[1].kind == "array"])


def read_or_keep(m: Machine, site: Site, given: Operands) -> None:
    """Whoever keeps a copy in flight needs an event, for a later wait."""
    memory.access_on_host(m, site, [each for each in given if not _is_marked(m, each[1])], [])


def may_only_keep(m: Machine, values: list[Value]) -> bool:
    given = [each for _, each in tensors.among(m, values)] if m.timeline.records else []
    return bool(given) and all(each.device is HOST and _is_marked(m, each) for each in given)


def _is_marked(m: Machine, tensor: Tensor) -> bool:
    """An event has been recorded since it began to be copied."""
    accesses, records = tensor.memory.accesses, m.timeline.records
    return bool(accesses and records) and records[-1].tick > accesses[0].tick


def _may_take_it_apart(callee: Unknown) -> bool:
    is_plumbing = not callee.label or packages.is_standard(callee.dotted)
    is_own = isinstance(callee.owner, Instance)
    return not (is_plumbing or is_own) and naming.may_compute(callee.label)
