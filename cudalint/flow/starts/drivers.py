"""Runs code from an entry point: a module's top, a function, or the methods of a class."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.gpu import callbacks, devices, graphs
from cudalint.flow.gpu.races import inputs, lifetimes, memory, protocols
from cudalint.flow.gpu.state.values import HOST, Kernel, Tensor, unknown_placement
from cudalint.flow.gpu.unseen import handed
from cudalint.flow.language import calls, definitions, loops, objects, scopes
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.starts import class_order
from cudalint.flow.starts.outside import Outside, fixtures_of
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import TRUE, Condition
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import (
    NONE,
    Function,
    Generator,
    Instance,
    Partial,
    Unknown,
    Value,
    known,
)
from cudalint.libraries import frameworks, naming
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.modules import Module
    from cudalint.index.units import Unit


class Start(NamedTuple):
    targets: tuple[Unit, ...]
    """A module, a function, or methods of one class."""
    goal: int
    way: frozenset[Unit] = frozenset()
    suspects: frozenset[op.Node] = frozenset()
    may_put_off: bool = False
    """Whether a method that finds the run's budget used up is left for a run of its own."""
    is_careful: bool = False
    has_callers: bool = False
    callers_wait: bool = False
    callers_switch: bool = False
    """Whether they may have made any device current."""
    callers_enter: bool = False
    """Likewise, any stream."""
    callers_place: bool = False
    """Likewise, whether they choose where new tensors go."""
    callers_order: bool = False
    """Whether they spell out a wait, by the host or by a stream."""


def run(m: Machine, start: Start) -> None:
    m.goal, m.way, m.has_unseen_callers = start.goal, start.way, start.has_callers
    m.is_careful, m.patience = start.is_careful, 2 if start.is_careful else 1
    m.suspects = start.suspects
    m.root = first = start.targets[0]
    m.inputs.callers_order = m.inputs.may_be_awaited = start.callers_order
    if first.kind == "module":
        inputs.begin(m)
        _run_module(m)
        return
    if start.callers_switch or start.callers_enter:
        m.placement = unknown_placement(ambient=start.callers_enter)
    elif m.is_careful and _may_have_set_the_device(m, start):
        devices.lose(m)
    _lose_the_default_device(m, start)
    if first.owner:
        _run_methods(m, first.owner, start)
    else:
        _run_function(m, first)


def _lose_the_default_device(m: Machine, start: Start) -> None:
    if start.callers_place:
        devices.change(m, lambda here: replace(here, default_device=handed.some_device()))


def _may_have_set_the_device(m: Machine, start: Start) -> bool:
    """Its module on import, another method of its class, or a fixture."""
    first, uses = start.targets[0], m.sight.uses
    members = uses.names.members(first.owner).values() if first.owner else ()
    others = (
        e for units in members for e in units if e not in start.targets and e.name != "__init__"
    )
    is_set = any(each.kind == "def" and each.shows("set_device") for each in others)
    is_set = is_set or any(uses.may(each, "set_device") for each in fixtures_of(m, first))
    return is_set or m.sight.sets_a_device_on_import(first.file)


def _run_module(m: Machine) -> None:
    scope = m.globals
    scope.progress = 0
    scope.variables["__name__"] = Unknown("__name__")
    for piece in m.module.index.pieces:
        scope.progress = piece.last
        if piece.shows("import") or (
            piece.kind != "statement" and not definitions.acts_where_it_stands(m, piece)
        ):
            scope.settled.difference_update(piece.binds)
            continue
        before = m.path
        scopes.run_piece(m, scope, piece)
        if not m.path:
            m.path = before  # Nobody writes more after an end that every run comes to.
            m.gpu.lose_track()


def _run_function(m: Machine, piece: Unit) -> None:
    outside = Outside(m, "option" if piece.head and piece.head.shows("options") else "caller")
    with m.declaring(m.globals):
        function = definitions.outlined(m, piece)
    _call(m, outside, function, piece, [])
    if piece not in m.trail.entered_pieces and not isinstance(function, Kernel):
        _call(m, outside, definitions.plain_function(m.globals, piece), piece, [])


