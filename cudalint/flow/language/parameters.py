"""Gives a call's arguments to a function's parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.language import sequences
from cudalint.flow.state.values import Const, Mapping, Unknown, Value, key_of
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.flow.language.invocation import Invocation


def bind(m: Interpreter, parameters: list[op.Parameter], call: Invocation) -> dict[str, Value]:
    variables: dict[str, Value] = {}
    positional, keywords = list(call.positional), dict(call.keywords)
    for parameter in parameters:
        name = parameter.name
        if parameter.kind == "*":
            variables[name] = rest = sequences.make(m, positional)
            rest.is_open, positional = call.is_open, []
        elif parameter.kind == "**":
            entries = {key_of(Const(key)): (Const(key), value) for key, value in keywords.items()}
            variables[name] = Mapping(dict(entries), call.is_open)
        elif parameter.kind == "positional" and positional:
            variables[name] = positional.pop(0)
        elif name in keywords:
            variables[name] = keywords.pop(name)
        elif call.from_outside:
            variables[name] = call.from_outside(parameter)
        elif parameter.default is None or call.is_open:
            variables[name] = Unknown(name)
        else:
            variables[name] = m.evaluate(parameter.default)
    return variables
