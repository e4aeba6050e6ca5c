"""Decides what a call means when it is not one of Python's own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.signs import signs
from cudalint.flow.gpu import callbacks, kernels, methods, stalls
from cudalint.flow.gpu.data import layers, models, tensor_calls
from cudalint.flow.gpu.jobs import early_stops, launchers, meetings
from cudalint.flow.gpu.races import buffers, weights
from cudalint.flow.gpu.state.values import Event, Kernel, Tensor
from cudalint.flow.gpu.timing import labels, scaling, units
from cudalint.flow.gpu.unseen import unresolved
from cudalint.flow.language import definitions, objects, sequences
from cudalint.flow.language.invocation import Invocation, perform
from cudalint.flow.state import reach
from cudalint.flow.state.modules import Vocabulary
from cudalint.flow.state.values import (
    NONE,
    Choice,
    Class,
    Function,
    Generator,
    Instance,
    Partial,
    Super,
    Unknown,
    Value,
    known,
)
from cudalint.libraries import frameworks, naming, python, pytorch_tensors, registry
from cudalint.libraries.meaning import Meaning, means
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine

_SET_OFF_HOOKS = pytorch_tensors.BACKWARD, pytorch_tensors.STEP
_CONFIGURED = (
    means("wait_for_everything"),
    means("set_device", "device"),
    means("device_context", "device"),
)


def intercept(m: Machine, callee: Value, call: Invocation) -> Value | None:
    node = call.site.node
    assert isinstance(node, op.Call)
    if m.group.ranks:
        meetings.notice_any_call(m, callee, call)
        early_stops.notice_call(m, callee, call)
    if units.are_at_hand(m):
        labels.notice_arguments(m, call)
    if isinstance(callee, Unknown) and callee.label == "append" and callee.owner and call.values:
        units.notice_added(m, callee.owner, call.values[0], node)
        buffers.notice_kept(m, call.site, known(callee.owner), call.values[0])
    if m.goal & signs("reads_in_a_loop"):
        stalls.notice_call(m, callee, call)
    if m.is_wary:
        is_inert = m.rehearsal.is_inert
        is_inert[node] = is_inert.get(node, True) and _is_inert(callee, call)
    if any(m.sight.vocabulary) and (
        meaning := _configured(m.sight.vocabulary, node.callee, callee)
    ):
        call.is_open, call.positional = True, call.values
        return perform(m, registry.DEFAULT, meaning, call)
    if isinstance(callee, Unknown) and callee.owner and (layered := layers.call(m, callee, call)):
        return layered
    if m.is_careful and isinstance(callee, Unknown):
        _allow_for_training_hooks(m, callee.label, call)
    if _is_left_to_a_subclass(callee):
        m.timeline.assume_a_wait(m.path, is_implicit=True)
        return unresolved.call(m, Unknown(getattr(node.callee, "name", "")), call)
    is_vague = type(callee) is Choice or (type(callee) is Unknown and not callee.label)
    if is_vague and isinstance(node.callee, op.Attribute):
        _wait_where_the_callee_is_lost(m, callee, node.callee)
    return None


def _allow_for_training_hooks(m: Machine, method: str, call: Invocation) -> None:
    """Those of tensors and optimizers are not run in their place, but a wait in one counts."""
    if method in pytorch_tensors.TRAINING_HOOKS:
        m.callbacks.may_wait |= any(unresolved.may_wait(m, each) for each in call.values)


def _is_left_to_a_subclass(callee: Value) -> bool:
    """An empty or abstract method, of an object that the analysis has made itself."""
    if type(callee) is not Partial or not isinstance(callee.function, Function):
        return False
    piece, receiver = callee.function.piece, next(iter(callee.positional), NONE)
    if not (piece and isinstance(receiver, Instance) and receiver.origin == "caller"):
        return False
    return not (piece.references or piece.stores) and definitions.is_abstract(callee.function)


def call(m: Machine, callee: Value, invocation: Invocation) -> Value:
    if isinstance(callee, Kernel):
        return kernels.launch(m, callee, invocation)
    if not isinstance(callee, Unknown):
        return Unknown()
    weights.notice_call(m, callee, invocation)
    result = _call_unknown(m, callee, invocation)
    is_a_half = callee.label in naming.HALVES_OF_A_MODEL and isinstance(callee.owner, Unknown)
    model = callee.owner if is_a_half else callee
    is_hooked = m.callbacks.may_wait and callee.label in _SET_OFF_HOOKS
    if getattr(model, "may_wait", False) or is_hooked or _is_a_pipelines(invocation.site.node):
        m.timeline.assume_a_wait(m.path)
        m.waiting_calls.add(invocation.site.node)
    return result


def _is_a_pipelines(call: op.Node) -> bool:
    """As in `pipe(prompt).images`."""
    return isinstance(call.parent, op.Attribute) and call.parent.name in naming.OF_A_PIPELINE


def _call_unknown(m: Machine, callee: Unknown, invocation: Invocation) -> Value:
    if callee.dotted.startswith(python.TAKE_ALL_ITEMS):
        invocation.positional = [
            sequences.of(m, each) if isinstance(each, Generator) else each
            for each in invocation.positional
        ]
    if frameworks.makes_a_metric(callee.dotted):
        return launchers.make_metric(m, invocation)
    if callee.origin == "caller" and isinstance(callee.default, Function):
        return m.call(callee.default, invocation)  # Callers hand in something like it.
    if callee.label == pytorch_tensors.APPLY and isinstance(callee.owner, Class):
        if applied := callbacks.apply_function(m, callee.owner, invocation):
            return applied
    if inherited := _through_a_base(m, callee, invocation):
        return inherited
    if units.are_at_hand(m) and callee.label in python.KEEP_A_UNIT:
        is_a_function = callee.dotted.startswith(python.SUM_UP_NUMBERS)
        times = next(iter(invocation.values), None) if is_a_function else callee.owner
        if times and (summary := scaling.of_an_array(m, times, callee.label)):
            return summary
    if isinstance(callee, Instance):
        method = objects.special_method(m, callee, "__call__")
        if method := method or objects.special_method(m, callee, pytorch_tensors.FORWARD):
            return models.call(m, callee, method, invocation)
    result = tensor_calls.function(m, callee.dotted, invocation) if callee.dotted else None
    is_numpys = callee.dotted.startswith(python.HOST_LIBRARIES)  # Its `stack` is no tensor's.
    if result is None and callee.owner is not None and callee.role is None and not is_numpys:
        result = methods.call(m, callee, invocation)
    if result is None and isinstance(known(callee), Tensor) and not _is_a_wait(callee):
        result = models.call(m, callee, None, invocation)
    return result or unresolved.call(m, callee, invocation)


def _through_a_base(m: Machine, callee: Unknown, call: Invocation) -> Value | None:
    """A class of the project may inherit from a library's that calls back."""
    owner = callee.owner
    instance = owner.instance if isinstance(owner, Super) else owner
    if not isinstance(instance, Instance):
        return None
    if callee.label == "__init__" and objects.derives_from(
        instance.of, pytorch_tensors.HOOKS_SAVED
    ):
        return perform(m, *registry.FUNCTIONS[pytorch_tensors.HOOKS_SAVED], call)
    if callee.label == python.STARTS_A_THREAD and objects.derives_from(instance.of, python.THREAD):
        if run := objects.special_method(m, instance, python.RUNS_A_THREAD):
            started = Invocation(call.site, [NONE, run])
            thread = perform(m, *registry.FUNCTIONS[python.THREAD], started)
            put_off = getattr(thread, "attributes", {}).get(python.STARTS_A_THREAD)
            return m.call(put_off, call) if put_off else NONE
    return None


