"""Gives an import the value that another file of the project defines for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.language import scopes
from cudalint.flow.state.values import UNBOUND, Choice, Unknown, Value, any_of
from cudalint.libraries import naming

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.flow.state.modules import Module
    from cudalint.syntax.outline import Piece

_SMALL_DEFINITION = 600


def resolved(m: Interpreter, value: Value) -> Value:
    """The value itself, unless it is an import that leads to a definition in sight."""
    if type(value) is not Unknown or value.importer is None:
        return value
    if value not in m.definitions:
        m.definitions[value] = value  # Imports may go round in a circle.
        if not m.is_spent and not _is_configured(m, value.dotted):
            m.definitions[value] = _definition(m, value.importer, value.dotted) or value
    return m.definitions[value]


def from_a_star(m: Interpreter, scope: scopes.Scope, name: str) -> Value | None:
    for module in reversed(scope.starred):
        candidate = scopes.imported(m, module + name, scope.module)
        if (found := resolved(m, candidate)) is not candidate:
            return found
    return None


def _definition(m: Interpreter, importer: Module, dotted: str) -> Value | None:
    located = m.project.locate(importer, dotted)
    if located is None or len(located[1]) != 1:
        return None
    module, (name,) = located
    if not all(_may_matter(module, piece) for piece in module.references.binders(None, name)):
        return None
    if module not in m.module_scopes:
        m.module_scopes[module] = scopes.Scope("module", module)
    scope = m.module_scopes[module]
    value = scopes.own_value(m, scope, name)
    if value is None:
        scopes.own_value(m, scope, "*")
        return from_a_star(m, scope, name)
    # Which of several definitions an import gets is decided out of sight.
    if isinstance(value, Choice) and UNBOUND in any_of(value):
        return None
    value = resolved(m, value)
    is_vague = type(value) is Unknown and not (value.dotted or value.role or value.origin)
    return None if is_vague or value is UNBOUND else value


def _may_matter(module: Module, piece: Piece) -> bool:
    """A large definition that neither waits, times nor places anything stays out of sight."""
    references = module.references
    if piece.kind == "statement" or piece.end - piece.start <= _SMALL_DEFINITION:
        return True
    if piece.kind == "def":
        return references.size(piece) <= _SMALL_DEFINITION or references.reaches(
            piece, naming.HELPING_CODE
        )
    is_small = sum(map(references.size, piece.children)) <= _SMALL_DEFINITION
    return is_small or any(references.has(each, naming.HELPING_CODE) for each in piece.children)


def _is_configured(m: Interpreter, dotted: str) -> bool:
    return any(f".{dotted}".endswith(f".{name}") for names in m.vocabulary for name in names)
