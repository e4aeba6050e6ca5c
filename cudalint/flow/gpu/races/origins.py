"""What unknown data was computed from. If any of it turns out to be on the host, all of it is."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.flow.gpu.observations.of_races import Race
from cudalint.flow.gpu.state.values import Tensor
from cudalint.flow.state.values import Sequence, Unknown, Value, any_of, key_of, known
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine

_SAME_DATA = table.VIEWS | {table.GRADIENT}


def wholes(value: Value | None) -> Iterator[Unknown]:
    """An unknown, and each that it is a view, an item or the gradient of."""
    while type(value) is Unknown and value.role is None:
        yield value
        value = value.items.get("of") or (value.owner if value.label in _SAME_DATA else None)


def of(m: Machine, value: Value) -> frozenset[Hashable]:
    if isinstance(tensor := known(value), Tensor):
        return tensor.memory.origins
    if isinstance(value, Sequence):
        parts = (each.value for each in value.items if not isinstance(each.value, Sequence))
        return frozenset().union(*(of(m, each) for each in parts))
    keys = frozenset(key_of(whole) for each in any_of(value) for whole in wholes(each))
    return keys.union(*(m.inputs.origins.get(each, ()) for each in keys))


def inherit(result: Tensor, operands: list[Tensor]) -> None:
    """One operand that is on a GPU for another reason settles where they all are."""
    if all(each.memory.origins for each in operands):
        result.memory.origins = frozenset().union(*(each.memory.origins for each in operands))


def notice_on_the_host(m: Machine, value: Value) -> None:
    """On these paths, as an upload or NumPy's use of it shows."""
    keys = of(m, value) if m.inputs.entry or m.inputs.accesses else frozenset()
    m.inputs.uploaded |= keys
    for seen in m.observations if keys else ():
        if isinstance(seen, Race) and keys & seen.memory.origins and m.path.meets(seen.when):
            seen.is_certain = False
    for key, accesses in m.inputs.accesses.items() if keys else ():
        if key in keys or not keys.isdisjoint(m.inputs.origins.get(key, ())):
            elsewhere = ((each, each.when & ~m.path) for each in accesses)
            accesses[:] = [replace(each, when=when) for each, when in elsewhere if when]
