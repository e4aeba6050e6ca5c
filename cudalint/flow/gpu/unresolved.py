"""Calls that the analysis cannot or does not follow."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, TypeGuard, cast

from cudalint.core.signs import signs
from cudalint.flow.gpu import (
    devices,
    events,
    first_gpu,
    forks,
    graphs,
    handed,
    handles,
    host_reads,
    inputs,
    kernels,
    outputs,
    protocols,
    stakes,
    streams,
    tensors,
)
from cudalint.flow.gpu.operators import handle_sign
from cudalint.flow.gpu.state.values import HOST, SURE_KINDS, Device, Event, Stream, Tensor
from cudalint.flow.language import containers, objects, operators, predicates, special
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.values import (
    NONE,
    Class,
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
from cudalint.libraries.tables import jax
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.timeline import WorkKind
    from cudalint.flow.language.invocation import Invocation

_AFFECTED = frozenset((Event, Stream, Function))


def call(m: Machine, callee: Unknown, invocation: Invocation) -> Value:
    name, dotted = callee.label, callee.dotted
    if launched := kernels.launch_unknown(m, callee, invocation):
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
            m.timeline.doubt(m.path & predicates.where(m, values[0], _is_unknown))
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
    values, spelled = invocation.values, getattr(invocation.site.node, "callee", None)
    stores = _stores_of(m, callee.owner, callee.label)
    # A parameter that defaults to a library's function is handed something like it.
    name = callee.label or getattr(callee.default, "dotted", "").rpartition(".")[2]
    if callee.is_lost and isinstance(spelled, op.Attribute):
        name = spelled.name
        if isinstance(spelled.owner, op.Name):
            stores = _stores_of(m, m.evaluate(spelled.owner), name)
    is_a_pipeline = bool(naming.PIPELINE.search(f"{_owner_name(callee)}.{name}"))
    is_a_pipeline = is_a_pipeline or callee.dotted.startswith(frameworks.MAKE_MODELS_THAT_WAIT)
    result.is_a_result = True
    if callee.dotted.startswith(python.GIVE_PICTURES):
        m.handed.pictures.add(key_of(result))
    may_wait = callee.may_wait or is_a_pipeline or _may_build_what_waits(m, spelled)
    result.label, result.may_wait = name, may_wait
    # What is called by no name of its own is a model or a kernel, if it is handed GPU data.
    is_a_value = not name or bool(stores) or name == pytorch_tensors.FORWARD
    is_a_value = is_a_value or isinstance(callee, Instance) or _is_picked_or_built(callee)
    is_a_value = is_a_value and not _moves_data(values) and not host_reads.may_only_keep(m, values)
    is_a_value = is_a_value and not _is_optional(m, callee)
    is_named_so = naming.says_it_computes(name) or _is_a_method_of_a_model(callee)
    is_named_so = is_named_so or _is_a_layer(m, callee, invocation)
    is_named_so = is_named_so or _is_a_model_of_jax(m, name, values)
    is_a_kernel = _is_a_kernel(m, callee, invocation)
    computes = is_a_value or is_named_so or is_a_kernel or _is_benchmarked(m, callee, invocation)
    firsts = (known(each) for first in values[:1] for each in m.possible(first))
    is_a_routine = any(getattr(each, "kind", "") == "module" for each in firsts)
    computes = computes and not is_a_routine  # It is handed the model, and may do anything with it.
    is_a_model = is_a_value and not is_a_routine and handed.is_a_model(m, callee, spelled)
    has_an_input = computes and not inputs.may_be_staged(m, values)
    if has_an_input:
        inputs.notice_operands(m, values, invocation.site.node)
    for first in (invocation.positional or _spread(invocation))[:1] if has_an_input else ():
        is_for_its_effect = is_a_value and invocation.is_discarded
        if is_named_so or is_a_model or is_for_its_effect or inputs.looks_like_a_tensor(first):
            inputs.notice_use(m, first, invocation.site.node)
    if name == pytorch_tensors.LOADS_WEIGHTS:  # It reads them before it can wait.
        host_reads.notice_call(m, callee, invocation)
    if not stores:
        _by_its_name(m, callee, invocation)
    host_reads.notice_call(m, callee, invocation)
    if name not in naming.ADDS:
        handles.notice_leaving(m, invocation.site, values)
    elif name in naming.SENDS and values:
        protocols.notice_sent(m, invocation)
    computed = unseen_effects(m, invocation, result, "heavy" if computes else "guess")
    if is_a_kernel and invocation.is_discarded:
        protocols.notice_kernel(m, invocation)
    result.may_be_data = (is_named_so or is_a_model) and inputs.are_followed(m)
    is_bare = is_a_value and invocation.is_discarded and not values
    is_timed = (
        is_bare
        and is_a_model
        and (_is_repeated(invocation) or handed.is_all_that_is_timed(m, invocation.site))
    )
    if computed is result and is_a_model and (_takes_data(invocation) or is_timed):
        computed = handed.run_a_model(m, invocation.site)
    _place_a_model(m, invocation, result)
    is_bare = is_bare and len(m.timeline.records) != 1  # After a start, it is what is timed.
    if (is_bare and not is_timed) or (m.is_careful and any(map(m.sight.uses.may_wait, stores))):
        m.timeline.assume_a_wait(m.path, is_implicit=True)  # It may be a wait that was handed in.
        if callee.origin == "caller":
            m.timeline.note_unknown_work()  # Or else work, as its callers can tell.
    return computed


def _may_build_what_waits(m: Machine, callee: op.Node | None) -> bool:
    """It is a method of another package's registry, which the project's classes are put in."""
    owner = callee.owner if m.is_careful and isinstance(callee, op.Attribute) else None
    if not isinstance(owner, op.Name):
        return False
    uses, piece = m.sight.uses, cast("Unit", owner.origin.piece)
    tables = (e for e in uses.named(piece) if e.kind == "statement" and owner.name in e.binds)
    registered = (e for table in tables for e in m.sight.project.callers.registered(table))
    return any(each.kind == "class" and uses.may_wait(each) for each in registered)


def _is_optional(m: Machine, callee: Unknown) -> bool:
    """It is only called if it is given, as a filter or a callback is."""
    if callee.default is None or not is_none(callee.default):
        return False
    return not m.path.meets(predicates.compare(m, callee, "is", NONE))


def _is_picked_or_built(callee: Unknown) -> bool:
    """From a table or by a factory, whose key or name is all that its label says."""
    is_no_function = callee.is_a_result or "of" in callee.items
    return is_no_function and not naming.HELPS_A_MODEL.search(callee.label)


def _is_a_method_of_a_model(callee: Unknown) -> bool:
    """As in `self.vae.decode(latents)`."""
    owner = callee.owner
    if type(owner) is not Unknown or owner.owner is None:
        return False
    return callee.label in naming.HALVES_OF_A_MODEL and naming.says_it_computes(owner.label)


def _is_a_layer(m: Machine, callee: Unknown, invocation: Invocation) -> bool:
    """An object of another package's class, which a module keeps and calls in its `forward`."""
    function, spelled = m.frame.function, getattr(invocation.site.node, "callee", None)
    is_kept = isinstance(spelled, (op.Attribute, op.Subscript)) and callee.owner is None
    is_an_object = is_kept and callee.label[:1].isupper() and not callee.dotted
    return is_an_object and function is not None and function.name == pytorch_tensors.FORWARD


