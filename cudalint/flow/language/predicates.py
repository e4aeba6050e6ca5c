"""On which paths a value is true, or a comparison holds."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.values import (
    UNBOUND,
    Choice,
    Const,
    Instance,
    Mapping,
    Range,
    Sequence,
    Unknown,
    Value,
    key_of,
    known,
    text,
)
from cudalint.libraries import naming
from cudalint.libraries.pytorch_tensors import (
    DEVICE_ATTRIBUTE,
    GPU_SETTINGS,
    GPU_TYPES,
    HOST_TYPE,
    RANK_VARIABLES,
)

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter

_FOR_THE_GPU = (DEVICE_ATTRIBUTE, *RANK_VARIABLES)
"""The labels of the unknowns that it compares in ways of its own."""
_NEGATIONS = {"!=": "==", "is not": "is", "not in": "in", ">": "<=", ">=": "<"}


def where(m: Interpreter, value: Value, holds: Callable[[Value], Condition]) -> Condition:
    """The options cover the path, so only those that differ from the most need be joined."""
    if type(value) is not Choice:
        answer = holds(value)
        return answer if answer is TRUE else m.simplified(answer)
    answers = [(when, holds(option)) for when, option in m.options(value)]
    is_usual = sum(answer is TRUE for _, answer in answers) * 2 > len(answers)
    exceptions = FALSE
    for when, answer in answers:
        exceptions = m.simplified(exceptions | (when & (~answer if is_usual else answer)))
    return ~exceptions if is_usual else exceptions


def truth(m: Interpreter, value: Value) -> Condition:
    return where(m, value, lambda option: _truth(m, option))


def certainty(m: Interpreter, flag: Value) -> Condition:
    """The paths on which a flag is known to be set. One that is out of sight is no evidence."""
    return where(m, flag, lambda each: _certain(type(each) is Const and each.value))


def compare(m: Interpreter, left: Value, operator: str, right: Value) -> Condition:
    if operator in _NEGATIONS:
        return ~compare(m, left, _NEGATIONS[operator], right)
    return where(m, left, lambda a: where(m, right, lambda b: _compare(m, a, operator, b)))


def _truth(m: Interpreter, value: Value) -> Condition:
    if type(value) is Const:
        return _certain(value.value)
    if isinstance(known(value), (Sequence, Mapping)):
        return _has_contents(m, known(value))
    if isinstance(value, Range):
        return m.symbols.fact("truth", value)
    if not isinstance(value, Unknown) or isinstance(value, Instance):
        return TRUE
    is_true = ~_equals_number(m, value, 0)
    if naming.GPU_FLAG.fullmatch(value.label):
        m.assume(is_true)
    elif naming.CPU_FLAG.fullmatch(value.label):
        m.assume(~is_true)
    return is_true


def _has_contents(m: Interpreter, container: Value) -> Condition:
    assert isinstance(container, (Sequence, Mapping))
    filled = m.symbols.fact("filled", container) if container.is_open else FALSE
    if isinstance(container, Sequence):
        for item in container.items:
            filled = m.simplified(filled | item.when)
    else:
        for _, value in container.entries.values():
            filled |= _is_bound(m, value)
    return filled


def _compare(m: Interpreter, left: Value, operator: str, right: Value) -> Condition:
    if operator == "in":
        return _contains(m, known(right), left)
    if operator in ("==", "is"):
        return _equal(m, right, left) if type(left) is Const else _equal(m, left, right)
    first, second = _number(left), _number(right)
    strictly = operator == "<"
    if first is not None and second is not None:
        return _certain(first < second if strictly else first <= second)
    if isinstance(left, Unknown) and second is not None:
        return _below(m, left, second, strictly)
    if isinstance(right, Unknown) and first is not None:
        return ~_below(m, right, first, not strictly)
    if isinstance(left, Unknown) and isinstance(right, Unknown):
        if left.key == right.key:
            return _certain(left.offset < right.offset + (not strictly))
        if hash(left.key) > hash(right.key):
            return ~_below(m, _difference(m, right, left), 0, not strictly)
        return _below(m, _difference(m, left, right), 0, strictly)
    return m.symbols.fact(operator, key_of(left), key_of(right))


def _equal(m: Interpreter, left: Value, right: Value) -> Condition:
    """If either is a constant, `right` is."""
    if left is right:
        return TRUE
    is_plain = type(left) is Const or (type(left) is Unknown and left.label not in _FOR_THE_GPU)
    if not is_plain and (answer := m.gpu.test("==", left, right)) is not None:
        return answer
    if type(right) is Const:
        return _equals_constant(m, left, right.value)
    if isinstance(left, Unknown) and isinstance(right, Unknown):
        if left.key == right.key:
            return _certain(left.offset == right.offset)
        if all(each.dotted.isidentifier() for each in (left, right)):
            return _certain(left.dotted == right.dotted)  # They are packages.
        low, high = sorted((left, right), key=lambda each: hash(each.key))
        return _equals_number(m, _difference(m, low, high), 0)
    return m.symbols.fact("==", frozenset((key_of(left), key_of(right))))


def _equals_constant(m: Interpreter, value: Value, constant: object) -> Condition:
    if type(value) is Const:
        return _certain(value.value == constant)
    if not isinstance(value, Unknown) or isinstance(value, Instance):
        return FALSE
    if constant is None:
        return FALSE if value.offset else m.symbols.is_none(value.key)
    if isinstance(constant, bool):
        return _truth(m, value) if constant else ~_truth(m, value) & ~m.symbols.is_none(value.key)
    if isinstance(constant, (int, float)):
        return _equals_number(m, value, constant)
    return equals_text(m, value, constant)


def equals_text(m: Interpreter, value: Value, constant: object) -> Condition:
    equals = m.symbols.equals(key_of(value), constant)
    if constant in GPU_SETTINGS:
        m.assume(equals)
    elif constant == HOST_TYPE:
        m.assume(~equals)
    return equals


def _equals_number(m: Interpreter, value: Unknown, number: float) -> Condition:
    if number == value.offset:
        if value.remainder:
            return m.symbols.divides(value.remainder[1], value.remainder[0])
        return m.symbols.is_falsy(value.key)
    return _below(m, value, number, False) & ~_below(m, value, number, True)


def _below(m: Interpreter, value: Unknown, bound: float, strictly: bool) -> Condition:
    """Unknown numbers are taken to be whole, unless only a share between 0 and 1 gets somewhere."""
    if not abs(bound) < math.inf:
        return _certain(bound > 0)
    highest = math.ceil(bound) - 1 if strictly else math.floor(bound)
    if_whole = m.symbols.at_most(value.key, highest - value.offset, is_count=value.is_count)
    if highest or bound == 0 or value.offset or value.is_count:
        return if_whole
    is_below = m.symbols.at_most(value.key, math.nextafter(bound, 0) if strictly else bound)
    m.prefer(if_whole | ~is_below)
    return is_below


def _difference(m: Interpreter, left: Unknown, right: Unknown) -> Unknown:
    difference = Unknown(key=m.symbols.key("-", left.key, right.key))
    difference.offset = left.offset - right.offset
    return difference


def _contains(m: Interpreter, container: Value, value: Value) -> Condition:
    part, whole = text(value), text(container)
    if part is not None and whole is not None:
        return _certain(part in whole)
    found = FALSE
    if isinstance(container, Sequence):
        for item in container.items:
            found |= item.when & compare(m, value, "==", item.value)
        if not (container.is_open or container.is_sampled):
            return found
    elif isinstance(container, Mapping):
        if key_of(value) in container.entries:
            found = _is_bound(m, container.entries[key_of(value)][1])
        keys = [value, *(key for key, _ in container.entries.values())]
        if not container.is_open and (len(keys) == 1 or all(type(k) is Const for k in keys)):
            return found
    elif (answer := m.gpu.test("in", value, container)) is not None:
        return answer
    found |= m.symbols.fact("in", key_of(value), key_of(container))
    if part in GPU_TYPES:
        m.assume(found)
    return found


def _is_bound(m: Interpreter, value: Value) -> Condition:
    return where(m, value, lambda option: _certain(option is not UNBOUND))


def _number(value: Value) -> float | None:
    constant = value.value if type(value) is Const else None
    return constant if isinstance(constant, (int, float)) else None


def _certain(holds: object) -> Condition:
    return TRUE if holds else FALSE