def _run_methods(m: Machine, owner: Unit, start: Start) -> None:
    """Make an object, record with it, wait with it, and only then read from it."""
    targets, callers_wait = list(start.targets), start.callers_wait
    callers_wait = callers_wait or (m.is_careful and _is_read_by_strangers(m, owner, targets))
    outside, node = Outside(m), m.module.program.lower(owner)[0]
    assert isinstance(node, op.ClassDef)
    with m.declaring(m.globals):
        of = definitions.make_class(m, node, owner)
    m.root = next(iter(m.sight.uses.names.members(owner).get("__init__", ())), m.root)
    with m.entering(outside.call(m.module, targets[0])) as call:
        instance = objects.instantiate(m, of, call)
    instance.origin = "caller"
    objects.forget_changeable(instance)
    _lose_the_default_device(m, start)
    prepared = class_order.preparations(m.sight.uses, owner, targets, m.goal)
    if m.way:  # It is only here as a caller, and its own order of calls is not in question.
        prepared = [each for each in prepared if each[0] < class_order.STARTS]
    for phase, piece in prepared:
        _take_turn(m, outside, instance, piece)
        if phase < class_order.STARTS:
            objects.forget_changeable(instance)
        if phase >= class_order.WAITS or (callers_wait and phase >= class_order.RECORDS):
            m.timeline.assume_a_wait(TRUE)
    called = {piece for _, piece in prepared} | {p for p in targets if p.name == "__init__"}
    left, would_have_room = TRUE, start.may_put_off and m.atoms.has_room
    for piece in (each for each in targets if each not in called):
        if would_have_room and not m.atoms.has_reserves:
            break
        # Readers do not follow one another, so each runs on paths of its own.
        chosen = m.atoms.fresh()
        _take_turn(m, outside, instance, piece, left & chosen)
        left &= ~chosen
    if not callers_wait:
        _run_consumers(m, outside, instance, targets)
        if not m.has_unseen_callers and callbacks.run_idle_hooks(m):
            _run_consumers(m, outside, instance, targets)
    for piece in [] if m.has_unseen_callers else targets:
        is_open = piece.shows("async_collective") or m.sight.project.near(piece) & signs(
            "open_copy"
        )
        is_open = is_open and piece in m.trail.entered_pieces
        is_left_over = _reads_the_last_round(m, piece) or _leaves_a_buffer_at_risk(m, piece)
        if is_left_over or (is_open and _is_only_for_strangers(m, piece)):
            _take_turn(m, outside, instance, piece)  # They may well call it twice in a row.


def _leaves_a_buffer_at_risk(m: Machine, method: Unit) -> bool:
    """After a replay, it has rebound the graph's input or kept its output."""
    sites = [each.site for each in m.replays.rebound] + [site for site, _, _ in m.replays.kept]
    return method.shows("replay") and any(piece_of(each.node) is method for each in sites)


def _reads_the_last_round(m: Machine, hook: Unit) -> bool:
    """A framework calls it before each batch, so that what it times is the batch before."""
    is_first = hook.name in frameworks.ROUND_THEIR_WORK.values()
    return is_first and bool(m.sight.project.near(hook) & signs("read_interval"))


def _run_consumers(m: Machine, outside: Outside, instance: Instance, targets: list[Unit]) -> None:
    for piece in class_order.consumers(instance.of, targets, _in_flight(m, instance)):
        _take_turn(m, outside, instance, piece, m.atoms.fresh())


def _is_read_by_strangers(m: Machine, owner: Unit, targets: list[Unit]) -> bool:
    """Its objects are made in the project, and read where their class cannot be told."""
    callers = m.sight.project.callers
    readers = (each for each in targets if each.shows("read_interval") and not callers.of(each))
    is_read = any(map(callers.is_named_elsewhere, readers))
    return is_read and bool(callers.users(owner) or callers.is_named_elsewhere(owner))


def _is_only_for_strangers(m: Machine, method: Unit) -> bool:
    """Whether it is public, and no other file of the project knows of its class."""
    is_known = m.sight.project.callers.is_used_elsewhere(method.owner or method)
    return not method.name.startswith("_") and not is_known


def _in_flight(m: Machine, instance: Instance) -> set[str]:
    """The attributes that hold what a copy or a side stream may still be writing."""

    def is_in_flight(value: Value) -> bool:
        if not isinstance(value, Tensor) or (value.kind == "module" and value.device is HOST):
            return False  # Such a module is parked, until it is moved back.
        return any(
            access.is_write
            and (value.device is HOST or access.stream.kind == "new")
            and access.when.meets(~m.timeline.may_be_finished(access.stream, access.tick))
            for access in value.memory.accesses
        )

    held = {name: protocols.with_its_items(value) for name, value in instance.attributes.items()}
    return {name for name in held if any(map(is_in_flight, reach.within(held[name])))}


