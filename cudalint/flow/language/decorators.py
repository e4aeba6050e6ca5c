"""Python's functions that wrap other functions."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.values import (
    NONE,
    Const,
    Function,
    Native,
    Partial,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter


@action
def mark(m: Interpreter, call: Invocation) -> Value:
    function = call["function"]
    if isinstance(function, Function):
        return replace(function, marks=function.marks | {str(call.meaning.detail)})
    if call.meaning.detail == "cached" and isinstance(function, Const):
        return Native(lambda inner: mark(m, replace(inner, meaning=call.meaning)) or NONE)
    return function


@action
def overload(m: Interpreter, call: Invocation) -> Value:
    """Any module may add to it, so it is given no summary of its own."""
    any_of_them = Function("", m.frame.scope)
    return Native(lambda inner: m.gpu.summarise(any_of_them, inner))


@action
def compile_(m: Interpreter, call: Invocation) -> Value:
    if call.get("function") is None:
        return Native(lambda inner: compile_(m, replace(inner, meaning=call.meaning)) or NONE)
    return mark(m, replace(call, meaning=call.meaning._replace(detail="compiled"))) or NONE


@action
def partial(m: Interpreter, call: Invocation) -> Value:
    if not call.positional:
        return Unknown()
    return Partial(call.positional[0], call.positional[1:], call.keywords)


@action
def partial_method(m: Interpreter, call: Invocation) -> Value:
    function, *fixed = call.positional or [Unknown()]

    def run(inner: Invocation) -> Value:
        bound = Partial(function, [*inner.positional[:1], *fixed], call.keywords)
        return m.call(bound, replace(inner, positional=inner.positional[1:], nodes=inner.nodes[1:]))

    return Native(run)


@action
def call_first(m: Interpreter, call: Invocation) -> Value:
    rest = Invocation(call.site, call.positional[1:], call.keywords, is_open=call.is_open)
    return m.call(call.positional[0], rest) if call.positional else Unknown()
