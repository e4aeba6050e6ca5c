"""What a caller out of sight hands in: models, tensors, and the work that a timer is round."""

from __future__ import annotations

import math
from functools import partial, reduce
from operator import or_
from typing import TYPE_CHECKING

from cudalint.core.signs import signs
from cudalint.flow.gpu import devices
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.races import inputs, origins, presumed
from cudalint.flow.gpu.state.timeline import between
from cudalint.flow.gpu.state.values import HOST, SURE_KINDS, Device, Tensor
from cudalint.flow.language import objects
from cudalint.flow.state.conditions import FALSE, TRUE
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import Unknown, Value
from cudalint.libraries import naming
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.index.units import Unit

TIMES_A_GPU = "wait_for_device record"


def some_device() -> Device:
    """One that is only taken to be a GPU."""
    return Device(Unknown(), "", is_named=False)


def run_a_model(m: Machine, site: Site) -> Tensor:
    result, queued = Tensor(some_device(), "result", site), len(m.timeline.work)
    tensors.launch(m, site, result.device, "heavy", (), [(TRUE, result)])
    m.timeline.passes.add(site.node)
    m.handed.results[result.memory] = m.timeline.work[queued:]
    return result


def notice_upload(m: Machine, value: Value) -> None:
    """What was taken for a model has only prepared its input, on the host."""
    for work in m.handed.results.pop(value.memory, ()) if isinstance(value, Tensor) else ():
        work.kind = "guess"


def is_a_model(m: Machine, callee: Value, spelled: op.Node | None) -> bool:
    """What came from outside, and is called where something is trained, evaluated or awaited."""
    node = m.frame.function.node if m.frame.function else None
    is_handed = isinstance(callee, Unknown) and not callee.is_data and callee.origin == "caller"
    if not (m.sight.assumes_gpu and is_handed and node):
        return False
    pieces = piece_of(node), *m.running()
    if getattr(callee, "label", "") == table.FORWARD:  # Other libraries' networks have one too.
        if m.frame.scope.module.index.signs & signs("compute"):
            return True
    kept_as = spelled.name if isinstance(spelled, op.Attribute) else ""
    is_on_the_host = naming.PREPARES_DATA.search(getattr(callee, "label", "") or kept_as)
    is_run = any(each.shows("runs_a_model wait_for_device") for each in pieces)
    return not is_on_the_host and (is_run or callee in m.handed.models)


def notice_declared(m: Machine, argument: Unknown, annotation: str) -> None:
    """What a parameter is declared to be holds for whatever it is given."""
    if annotation.endswith(table.INSIDE + table.TENSOR) and inputs.are_followed(m):
        argument.may_be_data = not argument.dotted
    elif annotation == table.MODULE:
        m.handed.models.add(argument)


def is_all_that_is_timed(m: Machine, site: Site) -> bool:
    """A callable with no arguments is no wait if the interval has nothing else to wait for."""
    readings = m.clocks.readings
    since = between(m.timeline.work, readings[-1].tick, math.inf) if readings else []
    return bool(readings) and all(each.is_record or each.site.node is site.node for each in since)


def follows_a_wait_and_a_clock(m: Machine) -> bool:
    """With no work between the three."""
    log, readings = m.timeline, m.clocks.readings
    if not (readings and log.device_waits and log.work):
        return False
    return log.work[-1].tick < log.device_waits[-1][0] < readings[-1].tick


def look_up(m: Machine, index: Tensor, site: Site) -> Value | None:
    """In an unknown. A list reads its index on the host, but nobody waits in order to time that."""
    if index.device is HOST or index.kind not in SURE_KINDS:
        return None
    if index.kind == "tensor" and m.sight.assumes_gpu and follows_a_wait_and_a_clock(m):
        return tensors.compute(m, site, [index], "medium", "result")
    tensors.may_block(m)
    return None


def run_the_body(m: Machine, piece: Unit, site: Site) -> None:
    """A timer that waits for the device, or records on it, is there for GPU work.

    One that only records keeps the paths that do not for the host's work.
    """
    if m.sight.assumes_gpu:
        waits = m.sight.uses.summary(piece, 1) & signs("wait_for_device")
        records = (each.when for each in m.timeline.records if each.turn == m.turn)
        m.branch(TRUE if waits else reduce(or_, records, FALSE), partial(run_a_model, m, site))


def device_of(m: Machine, data: Value, node: op.Node) -> Device:
    return devices.as_device(objects.attribute(m, data, table.DEVICE_ATTRIBUTE, node))


def as_tensor(m: Machine, value: Value, node: op.Node) -> Tensor | None:
    """Its use shows that an object of unknown origin is a tensor."""
    if type(value) is not Unknown or value.role or value.dotted or not m.sight.assumes_gpu:
        return None
    tensor = Tensor(device_of(m, presumed.uncut(value), node))
    tensor.memory.is_handed, tensor.memory.origins = True, origins.of(m, value)
    value.role = tensor
    return tensor
