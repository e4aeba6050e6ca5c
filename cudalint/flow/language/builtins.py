"""Python's functions on single values."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.language import expressions, operators, scopes, special
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import (
    Const,
    Instance,
    Mapping,
    Sequence,
    Unknown,
    Value,
    text,
)

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter


@action
def namespace(m: Interpreter, call: Invocation) -> Value:
    return scopes.imported(m, str(call.meaning.detail))


@action
def identity(m: Interpreter, call: Invocation) -> Value:
    return call.get("value") or Unknown()


@action
def exit_(m: Interpreter, call: Invocation) -> None:
    m.path = FALSE


@action
def absolute(m: Interpreter, call: Invocation) -> Value:
    return operators.unary(m, "abs", call["value"], call.site.node)


@action
def convert(m: Interpreter, call: Invocation) -> Value:
    value = call["value"]
    if call.meaning.detail == "text":
        special.show(m, value, call.site.node)
        value = m.each(value, lambda option: m.gpu.join([option]) or option)
    else:
        m.gpu.read(value, call.site.node)
        special.call(m, value, "__float__ __int__", call.site.node)
    if isinstance(value, Const):
        is_digits = (text(value) or "").isdecimal() and not LIMITS.text_length.is_passed(
            len(str(value.value))
        )
        return Const(int(str(value.value))) if is_digits and call.meaning.detail == "int" else value
    if call.meaning.detail == "int" and (number := m.gpu.operate("int", [value], call.site.node)):
        return number
    return Unknown() if value.is_data or isinstance(value, (Instance, Sequence, Mapping)) else value


@action
def truth(m: Interpreter, call: Invocation) -> Value:
    return boolean(expressions.truth(m, call["value"], call.site.node))


@action
def show(m: Interpreter, call: Invocation) -> Value:
    for value in call.positional:
        special.show(m, value, call.site.node)
    m.gpu.notice_shown(call.positional, call.site.node)
    return Unknown()
