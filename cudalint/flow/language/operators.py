"""Arithmetic, comparison and the building of strings."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cudalint.core.limits import LIMITS
from cudalint.flow.language import containers, predicates, special
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import (
    Choice,
    Const,
    Sequence,
    Unknown,
    Value,
    integer,
    key_of,
    known,
    text,
)
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
_ON_BITS: dict[str, Callable[[int, int], int]] = {
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
}
_ONE_PLACEHOLDER = re.compile(r"([^%{}]*)(?:%[dsi]|\{\w*\})")


def derived(m: Interpreter, how: str, operands: list[Value]) -> Unknown:
    """An unknown that depends only on its operands, and comes from where they come from."""
    result = Unknown(key=m.symbols.key(how, *map(key_of, operands)))
    for operand in operands:
        if isinstance(operand, Unknown):
            result.origin = result.origin or operand.origin
            result.timed_at = result.timed_at or operand.timed_at
            result.may_be_data |= operand.may_be_data and how != "call"
    return result


def shifted(value: Value, by: int) -> Value:
    number = integer(value)
    if not isinstance(value, Unknown) and number is None:
        return Unknown()
    assert isinstance(value, (Const, Unknown))
    from_last = None if value.from_last is None else value.from_last + by
    if type(value) is Const:
        return Const((number or 0) + by, from_last, is_counted=value.is_counted)
    result = Unknown(key=value.key, origin=value.origin)
    result.offset, result.from_last = value.offset + by, from_last
    result.is_count, result.timed_at = value.is_count, value.timed_at
    return result


def unary(m: Interpreter, symbol: str, operand: Value, node: op.Node) -> Value:
    if symbol in ("+", "await"):
        return operand if symbol == "+" else special.await_(m, operand, node)
    if symbol == "-" and type(operand) is Const and isinstance(operand.value, (int, float)):
        return Const(-operand.value)
    return m.gpu.operate(symbol, [operand], node) or derived(m, symbol, [operand])


def binary(m: Interpreter, left: Value, symbol: str, right: Value, node: op.Node) -> Value:
    if _is_muddled(m, left, right):
        result = derived(m, symbol, [left, right])
        m.gpu.notice_computed(result, [left, right], node)
        return result
    return m.each_of([left, right], lambda pair: _binary(m, pair[0], symbol, pair[1], node))


def compare(m: Interpreter, left: Value, symbol: str, right: Value, node: op.Node) -> Value:
    m.gpu.notice_compared(left, symbol, right, node)
    if symbol[0] in "<>=!":
        if mask := m.gpu.operate(symbol, [left, right], node):
            return mask
        if type(right) is not Const and _is_muddled(m, left, right):
            is_equality = symbol in ("==", "!=")
            holds = m.symbols.fact(is_equality or symbol, key_of(left), key_of(right))
            return boolean(~holds if symbol == "!=" else holds)
    return boolean(predicates.compare(m, left, symbol, right))


def _is_muddled(m: Interpreter, left: Value, right: Value) -> bool:
    """Whether they are plain numbers that differ by path: not worth working out on each."""
    if type(left) is not Choice and type(right) is not Choice:
        return False
    options = [*m.possible(left), *m.possible(right)]
    is_plain = (
        type(each) in (Const, Unknown) and text(each) is None for each in map(known, options)
    )
    return len(options) > 2 and all(is_plain)


def join_text(m: Interpreter, parts: list[Value]) -> Value:
    if LIMITS.text_parts.is_passed(len(parts)):
        return derived(m, "text", parts)
    return m.each_of(parts, lambda options: _joined(m, options))


def fill_in(m: Interpreter, template: str, value: Value) -> Value | None:
    """`"cuda:%d" % value` and `"cuda:{}".format(value)`."""
    match = _ONE_PLACEHOLDER.fullmatch(template)
    return match and join_text(m, [Const(match.group(1)), value])


def _joined(m: Interpreter, parts: list[Value]) -> Value:
    constants = [str(part.value) for part in parts if type(part) is Const]
    joined = "".join(constants)
    is_known = len(constants) == len(parts) and not LIMITS.text_length.is_passed(len(joined))
    return m.gpu.join(parts) or (Const(joined) if is_known else derived(m, "text", parts))


def _binary(m: Interpreter, left: Value, symbol: str, right: Value, node: op.Node) -> Value:
    template = text(left)
    if template is not None and symbol == "+":
        return _joined(m, [left, right])
    if template is not None and symbol == "%":
        special.show(m, right, node)
        m.gpu.notice_shown([left, *containers.contents(m, right)], node)
        return fill_in(m, template, right) or derived(m, symbol, [left, right])
    if type(left) is Const and type(right) is Const:
        return _computed(left, symbol, right)
    if own := special.operate(m, left, symbol, right, node):
        return own
    if isinstance(known(left), Sequence) or isinstance(known(right), Sequence):
        return containers.combine(m, known(left), symbol, known(right))
    if symbol == "%" and (slot := _slot_of_a_ring(m, left, right, node)):
        return slot
    return m.gpu.operate(symbol, [left, right], node) or _symbolic(m, left, symbol, right)


def _computed(left: Const, symbol: str, right: Const) -> Value:
    first, second = left.value, right.value
    if not isinstance(first, (int, float)) or not isinstance(second, (int, float)):
        return Unknown()
    if symbol in _ON_BITS and isinstance(first, int) and isinstance(second, int):
        return Const(_ON_BITS[symbol](first, second))
    if symbol not in _ARITHMETIC or LIMITS.number_size.is_passed(max(abs(first), abs(second))):
        return Unknown()
    if symbol in "+-" and type(first) is type(second) is int:
        return shifted(left, int(second if symbol == "+" else -second))
    return Const(_ARITHMETIC[symbol](first, second)) if second or symbol in "+-*" else Unknown()


def _symbolic(m: Interpreter, left: Value, symbol: str, right: Value) -> Value:
    first, second = integer(left), integer(right)
    if second is not None and symbol in ("+", "-"):
        return shifted(left, second if symbol == "+" else -second)
    if first is not None and symbol == "+":
        return shifted(right, first)
    if symbol == "BitAnd" and second is not None and second > 0 and not second & (second + 1):
        return _symbolic(m, left, "%", Const(second + 1))
    result = derived(m, symbol, [left, right])
    if symbol == "%" and second is not None and second > 0:
        result.remainder, result.is_count = (key_of(left), second), True
    return result


def _slot_of_a_ring(m: Interpreter, index: Value, size: Value, node: op.Node) -> Value | None:
    """For an unknown size: the first index, and those near the size itself.

    A test of the first is left open, since that round stands for those after it.
    """
    if type(size) is not Unknown:
        return None
    if type(index) is Unknown and index.key == size.key:
        past = index.offset - size.offset
        return index if past < 0 else _symbolic(m, Const(past), "%", size) if past else Const(0)
    is_picked = isinstance(node.parent, (op.Assign, op.Subscript, op.Argument))
    return index if integer(index) == 0 and is_picked else None
