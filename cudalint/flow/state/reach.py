"""What can be reached from a value, and what follows when it passes out of sight."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from cudalint.flow.state.gpu_values import HOST, Device, Event, Graph, Stream, Tensor
from cudalint.flow.state.values import (
    Choice,
    Const,
    Context,
    Function,
    Generator,
    Instance,
    Mapping,
    Partial,
    Sequence,
    Unknown,
    Value,
    known,
    text,
)
from cudalint.libraries import pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.machine import Machine

_DEEPEST = 4
_HOLDERS = frozenset((Sequence, Mapping, Instance, Partial, Function))
_PLAIN = frozenset((Const, Unknown))
_TRACKED = (Event, Stream, Device, Graph, Tensor, Function, Context, Generator)


def within(
    values: Iterable[Value], *, closures: bool = False, plain: bool = False
) -> Collection[Value]:
    """The values, and what they hold. Constants and mere unknowns come only with `plain`."""
    seen: dict[Value, None] = {}
    level, left_out = values, () if plain else _PLAIN
    for _ in range(_DEEPEST):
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
        if not inner:
            break
        level = inner
    return seen


def held(m: Machine, roots: Iterable[Value]) -> set[Value]:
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


def is_tracked(values: Iterable[Value]) -> bool:
    return any(
        isinstance(value, _TRACKED)
        or (text(value) or "").startswith(pytorch_tensors.DEFAULT_TYPE)
        or (isinstance(value, Unknown) and value.origin in ("rank", "option"))
        for value in within(values, plain=True)
    )


def has_copy(values: Iterable[Value]) -> bool:
    """Whether they hold a host tensor that a `non_blocking` copy has touched."""
    return any(
        isinstance(value, Tensor) and value.device is HOST and bool(value.memory.accesses)
        for value in within(values)
    )


def share(value: Value) -> None:
    """Code out of sight may now record the events in it."""
    if type(value) is Const or (type(value) is Unknown and value.role is None):
        return
    for part in within([value], closures=True):
        if isinstance(part, Event):
            part.is_shared = True


def keep(value: Value) -> None:
    if isinstance(value, (Event, Sequence, Mapping, Choice)):
        for part in within([value]):
            if isinstance(part, Event):
                part.is_kept = True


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
