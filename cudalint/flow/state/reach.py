"""What can be reached from a value, and what follows when it passes out of sight."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from cudalint.flow.state.values import (
    Choice,
    Const,
    Function,
    Instance,
    Mapping,
    Partial,
    Sequence,
    Unknown,
    Value,
    known,
)

if TYPE_CHECKING:
    from cudalint.flow.state.paths import Paths

_HOLDERS = frozenset((Sequence, Mapping, Instance, Partial, Function))
_PLAIN = frozenset((Const, Unknown))


def within(
    values: Iterable[Value], *, closures: bool = False, plain: bool = False
) -> Collection[Value]:
    """The values, and what they hold. Constants and mere unknowns come only with `plain`."""
    seen: dict[Value, None] = {}
    level, left_out = values, () if plain else _PLAIN
    while level:
        inner: list[Value] = []
        for each in level:
            if type(each) in left_out and each.role is None:
                continue  # Most are such, and this spares them the loop below.
            for _, option in each.options if type(each) is Choice else ((None, each),):
                value = option.role or option
                kind = type(value)
                if kind not in left_out and value not in seen:
                    seen[value] = None
                    if kind in _HOLDERS:
                        inner += _parts(value, closures)
        level = inner
    return seen


def held(m: Paths, roots: Iterable[Value]) -> set[Value]:
    """All that the roots keep alive on the current paths."""
    seen: set[Value] = set()
    queue = list(roots)
    for each in queue:
        for value in m.possible(each):
            if value not in seen:
                seen.add(value)
                if isinstance(value, Sequence):
                    queue += [item.value for item in value.items if m.path.meets(item.when)]
                elif isinstance(value, Unknown):
                    queue += [*value.attributes.values(), *value.items.values(), known(value)]
                else:
                    queue += _parts(value, closures=True)
    return seen


def share(value: Value) -> None:
    """Code out of sight may now use all that it holds."""
    if type(value) is Const or (type(value) is Unknown and value.role is None):
        return
    for part in within([value], closures=True):
        part.escape()


def keep(value: Value) -> None:
    for part in within([value]) if isinstance(value, (Sequence, Mapping, Choice)) else [value]:
        part.outlive()


def _parts(value: Value, closures: bool) -> Iterable[Value]:
    if isinstance(value, Sequence):
        return [item.value for item in value.items]
    if isinstance(value, Mapping):
        return [entry for _, entry in value.entries.values()]
    if isinstance(value, Instance):
        return value.attributes.values()
    if isinstance(value, Partial):
        return [value.function, *value.positional, *value.keywords.values()]
    if isinstance(value, Function) and closures:
        return [each for scope in value.scope.chain() for each in scope.variables.values()]
    return ()
