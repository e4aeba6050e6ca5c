"""Calls that the analysis cannot or does not follow."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, TypeGuard

from cudalint.core.signs import signs
from cudalint.flow.gpu import devices, engines, events, graphs, kernels
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.jobs import first_gpu
from cudalint.flow.gpu.operators import handle_sign
from cudalint.flow.gpu.races import forks, handles, host_reads, inputs, overwrites, protocols
from cudalint.flow.gpu.state.values import HOST, SURE_KINDS, Device, Event, Stream, Tensor
from cudalint.flow.gpu.unseen import handed, stakes, strangers
from cudalint.flow.language import containers, objects, operators, predicates, special
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.values import (
    NONE,
    Function,
    Instance,
    Mapping,
    Partial,
    Sequence,
    Super,
    Unknown,
    Value,
    is_none,
    key_of,
    known,
)
from cudalint.index import meanings
from cudalint.index.units import Unit
from cudalint.libraries import frameworks, naming, packages, python, pytorch_tensors
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.timeline import WorkKind
    from cudalint.flow.language.invocation import Invocation

_AFFECTED = frozenset((Event, Stream, Function))


def call(m: Machine, callee: Unknown, invocation: Invocation) -> Value:
    name, dotted = callee.label, callee.dotted
    if launched := engines.call(m, callee, invocation) or kernels.launch_unknown(
        m, callee, invocation
    ):
        return launched
    values = invocation.values
    if name == pytorch_tensors.RECORD_STREAM and callee.owner and len(values) == 1:
        if type(callee.owner) is Unknown:
            callee.owner.may_be_data = True
            m.handed.arguments.discard(callee.owner)  # Its memory is in safe hands.
        return NONE  # It is handed a stream, and yet waits for nothing.
    if dotted in python.COPIES and values and _is_a_model_in_sight(values[0]):
        return objects.copy_of(values[0])
    result = operators.derived(m, "call", [callee, *values])
    result.origin = ""
    result.may_wait = dotted in python.COPIES and any(getattr(e, "may_wait", 0) for e in values)
    if naming.WAIT in [value.label for value in values if isinstance(value, Unknown)]:
        m.timeline.assume_a_wait(m.path)  # Whatever is handed a wait is likely to call it.
    if name in naming.LOGGING or dotted.startswith(python.TAKES_NUMBERS):
        m.gpu.notice_shown(invocation.positional, invocation.site.node)
        kinds = () if name == naming.SILENT_LOGGING else SURE_KINDS
        for value in (part for each in values for part in containers.contents(m, each)):
            tensors.read_on_host(m, value, invocation.site.node, if_any=kinds)
            special.call(m, value, "__str__ __repr__" * bool(kinds), invocation.site.node)
        if dotted in python.CHECKS_A_LOSS and values:
            m.branch(predicates.where(m, values[0], _is_unknown), partial(tensors.may_block, m))
    elif packages.is_standard(dotted) or dotted.startswith(pytorch_tensors.INSIDE):
        result.timed_at = None
        for value in invocation.values:
            reach.share(value)
        if dotted.startswith(pytorch_tensors.INSIDE) and naming.says_it_waits(name):
            m.timeline.assume_a_wait(m.path)
        elif not dotted.startswith(pytorch_tensors.INSIDE):
            m.timeline.note_host_call(invocation.site.node, m.path)
            host_reads.notice_call(m, callee, invocation)
        if m.timeline.work and any(
            isinstance(each, Tensor) for each in reach.within(invocation.values)
        ):
            m.timeline.doubt(m.path)
            m.lifetimes.escaped += invocation.values if m.lifetimes.are_checked else []
    elif naming.may_compute(name):
        run = partial(_call_a_stranger, m, callee, result=result)
        return kernels.on_its_raw_stream(m, invocation, run)
    else:
        return _call_a_stranger(m, callee, invocation, result)
    return result


def _is_a_model_in_sight(value: Value) -> TypeGuard[Instance]:
    return isinstance(value, Instance) and objects.derives_from(value.of, pytorch_tensors.LAYERS)


def _is_unknown(value: Value) -> Condition:
    return TRUE if type(known(value)) is Unknown else FALSE


def _call_a_stranger(m: Machine, callee: Unknown, invocation: Invocation, result: Unknown) -> Value:
    """It belongs to another package, or was handed in."""
    values, guess = invocation.values, strangers.guess(m, callee, invocation)
    result.label, result.may_wait, result.is_a_result = guess.name, guess.may_wait, True
    if callee.dotted.startswith(python.GIVE_PICTURES):
        m.handed.pictures.add(key_of(result))
    has_an_input = guess.computes and not inputs.may_be_staged(m, values)
    if has_an_input:
        inputs.notice_operands(m, values, invocation.site.node)
    for first in (invocation.positional or _spread(invocation))[:1] if has_an_input else ():
        is_for_its_effect = guess.is_a_value and invocation.is_discarded
        computes_on_it = guess.is_named_so or guess.is_a_model or is_for_its_effect
        if computes_on_it or inputs.looks_like_a_tensor(first):
            inputs.notice_use(m, first, invocation.site.node)
        if guess.is_named_so or guess.is_a_model:
            overwrites.notice_input(m, first, invocation.site.node)
    if not guess.computes and guess.name not in naming.ADDS:
        overwrites.notice_stranger(m, values)
    if guess.name == pytorch_tensors.LOADS_WEIGHTS:  # It reads them before it can wait.
        host_reads.notice_call(m, callee, invocation)
    if not guess.stores:
        _by_its_name(m, callee, invocation)
    host_reads.notice_call(m, callee, invocation)
    if guess.name not in naming.ADDS:
        handles.notice_leaving(m, invocation.site, values)
    elif guess.name in naming.SENDS and values:
        protocols.notice_sent(m, invocation)
    computed = unseen_effects(m, invocation, result, "heavy" if guess.computes else "guess")
    if guess.is_a_kernel and invocation.is_discarded:
        protocols.notice_kernel(m, invocation)
    result.may_be_data = (guess.is_named_so or guess.is_a_model) and inputs.are_followed(m)
    is_bare = guess.is_a_value and invocation.is_discarded and not values
    is_timed = (
        is_bare
        and guess.is_a_model
        and (strangers.is_repeated(invocation) or handed.is_all_that_is_timed(m, invocation.site))
    )
    if computed is result and guess.is_a_model and (strangers.takes_data(invocation) or is_timed):
        computed = handed.run_a_model(m, invocation.site)
    _place_a_model(m, invocation, result)
    is_bare = is_bare and len(m.timeline.records) != 1  # After a start, it is what is timed.
    is_set_to_wait = m.is_careful and any(map(m.sight.uses.may_wait, guess.stores))
    if (is_bare and not is_timed) or is_set_to_wait:
        m.timeline.assume_a_wait(m.path, is_implicit=True)  # It may be a wait that was handed in.
        if callee.origin == "caller":
            m.timeline.note_unknown_work()  # Or else work, as its callers can tell.
    return computed


def _spread(invocation: Invocation) -> list[Value]:
    return [invocation.keywords[star] for star in ("*", "**") if star in invocation.keywords]


def _place_a_model(m: Machine, invocation: Invocation, model: Unknown) -> None:
    """As Transformers' `from_pretrained` does."""
    given = invocation.keywords.get(frameworks.PLACES_A_MODEL)
    if given and not any(is_none(e) or devices.named_by(e) is HOST for e in m.possible(given)):
        is_named = devices.named_by(given) is not None
        device = devices.resolve(m, given) if is_named else handed.some_device()
        model.role = Tensor(device, "module", invocation.site)