def run_leftover_closures(m: Machine) -> None:
    """Those that were made but never called in sight."""
    m.has_unseen_callers = m.trail.has_gaps = m.inputs.may_be_awaited = True
    outside, m.error_guards = Outside(m), []
    tried: set[op.Node] = set()
    while True:
        callbacks.run_idle_hooks(m)
        function = next(
            (f for n, f in m.trail.closures.items() if n not in m.trail.entered and n not in tried),
            None,
        )
        if function is None or function.node is None or LIMITS.closures.is_passed(len(tried) + 1):
            return
        tried.add(function.node)
        m.path, m.turn = function.scope.born, m.turn + 1
        m.placement = unknown_placement(ambient=True)
        m.timeline.assume_a_wait(TRUE)
        inputs.begin(m)
        site = Site(function.node, function.scope.module, None)
        call = Invocation(site, is_open=True, from_outside=outside.argument)
        result = calls.follow(m, function, call)
        _consume(m, result)
        protocols.leave(m, result)


def _take_turn(
    m: Machine, outside: Outside, instance: Instance, piece: Unit, path: Condition = TRUE
) -> None:
    m.turn, m.path, m.root = m.turn + 1, path, piece
    m.effort_before += m.effort
    m.handed.began = m.timeline.tick
    _run_what_comes_before(m, outside, instance, piece)
    graphs.end_any_capture(m)
    method = objects.class_attribute(m, instance.of, piece.name)
    marks = method.marks if isinstance(method, Function) else frozenset[str]()
    receiver: list[Value] = (
        [] if "static" in marks else [instance.of if "class" in marks else instance]
    )
    module = m.sight.module(piece.file)
    if method is not None and module:
        _call(m, outside, method, piece, receiver, module)
    if piece not in m.trail.entered_pieces and piece.owner is instance.of.scope.piece:
        m.path = path
        _call(m, outside, definitions.plain_function(instance.of.scope, piece), piece, receiver)


def _run_what_comes_before(m: Machine, outside: Outside, instance: Instance, piece: Unit) -> None:
    """A framework calls two of a callback's methods round some work, as `with` does a timer's.

    A loop calls `__iter__` first.
    """
    name, owner = frameworks.ROUND_THEIR_WORK.get(piece.name, ""), instance.of.scope.piece
    name = "__iter__" if piece.name == "__next__" else name
    is_a_timer = class_order.ends_a_timer(piece)
    name = naming.ENDS_OF_A_TIMER[piece.name] if is_a_timer else name
    earlier = m.sight.uses.names.members(owner).get(name, []) if name and owner else []
    earlier = [each for each in earlier if not is_a_timer or each.shows(handed.TIMES_A_GPU)]
    method = objects.class_attribute(m, instance.of, name) if earlier else None
    if method and earlier[0].kind == "def" and earlier[0].file is piece.file:
        _call(m, outside, method, earlier[0], [instance])
        site = outside.call(m.module, earlier[0]).site
        if is_a_timer:
            handed.run_the_body(m, earlier[0], site)
        elif piece.name in frameworks.ROUND_THEIR_WORK:
            handed.run_a_model(m, site)


def _call(
    m: Machine,
    outside: Outside,
    function: Value,
    piece: Unit,
    receiver: list[Value],
    module: Module | None = None,
) -> None:
    call = outside.call(module or m.module, piece)
    m.handed.arguments.clear()
    m.handed.receiver = receiver[0] if receiver else NONE
    m.inputs.accesses.clear()
    inputs.begin(m)
    with m.entering(call):
        result = m.call(Partial(function, receiver), call)
        _consume(m, result, partial(handed.run_the_body, m, piece, call.site))
    protocols.leave(m, result)
    files = (piece.file, *protocols.files_at_hand(m))
    if not (m.has_unseen_callers or any(each.signs & signs(protocols.ORDERS) for each in files)):
        memory.conclude(m)  # No other method has a wait to offer.
    if m.lifetimes.loans and m.path:
        holders = (each for each in outside.arguments.values() if not known(each).is_data)
        lifetimes.settle(m, call.site, result, *receiver, *holders)


def _consume(m: Machine, result: Value, body: Callable[[], None] = lambda: None) -> None:
    for option in m.split(result):
        if isinstance(option, Generator):
            is_a_block = option.function is not None and "context" in option.function.marks
            loops.iterate(m, option, (lambda _: body()) if is_a_block else lambda _: None)
