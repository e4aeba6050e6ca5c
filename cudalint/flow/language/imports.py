"""Gives an import the value that another file of the project defines for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.language import scopes
from cudalint.flow.state.values import UNBOUND, Choice, Class, Unknown, Value, any_of
from cudalint.libraries import registry

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.flow.state.modules import Module


def resolved(m: Interpreter, value: Value) -> Value:
    """The value itself, unless it is an import that leads to a definition in sight."""
    if type(value) is not Unknown or value.importer is None:
        return value
    if value not in m.definitions:
        m.definitions[value] = value  # Imports may go round in a circle.
        if not _is_configured(m, value.dotted) and not registry.meaning_of(value.dotted):
            m.definitions[value] = _definition(m, value.importer, value.dotted) or value
    return m.definitions[value]


def from_a_star(m: Interpreter, scope: scopes.Scope, name: str) -> Value | None:
    for module in reversed(scope.starred):
        candidate = scopes.imported(m, module + name, scope.module)
        if (found := resolved(m, candidate)) is not candidate:
            return found
    return None


def scope_of(m: Interpreter, module: Module) -> scopes.Scope:
    return m.module_scopes.setdefault(module, scopes.Scope("module", module))


def _definition(m: Interpreter, importer: Module, dotted: str) -> Value | None:
    located = m.sight.locate(importer, dotted)
    if located is None or len(located[1]) != 1:
        return None
    module, (name,) = located
    scope = scope_of(m, module)
    value = scopes.own_value(m, scope, name)
    if value is None:
        scopes.own_value(m, scope, "*")
        return from_a_star(m, scope, name)
    # Which of several definitions an import gets is decided out of sight.
    if isinstance(value, Choice) and UNBOUND in any_of(value):
        return None
    value = resolved(m, value)
    is_vague = type(value) is Unknown and not (value.dotted or value.role or value.origin)
    is_vague = is_vague and not isinstance(getattr(value, "owner", None), Class)
    return None if is_vague or value is UNBOUND else value


def _is_configured(m: Interpreter, dotted: str) -> bool:
    return any(f".{dotted}".endswith(f".{name}") for names in m.sight.vocabulary for name in names)


def has_a_member_that_waits(m: Interpreter, module: Value) -> bool:
    """Of a module of the project, from which something is picked by a name that is not known."""
    if not isinstance(module, Unknown) or module.importer is None:
        return False
    found = m.sight.uses.names.locate(module.importer.index, module.dotted)
    return found is not None and not found[1] and m.sight.uses.offers_what_may_wait(found[0])