def _by_its_name(m: Machine, callee: Unknown, invocation: Invocation) -> None:
    name, owner = callee.label, callee.owner
    effects = naming.effects_of(name)
    if effects.waits or (name in naming.HOST_COPIES and not invocation.values):
        m.timeline.assume_a_wait(m.path)
    elif effects.joins_streams or name in naming.RUNS_TO_THE_HOST:
        m.timeline.doubt(m.path)
    if not _leaves_the_device(callee):
        _notice_set_up(m, invocation, is_named_so=effects.sets_device)
    if effects.ends_a_capture:
        graphs.end_any_capture(m)
    if name.startswith("assert"):
        for value in invocation.values:
            handle_sign(m, value)
    if isinstance(owner, (Instance, Super)):
        if name != "__init__" and not naming.says_it_computes(name):
            m.timeline.doubt(m.path)  # It has all of the object's data, handed or not.
        reach.share(owner.instance if isinstance(owner, Super) else owner)


def _leaves_the_device(callee: Unknown) -> bool:
    """It is a function of a package that has no say in it, or is inherited from such a class."""
    if isinstance(callee.owner, Super):
        return objects.derives_from(callee.owner.after, frameworks.NEVER_SET_THE_DEVICE)
    return callee.dotted.startswith(frameworks.NEVER_SET_THE_DEVICE)


