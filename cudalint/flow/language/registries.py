"""What code elsewhere has set up: tables that decorators fill, and a module's shared objects."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.language import containers, imports, scopes
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.paths import merge
from cudalint.flow.state.values import (
    UNBOUND,
    Class,
    Function,
    Mapping,
    Unknown,
    Value,
    key_of,
)
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.index.units import Unit


def declaring_statement(m: Interpreter) -> Unit | None:
    frame = m.frame
    while frame.caller:
        frame = frame.caller
    return frame.piece if frame.scope.kind == "module" else None


def fill(m: Interpreter, table: Mapping) -> None:
    statement, table.declared_by = table.declared_by, None
    fillers = m.sight.project.callers.registered(statement) if statement else []
    if LIMITS.registered.is_passed(len(fillers)):
        table.may_wait = any(map(m.sight.uses.may_wait, fillers))
        return
    for piece in fillers:
        if module := m.sight.module(piece.file):
            scope = imports.scope_of(m, module)
            with m.declaring(scope):
                if piece not in scope.ran and piece.first <= scope.progress:
                    scopes.run_piece(m, scope, piece)
    table.is_open &= not (fillers and table.entries)


def shared_object(m: Interpreter, scope: scopes.Scope, name: str) -> Value | None:
    """A variable of a module, if all that its functions put there is an object of one class."""
    setters = scope.module.index.setters(name)
    classes = {of for each in setters for of in m.sight.uses.classes(each.globals[name])}
    if len(classes) != 1:
        return None
    nodes = (n for each in setters for top in scope.module.program.lower(each) for n in top.walk())
    assigned = [
        each.value
        for each in nodes
        if isinstance(each, op.Assign) and name in map(op.dotted_name, each.targets)
        if not isinstance(each.value, op.Constant)
    ]
    made = assigned[0] if len(assigned) == 1 else None
    if not (isinstance(made, op.Call) and op.dotted_name(made.callee)):
        return None
    with m.declaring(scope):
        of = m.evaluate(made.callee)
        return m.call(of, Invocation(m.site(made), is_open=True)) if isinstance(of, Class) else None


def _has_only_unknown_keys(table: Mapping) -> bool:
    """As a dict that a comprehension has made from another."""
    return all(type(key) is Unknown for key, _ in table.entries.values())


def any_entry(m: Interpreter, table: Mapping, key: Value) -> Value:
    """For a key that may match any of a table's own."""
    values = [value for _, value in table.entries.values()]
    if any(each.is_like_its_neighbours() for each in reach.within(values[-1:])):
        return m.narrow(m.without(values[-1], lambda each: each is UNBOUND))
    cells = (containers.contents(m, each) for each in values)
    code = [[each for each in row if isinstance(each, (Class, Function))] for row in cells]
    if code and all(code) and not table.is_open and not LIMITS.registered.is_passed(len(values)):
        options, left = [], TRUE
        for value in values[:-1]:
            chosen = m.symbols.fact("picks", key_of(key), value)
            options.append((left & chosen, value))
            left &= ~chosen
        return merge([*options, (left, values[-1])])
    is_data = all(option.is_data for each in values for option in m.possible(each))
    if values and is_data and _has_only_unknown_keys(table):
        return m.narrow(values[0])
    pieces = (
        each.piece if isinstance(each, Function) else each.scope.piece
        for row in code
        for each in row
    )
    entry = Unknown()
    entry.may_wait = table.may_wait or any(map(m.sight.uses.may_wait, filter(None, pieces)))
    return entry
