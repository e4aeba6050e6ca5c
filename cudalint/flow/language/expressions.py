"""Evaluates expressions, in Python's own order."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from cudalint.flow.language import (
    containers,
    definitions,
    loops,
    operators,
    predicates,
    registries,
    scopes,
    sequences,
    special,
)
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import NO, NONE, Const, Item, Mapping, Range, Unknown, Value
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter


def test(m: Interpreter, node: op.Expression) -> Condition:
    """The paths on which an expression is true."""
    if isinstance(node, op.Unary) and node.operator == "not":
        return ~test(m, node.operand)
    if not isinstance(node, op.ShortCircuit):
        return truth(m, m.evaluate(node), node)
    left, right = test(m, node.left), [FALSE]
    goes_on = left if node.operator == "and" else ~left
    m.branch(goes_on, lambda: right.append(test(m, node.right)))
    return m.simplified(left & right[-1] if node.operator == "and" else left | right[-1])


def truth(m: Interpreter, value: Value, node: op.Node) -> Condition:
    value = special.as_tested(m, value, node)
    m.gpu.read(value, node, is_number=True)
    return m.simplified(predicates.truth(m, value))


def _short_circuit(m: Interpreter, node: op.ShortCircuit) -> Value:
    left = m.evaluate(node.left)
    is_true = truth(m, left, node.left)
    goes_on = is_true if node.operator == "and" else ~is_true
    return m.branch(goes_on, lambda: m.evaluate(node.right), lambda: m.narrow(left))


def _conditional(m: Interpreter, node: op.Conditional) -> Value:
    holds = test(m, node.test)
    return m.branch(holds, lambda: m.evaluate(node.then), lambda: m.evaluate(node.otherwise))


def _unary(m: Interpreter, node: op.Unary) -> Value:
    if node.operator == "not":
        return boolean(test(m, node))
    return operators.unary(m, node.operator, m.evaluate(node.operand), node)


def _binary(m: Interpreter, node: op.Binary) -> Value:
    left = m.evaluate(node.left)
    return operators.binary(m, left, node.operator, m.evaluate(node.right), node)


def _compare(m: Interpreter, node: op.Compare) -> Value:
    return _from_link(m, node, 0, m.evaluate(node.operands[0]))


def _from_link(m: Interpreter, node: op.Compare, place: int, left: Value) -> Value:
    right = m.evaluate(node.operands[place + 1])
    result = operators.compare(m, left, node.operators[place], right, node)
    if place + 1 == len(node.operators):
        return result
    rest = partial(_from_link, m, node, place + 1, right)
    return m.branch(truth(m, result, node), rest, lambda: NO)


def _format_string(m: Interpreter, node: op.FormatString) -> Value:
    parts: list[Value] = []
    for part in node.parts:
        if isinstance(part, str):
            parts.append(Const(part))
        else:
            parts.append(m.evaluate(part.value))
            special.show(m, parts[-1], part.value)
    m.gpu.notice_shown(parts, node)
    return operators.join_text(m, parts)


def _display(m: Interpreter, node: op.Display) -> Value:
    made = sequences.make(m, [])
    for element in node.items:
        if isinstance(element, op.Starred):
            containers.extend(m, made, m.evaluate(element.value))
        else:
            made.items.append(Item(TRUE, m.evaluate(element)))
    made.is_open |= m.is_declaring and not made.items
    return made


def _dict_display(m: Interpreter, node: op.DictDisplay) -> Value:
    made = Mapping(is_open=m.is_declaring and not node.entries)
    made.declared_by = registries.declaring_statement(m) if not node.entries else None
    for entry in node.entries:
        if entry.key is None:
            containers.update(m, made, m.evaluate(entry.value))
        else:
            key, value = m.evaluate(entry.key), m.evaluate(entry.value)
            m.gpu.notice_keyed(key, value, entry.value)
            containers.store(m, made, key, value, entry)
    return made


def _slice(m: Interpreter, node: op.Slice) -> Value:
    bounds = (node.lower, node.upper, node.step)
    values = [NONE if bound is None else m.evaluate(bound) for bound in bounds]
    for bound, value in zip(bounds, values, strict=True):
        if bound and any(each.is_data for each in m.possible(value)):
            m.gpu.read(value, bound, is_number=True)
    return Range(*values)


def _subscript(m: Interpreter, node: op.Subscript) -> Value:
    owner = m.evaluate(node.owner)
    return containers.load(m, owner, m.evaluate(node.index), node)


def _walrus(m: Interpreter, node: op.Walrus) -> Value:
    value = m.evaluate(node.value)
    scope = next(each for each in m.frame.scope.chain() if each.kind != "comprehension")
    scopes.bind(m, op.dotted_name(node.target), value, scope)
    return value


def _yield(m: Interpreter, node: op.Yield) -> Value:
    value = NONE if node.value is None else m.evaluate(node.value)
    consume = m.frame.on_yield
    m.gpu.notice_yielded(value, node)
    if consume and node.delegates:
        loops.iterate(m, value, consume)
    elif consume:
        consume(value)
    return Unknown()


EVALUATORS: dict[type[op.Expression], Callable[[Interpreter, Any], Value]] = {
    op.Opaque: lambda m, node: Unknown(),
    op.Subscript: _subscript,
    op.Slice: _slice,
    op.Starred: lambda m, node: m.evaluate(node.value),
    op.Display: _display,
    op.DictDisplay: _dict_display,
    op.Unary: _unary,
    op.Binary: _binary,
    op.ShortCircuit: _short_circuit,
    op.Compare: _compare,
    op.Conditional: _conditional,
    op.FormatString: _format_string,
    op.Comprehension: lambda m, node: loops.comprehension(m, node),
    op.Walrus: _walrus,
    op.Yield: _yield,
    op.Lambda: lambda m, node: definitions.closure(m, node),
}