def _is_a_model_of_jax(m: Machine, method: str, values: list[Value]) -> bool:
    arrays = tensors.among(m, values) if method == jax.RUNS_A_MODEL else ()
    return any(each.memory.library is jax.LIBRARY for _, each in arrays)


def _spread(invocation: Invocation) -> list[Value]:
    return [invocation.keywords[star] for star in ("*", "**") if star in invocation.keywords]


def _is_benchmarked(m: Machine, callee: Unknown, invocation: Invocation) -> bool:
    """A timed loop that only repeats one imported function, with the same arguments, times it."""
    if not (m.clocks.readings and callee.dotted and naming.may_compute(callee.label)):
        return False
    is_on_the_host = callee.dotted.startswith(python.HOST_LIBRARIES)
    is_on_the_host = is_on_the_host or bool(naming.NOT_A_GPU_TIME.search(callee.label))
    return not is_on_the_host and _is_repeated(invocation)


def _is_repeated(invocation: Invocation) -> bool:
    """It is all that a loop does, and the same in each round."""
    node = invocation.site.node
    loop = op.statement_of(node).parent
    if not isinstance(loop, op.For) or [getattr(each, "value", 0) for each in loop.body] != [node]:
        return False
    return not op.names_in(node) & op.names_in(loop.target)


