"""Python's functions on single values."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu import tensors
from cudalint.flow.language import containers, expressions, operators, scopes
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE
from cudalint.flow.state.gpu_values import Device, Tensor
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import (
    Const,
    Instance,
    Unknown,
    Value,
    text,
)

if TYPE_CHECKING:
    from cudalint.flow.machine import Machine


@action()
def namespace(m: Machine, call: Invocation) -> Value:
    return scopes.imported(m, str(call.meaning.detail))


@action()
def identity(m: Machine, call: Invocation) -> Value:
    return call.get("value") or Unknown()


@action()
def exit_(m: Machine, call: Invocation) -> None:
    m.path = FALSE


@action()
def absolute(m: Machine, call: Invocation) -> Value:
    return operators.unary(m, "abs", call["value"], call.site.node)


@action()
def convert(m: Machine, call: Invocation) -> Value:
    value = call["value"]
    tensors.read_on_host(m, value, call.site.node)
    if isinstance(value, Const):
        is_digits = (text(value) or "").isdecimal() and len(str(value.value)) < 20
        return Const(int(str(value.value))) if is_digits and call.meaning.detail == "int" else value
    is_kept = isinstance(value, (Unknown, Device)) and not isinstance(value, (Tensor, Instance))
    return value if is_kept else Unknown()


@action()
def truth(m: Machine, call: Invocation) -> Value:
    return boolean(expressions.truth(m, call["value"], call.site.node))


@action()
def show(m: Machine, call: Invocation) -> Value:
    for value in call.positional:
        for part in containers.contents(m, value):
            tensors.read_on_host(m, part, call.site.node)
    return Unknown()