def _notice_set_up(m: Machine, invocation: Invocation, *, is_named_so: bool) -> None:
    for given in invocation.values if is_named_so and invocation.is_discarded else ():
        first_gpu.notice_choice(m, invocation.site, devices.as_device(m.narrow(given), on_gpu=True))
    if is_named_so or (invocation.is_discarded and _names_a_device(m, invocation)):
        devices.lose(m)


def _names_a_device(m: Machine, invocation: Invocation) -> bool:
    return any(
        isinstance(value, Device) or (isinstance(value, Unknown) and value.origin == "rank")
        for each in invocation.values
        for value in m.possible(each)
    )


def unseen_effects(
    m: Machine, invocation: Invocation, result: Unknown, work: WorkKind, *, is_read: bool = False
) -> Value:
    """With `is_read`, the function's summary is known, and is allowed for."""
    stakes.notice_stranger(m, invocation.site)
    computes = work != "guess"
    if (side := inputs.stream_with_no_wait(m)) and not strangers.moves_data(invocation.values):
        forks.notice_unseen_work(m, invocation, side, computes=computes and not is_read)
    for value in reach.within(invocation.values) if m.is_careful or not is_read else ():
        if type(value) is Tensor and is_read:
            value.escape()
        if type(value) not in _AFFECTED:
            continue
        if isinstance(value, Event) and not is_read:
            value.is_shared = True
            events.wait_for(m, value)
        elif isinstance(value, Stream) and not is_read:
            m.timeline.wait(m.timeline.end_of(value), m.path)
        elif isinstance(value, Function):
            reach.share(value)
            may_run = m.is_careful and not invocation.is_decorating
            if may_run and _may_wait(m, value):
                m.timeline.assume_a_wait(m.path)
            elif may_run and _may_order(value):
                m.timeline.doubt(m.path)
    for value in map(known, invocation.values):
        if isinstance(value, Mapping) or (isinstance(value, Sequence) and not value.items):
            value.is_open = True
    result.timed_at = result.timed_at or tensors.maybe_tensor(m).timed_at
    if m.lifetimes.are_checked and (is_read or not computes):
        m.lifetimes.escaped += invocation.values
    queued = len(m.timeline.work)
    computed = tensors.presume_work(m, invocation, result, work, touches=not is_read)
    if len(m.timeline.work) == queued:
        m.timeline.note_unknown_work()
    if computes and computed is result:
        inputs.notice_result(m, key_of(result), invocation.site.node)
    if not computes or len(m.timeline.work) == queued:
        m.timeline.note_host_call(invocation.site.node, m.path)
    return computed


def _may_order(function: Function) -> bool:
    parts = function.node.walk() if function.node else ()
    names = {each.name for each in parts if isinstance(each, op.Attribute)}
    return not names.isdisjoint((*naming.MAKE_A_STREAM_WAIT, naming.ORDER))


def may_wait(m: Machine, callable_: Value) -> bool:
    function = callable_.function if isinstance(callable_, Partial) else callable_
    if isinstance(function, Instance) and function.of.scope.piece:
        return m.sight.uses.may_wait(function.of.scope.piece)
    return isinstance(function, Function) and _may_wait(m, function)


def _may_wait(m: Machine, function: Function) -> bool:
    """A closure has no summary of its own, so it takes its part of its holder's."""
    holder = function.node.origin.piece if function.node else function.piece
    assert isinstance(holder, Unit)
    uses = m.sight.uses
    if function.piece or not function.node or not uses.may_wait(holder):
        return uses.may_wait(holder)
    called = [each.callee for each in function.node.walk() if isinstance(each, op.Call)]
    waiting = {each.name for each in uses.used(holder) if uses.may_wait(each)}
    return any(
        not isinstance(each, op.Attribute)
        or each.name in waiting
        or signs(meanings.of_method(each.name, is_called=True)) & signs("blocks")
        for each in called
    )