def _is_a_kernel(m: Machine, callee: Unknown, invocation: Invocation) -> bool:
    """Nobody opens a stream, or waits and starts a clock, to keep or to print their tensors."""
    is_for_its_effect = bool(callee.dotted and invocation.is_discarded)
    if is_for_its_effect and streams.side_stream(m):
        return True
    if naming.is_an_extensions_kernel(callee.dotted or f"{_owner_name(callee)}.{callee.label}"):
        return any(each.device is not HOST for _, each in tensors.among(m, invocation.values, 0))
    if streams.side_stream(m):
        is_to_fill = invocation.is_discarded and naming.may_compute(callee.label)
        is_to_fill = is_to_fill and bool(outputs.blank_among(m, invocation.values))
        return is_to_fill or has_operands(m, callee.label, invocation)
    is_timed = is_for_its_effect and handed.follows_a_wait_and_a_clock(m)
    is_timed = is_timed and not callee.dotted.startswith(python.HOST_LIBRARIES)
    return is_timed and has_operands(m, callee.label, invocation)


def has_operands(m: Machine, name: str, invocation: Invocation) -> bool:
    on_a_gpu = {e for _, e in tensors.among(m, invocation.positional, 0) if e.device is not HOST}
    verb = name.strip("_").partition("_")[0]  # What only handles its data says so first.
    is_a_reader = naming.READS_ON_HOST.search(name)
    return len(on_a_gpu) > 1 and naming.may_compute(verb) and not is_a_reader


def _owner_name(callee: Unknown) -> str:
    owner = callee.owner
    return owner.name if isinstance(owner, Class) else getattr(owner, "label", "")


def _moves_data(values: list[Value]) -> bool:
    labels = (getattr(each, "label", "") for each in values)
    return any(map(devices.named_by, values)) or pytorch_tensors.DEVICE in labels


def _takes_data(invocation: Invocation) -> bool:
    values = invocation.values
    is_data = bool(values) and type(values[0]) is Unknown and values[0].origin != "loop"
    return is_data or (invocation.is_open and not values)


def _place_a_model(m: Machine, invocation: Invocation, model: Unknown) -> None:
    """As Transformers' `from_pretrained` does."""
    given = invocation.keywords.get(frameworks.PLACES_A_MODEL)
    if given and not any(is_none(e) or devices.named_by(e) is HOST for e in m.possible(given)):
        is_named = devices.named_by(given) is not None
        device = devices.resolve(m, given) if is_named else handed.some_device()
        model.role = Tensor(device, "module", invocation.site)


def _stores_of(m: Machine, owner: Value | None, name: str) -> list[Unit]:
    """Where the class of its owner sets the attribute that is called."""
    of = owner.of.scope.piece if isinstance(owner, Instance) else None
    return m.sight.uses.names.members(of).get(name, []) if of else []


def _by_its_name(m: Machine, callee: Unknown, invocation: Invocation) -> None:
    name, owner = callee.label, callee.owner
    effects = naming.effects_of(name)
    if effects.waits or (name in naming.HOST_COPIES and not invocation.values):
        m.timeline.assume_a_wait(m.path)
    elif effects.joins_streams or name in naming.RUNS_TO_THE_HOST:
        m.timeline.doubt(m.path)
    for given in invocation.values if effects.sets_device and invocation.is_discarded else ():
        first_gpu.notice_choice(m, invocation.site, devices.as_device(m.narrow(given), on_gpu=True))
    if effects.sets_device or (invocation.is_discarded and _names_a_device(m, invocation)):
        devices.lose(m)
    if effects.ends_a_capture:
        graphs.end_any_capture(m)
    if name.startswith("assert"):
        for value in invocation.values:
            handle_sign(m, value)
    if isinstance(owner, (Instance, Super)):
        if name != "__init__" and not naming.says_it_computes(name):
            m.timeline.doubt(m.path)  # It has all of the object's data, handed or not.
        reach.share(owner.instance if isinstance(owner, Super) else owner)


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
    if (side := inputs.stream_with_no_wait(m)) and not _moves_data(invocation.values):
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
