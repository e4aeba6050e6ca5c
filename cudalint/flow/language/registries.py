"""Tables of classes and functions, which decorators anywhere in the project fill on import."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.language import imports, scopes
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.paths import merge
from cudalint.flow.state.values import Class, Function, Mapping, Unknown, Value, key_of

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


def _has_only_unknown_keys(table: Mapping) -> bool:
    """As a dict that a comprehension has made from another."""
    return all(type(key) is Unknown for key, _ in table.entries.values())


def any_entry(m: Interpreter, table: Mapping, key: Value) -> Value:
    """For a key that may match any of a table's own."""
    values = [value for _, value in table.entries.values()]
    is_code = values and all(isinstance(each, (Class, Function)) for each in values)
    if is_code and not table.is_open and not LIMITS.registered.is_passed(len(values)):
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
        for each in values
        if isinstance(each, (Class, Function))
    )
    entry = Unknown()
    entry.may_wait = table.may_wait or any(map(m.sight.uses.may_wait, filter(None, pieces)))
    return entry
