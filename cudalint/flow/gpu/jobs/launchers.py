"""Accelerate's, Fabric's and DeepSpeed's objects, which choose a device and act for every rank."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices
from cudalint.flow.gpu.state.values import Tensor
from cudalint.flow.gpu.unseen import handed
from cudalint.flow.language import sequences
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state import reach
from cudalint.flow.state.values import Instance, Native, Unknown, Value, is_none, known
from cudalint.libraries import frameworks

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


@action
def make_launcher(m: Machine, call: Invocation) -> Value:
    def prepare(inner: Invocation) -> Value:
        placed = [m.each(each, _placed) for each in inner.positional]
        return placed[0] if len(placed) == 1 else sequences.make(m, placed)

    devices.lose(m)
    launcher = Unknown()
    launcher.attributes = dict.fromkeys(frameworks.PREPARE, Native(prepare))
    return launcher


@action
def make_engine(m: Machine, call: Invocation) -> Value:
    """DeepSpeed's, with its optimizer, loader and scheduler."""
    devices.lose(m)
    engine = Unknown()
    m.group.meeting_methods[engine] = (frameworks.SAVES_TOGETHER,)
    return sequences.make(m, [engine, Unknown(), Unknown(), Unknown()])


@action
def shard_model(m: Machine, call: Invocation) -> Value:
    """FSDP's wrapper gathers its weights from every rank."""
    m.timeline.doubt(m.path)
    for value in call.values:
        reach.share(value)
    model, is_whole = Unknown(), getattr(call["strategy"], "label", "") == frameworks.KEEPS_WHOLE
    if is_none(call["group"]) and not is_whole and "device_mesh" not in call.keywords:
        m.group.meeting_methods[model] = frameworks.MEETINGS_OF_A_SHARDED_MODEL
    return model


def make_metric(m: Machine, call: Invocation) -> Value:
    """TorchMetrics checks its inputs on the host."""
    metric = Unknown()
    metric.may_wait = True
    metric.attributes = dict.fromkeys(frameworks.MOVES_A_METRIC, Native(lambda _: metric))
    if call.keywords.keys().isdisjoint(frameworks.LEAVE_A_METRIC_ALONE) and not call.is_open:
        m.group.meeting_methods[metric] = (frameworks.GATHERS_A_METRIC,)
    return metric


def _placed(value: Value) -> Value:
    """An unknown may be a model, an optimizer or a loader, and only its use can tell."""
    if isinstance(value, Instance):
        value.role = Tensor(handed.some_device(), "module")
        return value
    if isinstance(tensor := known(value), Tensor):
        return Tensor(handed.some_device(), "module" if tensor.kind == "module" else "moved")
    return Unknown(origin="caller")