def _is_a_wait(callee: Unknown) -> bool:
    """As JAX's `block_until_ready`."""
    return callee.owner is not None and naming.says_it_waits(callee.label)


def _is_inert(callee: Value, invocation: Invocation) -> bool:
    dotted = getattr(callee, "dotted", "")
    is_known = dotted in python.INERT or dotted.startswith(pytorch_tensors.INSIDE)
    acting = (Event, Function, Generator, Instance)
    return is_known and not any(isinstance(v, acting) for v in reach.within(invocation.values))


def _wait_where_the_callee_is_lost(m: Machine, callee: Value, spelled: op.Attribute) -> None:
    """A bound may have given up what is called on some paths. Its spelling still counts there."""
    name = spelled.name
    if naming.says_it_waits(name) or name.startswith(naming.ORDER) or name in naming.ENDS_ON_HOST:
        lost = m.path
        for when, option in m.options(callee):
            if type(option) is not Unknown or option.label:
                lost &= ~when
        if lost and name.startswith(naming.ORDER):
            m.timeline.doubt(lost)
        elif lost:
            m.timeline.assume_a_wait(lost)


def _configured(vocabulary: Vocabulary, spelled: op.Expression, callee: Value) -> Meaning | None:
    paths = ["." + op.dotted_name(spelled), "." + getattr(callee, "dotted", "")]
    for names, meaning in zip(vocabulary, _CONFIGURED, strict=True):
        if any(path.endswith("." + name) for path in paths for name in names):
            return meaning
    return None
