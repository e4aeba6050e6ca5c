"""The methods that Python calls for an operator, a test, an assignment or a text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.language import containers, loops, objects
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state.conditions import FALSE, Condition
from cudalint.flow.state.values import (
    Choice,
    Const,
    Function,
    Instance,
    Mapping,
    Sequence,
    Value,
    any_of,
    known,
)

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.syntax import operations as op

_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "MatrixMultiply": "matmul"}


def call(m: Interpreter, value: Value, names: str, node: op.Node, *given: Value) -> Value | None:
    """The first of the methods that it has, or `None`."""
    for name in names.split() if type(value) is Instance else ():
        assert isinstance(value, Instance)
        if method := objects.special_method(m, value, name):
            return m.call(method, Invocation(m.site(node), [*given]))
    return None


def operate(m: Interpreter, left: Value, symbol: str, right: Value, node: op.Node) -> Value | None:
    if type(left) is not Instance or symbol not in _OPERATORS:
        return None
    in_place = f"__i{_OPERATORS[symbol]}__ " * hasattr(node, "target")
    return call(m, left, f"{in_place}__{_OPERATORS[symbol]}__", node, right)


def as_tested(m: Interpreter, value: Value, node: op.Node) -> Value:
    def tested(option: Value) -> Value:
        return call(m, option, "__bool__ __len__", node) or option

    has_objects = type(value) in (Instance, Choice) and Instance in map(type, any_of(value))
    return m.each(value, tested) if has_objects else value


def show(
    m: Interpreter, value: Value, node: op.Node, seen: dict[Value, Condition] | None = None
) -> None:
    """It is put into words, and so is all that it holds."""
    m.gpu.read(value, node)
    holders = (Instance, Sequence, Mapping)
    if not any(isinstance(each, holders) for each in any_of(value)) or m.gpu.is_idle():
        return
    seen = seen or {}
    for option in m.split(value):
        paths = seen.get(option, FALSE)
        if m.path.implies(paths):
            continue
        seen[option] = paths | m.path
        parts: list[Value] = []
        if isinstance(known(option), (Sequence, Mapping)):
            parts = containers.contents(m, option)
        elif isinstance(option, Instance) and not call(m, option, "__str__ __repr__", node):
            parts = objects.field_values(m, option)
        for part in parts:
            show(m, part, node, seen)


def await_(m: Interpreter, value: Value, node: op.Node) -> Value:
    if steps := call(m, value, "__await__", node):
        loops.iterate(m, steps, lambda _: None)
    return value


def assign(m: Interpreter, owner: Value, name: str, value: Value, node: op.Node) -> None:
    """Where `__setattr__` puts a value is seldom in sight, so it is also stored as usual."""
    for option in m.split(owner):
        if setter := _setter(m, option, name):
            m.call(setter, Invocation(m.site(node), [option, value]))
        else:
            call(m, option, "__setattr__", node, Const(name), value)
            objects.set_attribute(m, option, name, value)


def intercepts(m: Interpreter, owner: Value, name: str) -> bool:
    """Whether an assignment to the attribute runs code of the project's."""
    is_any = isinstance(owner, Instance) and objects.special_method(m, owner, "__setattr__")
    return bool(is_any or _setter(m, owner, name))


def _setter(m: Interpreter, owner: Value, name: str) -> Value | None:
    found = objects.class_attribute(m, owner.of, name) if isinstance(owner, Instance) else None
    return found.setter if isinstance(found, Function) else None
