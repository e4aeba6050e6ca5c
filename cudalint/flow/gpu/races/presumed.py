"""The reads and writes of unknowns, which count only if they turn out to be tensors."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import streams
from cudalint.flow.gpu.races import memory, origins
from cudalint.flow.gpu.state.values import Access, Region
from cudalint.flow.language import objects
from cudalint.flow.state.conditions import Condition
from cudalint.flow.state.values import Range, Sequence, Unknown, Value, key_of
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.syntax import operations as op

_SOME_PART = (None,)


class _Slice(NamedTuple):
    region: Region


def may_be_data(m: Machine, value: Value) -> bool:
    """On some path it is the result of an operation on arrays, and so no mere number."""
    return any(getattr(each, "may_be_data", False) for each in m.possible(value))


def now(m: Machine, node: op.Node, *, is_write: bool) -> Access:
    """By the current stream."""
    stream = streams.current(m)
    return Access(stream, m.timeline.enqueue(stream), m.path, m.site(node), (), is_write, m.turn)


def log(m: Machine, key: Hashable, access: Access) -> None:
    earlier = m.inputs.accesses.get(key, ())
    kept = (each for each in earlier if not _takes_the_place_of(access, each))
    m.inputs.accesses[key] = LIMITS.accesses.last([*kept, access])


def _takes_the_place_of(later: Access, earlier: Access) -> bool:
    is_alike = later.stream is earlier.stream and later.is_write == earlier.is_write
    is_as_wide = bool(earlier.region) or not later.region
    return is_alike and is_as_wide and earlier.when.implies(later.when)


def log_in_place(m: Machine, value: Value, access: Access) -> None:
    """Also for each that it is a view or a part of. A gradient has memory of its own."""
    for whole in origins.wholes(value):
        log(m, key_of(whole), access)
        if whole.label == table.GRADIENT:
            break
        access = replace(access, region=_SOME_PART) if _is_a_part(whole) else access


def sliced(m: Machine, whole: Unknown, index: Value) -> Unknown | None:
    """The same part for the same bounds. `None` if the index has no slice."""
    parts = [each.value for each in index.items] if isinstance(index, Sequence) else [index]
    if not any(isinstance(each, Range) for each in parts):
        return None
    region = memory.region_of(index)
    if all(each is None for each in region):
        return whole
    part = whole.items.setdefault(_Slice(region), objects.part_of(m, whole, whole.label, region))
    assert isinstance(part, Unknown)
    part.items["of"], part.may_be_data, part.may_wait = whole, whole.may_be_data, whole.may_wait
    return part


def uncut(value: Unknown) -> Unknown:
    """What it is a slice of, or else itself."""
    whole = value.items.get("of")
    slices = (part for key, part in getattr(whole, "items", {}).items() if type(key) is _Slice)
    return uncut(whole) if isinstance(whole, Unknown) and value in slices else value


def _is_a_part(value: Unknown) -> bool:
    whole = value.items.get("of")
    return value.label in table.PARTIAL_VIEWS or value in getattr(whole, "items", {}).values()


def latest(m: Machine, value: Value) -> Iterator[tuple[Access, Condition]]:
    """Each with the paths on which nothing has overwritten it. Two parts are taken to be apart."""
    left, is_a_part = m.path, False
    for whole in origins.wholes(value):
        for access in reversed(m.inputs.accesses.get(key_of(whole), ())):
            if not (is_a_part and access.region) and left.meets(access.when):
                yield access, left & access.when
                if access.is_write and not access.region:
                    left &= ~access.when
        is_a_part = is_a_part or whole.label == table.GRADIENT or _is_a_part(whole)


def writes(m: Machine, value: Value) -> Iterator[Access]:
    return (each for each, _ in latest(m, value) if each.is_write)


def elsewhere(m: Machine, value: Value, *, or_read: bool = False) -> Access | None:
    """Its write, if that is on another stream and may still be pending."""
    for access, when in latest(m, value) if m.inputs.accesses and not m.here.capture else ():
        current = streams.current(m)
        is_a_rival = (access.is_write or or_read) and access.turn == m.turn
        if is_a_rival and streams.are_apart(access.stream, current):
            # A wait that the code gives under some flag is its author's choice.
            if not when.meets(m.timeline.may_precede(access.stream, access.tick, current)):
                return access
    return None
