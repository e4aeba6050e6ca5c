"""Runs code from an entry point: a module's top, a function, or the methods of a class."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import devices, graphs, lifetimes
from cudalint.flow.gpu.state.values import HOST, Kernel, Tensor, unknown_placement
from cudalint.flow.language import calls, definitions, loops, objects, scopes
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.starts import class_order
from cudalint.flow.starts.outside import Outside
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import TRUE, Condition
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import (
    Class,
    Function,
    Generator,
    Instance,
    Partial,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.modules import Module
    from cudalint.syntax import operations as op
    from cudalint.syntax.outline import Piece

_TAKES_OPTIONS = re.compile(r"@[\w.]*\b(?:command|option)\b")


def run_module(m: Machine) -> None:
    scope, references = m.globals, m.module.references
    scope.progress = 0
    scope.variables["__name__"] = Unknown("__name__")
    for piece in m.module.program.pieces:
        scope.progress = piece.end
        if piece.kind != "statement" or references.is_import(piece):
            scope.settled -= references.bound_by(piece)
        elif m.path:
            scopes.run_piece(m, scope, piece)


def run_function(m: Machine, piece: Piece) -> None:
    _set_the_scene(m)
    outside = Outside(
        m, "option" if _TAKES_OPTIONS.search(m.module.references.code(piece)) else "caller"
    )
    with m.declaring(m.globals):
        function = definitions.outlined(m, piece)
    _call(m, outside, function, piece, [])
    if piece not in m.trail.entered_pieces and not isinstance(function, Kernel):
        _call(m, outside, definitions.plain_function(m.globals, piece), piece, [])


def run_plain_function(m: Machine, piece: Piece) -> None:
    """With no decorators, and for a method with nothing known of its object."""
    _call(m, Outside(m), Function(piece.name, m.globals, piece), piece, [])


def run_methods(m: Machine, targets: list[Piece], *, callers_wait: bool) -> None:
    """Make an object, record with it, wait with it, and only then read from it."""
    _set_the_scene(m)
    assert targets[0].owner is not None
    outside = Outside(m)
    with m.declaring(m.globals):
        of = definitions.outlined(m, targets[0].owner)
    assert isinstance(of, Class)
    instance = objects.instantiate(m, of, outside.call(m.module, targets[0]))
    instance.origin = "caller"
    objects.forget_changeable(instance)
    prepared = class_order.preparations(of, targets)
    for phase, piece in prepared:
        _take_turn(m, outside, instance, piece)
        if phase < class_order.STARTS:
            objects.forget_changeable(instance)
        if phase >= class_order.WAITS or (callers_wait and phase >= class_order.RECORDS):
            m.timeline.wait(None, TRUE)
    called = {piece for _, piece in prepared} | {p for p in targets if p.name == "__init__"}
    left = TRUE
    for piece in (each for each in targets if each not in called):
        # Readers do not follow one another, so each runs on paths of its own.
        chosen = m.atoms.fresh()
        _take_turn(m, outside, instance, piece, left & chosen)
        left &= ~chosen
    for piece in class_order.consumers(of, targets, _in_flight(m, instance)):
        _take_turn(m, outside, instance, piece, m.atoms.fresh())


def _in_flight(m: Machine, instance: Instance) -> set[str]:
    """The attributes that hold what a copy or a side stream may still be writing."""

    def is_in_flight(value: Value) -> bool:
        return isinstance(value, Tensor) and any(
            access.is_write
            and (value.device is HOST or access.stream.kind == "new")
            and access.when.meets(~m.timeline.may_be_finished(access.stream, access.tick))
            for access in value.memory.accesses
        )

    attributes = instance.attributes.items()
    return {name for name, value in attributes if any(map(is_in_flight, reach.within([value])))}


def run_leftover_closures(m: Machine) -> None:
    """Those that were made but never called in sight."""
    m.has_unseen_callers = m.trail.has_gaps = True
    outside, m.error_guards = Outside(m), []
    tried: set[op.Node] = set()
    while True:
        function = next(
            (f for n, f in m.trail.closures.items() if n not in m.trail.entered and n not in tried),
            None,
        )
        if function is None or function.node is None or LIMITS.closures.is_passed(len(tried) + 1):
            return
        tried.add(function.node)
        m.path, m.turn = function.scope.born, m.turn + 1
        m.placement = unknown_placement(ambient=True)
        m.timeline.wait(None, TRUE)
        site = Site(function.node, function.scope.module, None)
        _consume(
            m,
            calls.follow(
                m, function, Invocation(site, is_open=True, from_outside=outside.argument)
            ),
        )


def _set_the_scene(m: Machine) -> None:
    module = m.module
    if m.has_unseen_callers and module.switches_devices:
        m.placement = unknown_placement(ambient=True)
    elif module.sets_a_device_on_import:
        devices.lose(m)


def _take_turn(
    m: Machine, outside: Outside, instance: Instance, piece: Piece, path: Condition = TRUE
) -> None:
    m.turn, m.path = m.turn + 1, path
    graphs.end_any_capture(m)
    method = objects.class_attribute(m, instance.of, piece.name)
    marks = method.marks if isinstance(method, Function) else frozenset[str]()
    receiver: list[Value] = (
        [] if "static" in marks else [instance.of if "class" in marks else instance]
    )
    if method is not None:
        owners = (each.scope for each in objects.lineage(instance.of))
        _call(
            m,
            outside,
            method,
            piece,
            receiver,
            next(s.module for s in owners if s.piece is piece.owner),
        )
    if piece not in m.trail.entered_pieces and piece.owner is instance.of.scope.piece:
        m.path = path
        _call(m, outside, definitions.plain_function(instance.of.scope, piece), piece, receiver)


def _call(
    m: Machine,
    outside: Outside,
    function: Value,
    piece: Piece,
    receiver: list[Value],
    module: Module | None = None,
) -> None:
    call = outside.call(module or m.module, piece)
    result = m.call(Partial(function, receiver), call)
    _consume(m, result)
    if m.lifetimes.loans and m.path:
        lifetimes.settle(m, call.site, result, *receiver, *outside.arguments.values())


def _consume(m: Machine, result: Value) -> None:
    for option in m.split(result):
        if isinstance(option, Generator):
            loops.iterate(m, option, lambda _: None)
