"""Gives a call's arguments to a function's parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.language import definitions, sequences
from cudalint.flow.state.values import Const, Function, Mapping, Origin, Unknown, Value, key_of
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.flow.language.invocation import Invocation


def bind(m: Interpreter, function: Function, call: Invocation) -> dict[str, Value]:
    variables: dict[str, Value] = {}
    positional, keywords = list(call.positional), dict(call.keywords)
    of_the_rest: Origin = "caller" if call.from_outside else ""
    for parameter in definitions.definition_of(function).parameters:
        name = parameter.name
        if parameter.kind == "*":
            variables[name] = rest = sequences.make(m, positional)
            rest.is_open, rest.origin, positional = call.is_open, of_the_rest, []
        elif parameter.kind == "**":
            entries = {key_of(Const(key)): (Const(key), value) for key, value in keywords.items()}
            variables[name] = Mapping(dict(entries), call.is_open, origin=of_the_rest)
        elif parameter.kind == "positional" and positional:
            variables[name] = positional.pop(0)
        elif name in keywords:
            variables[name] = keywords.pop(name)
        elif call.from_outside:
            variables[name] = call.from_outside(parameter, _default(m, function, parameter))
        elif parameter.default is None or call.is_open:
            head = function.piece and function.piece.head
            is_typed = head and head.shows("options")  # A user types it, and a decorator passes it.
            origin: Origin = "option" if is_typed else "caller" if call.is_open else ""
            variables[name] = Unknown(name * bool(is_typed), origin=origin)
        else:
            variables[name] = _default(m, function, parameter) or Unknown()
        if parameter.annotation and type(given := variables[name]) is Unknown:
            m.gpu.notice_declared(given, function.scope.module.path_of(parameter.annotation))
    return variables


def _default(m: Interpreter, function: Function, parameter: op.Parameter) -> Value | None:
    if isinstance(parameter.default, op.Constant):
        return Const(parameter.default.value)
    if parameter.default and parameter.name not in function.defaults:
        with m.declaring(function.scope):
            function.defaults[parameter.name] = m.evaluate(parameter.default)
    return function.defaults.get(parameter.name)
