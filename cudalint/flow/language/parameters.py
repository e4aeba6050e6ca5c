"""Gives a call's arguments to a function's parameters."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices
from cudalint.flow.language import sequences
from cudalint.flow.state.paths import either
from cudalint.flow.state.values import Const, Mapping, Unknown, Value, key_of
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.machine import Machine

_MAY_HOLD_EVENTS = re.compile(r"(?i)event|any|object|list|tuple|dict|^$")


def bind(m: Machine, parameters: list[op.Parameter], call: Invocation) -> dict[str, Value]:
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
        elif call.is_from_outside:
            variables[name] = _from_outside(m, parameter)
        elif parameter.default is None or call.is_open:
            variables[name] = Unknown(name)
        else:
            variables[name] = m.evaluate(parameter.default)
    return variables


def _from_outside(m: Machine, parameter: op.Parameter) -> Value:
    """Methods of one class that take an argument of one name are given the same value."""
    name = parameter.name
    if name not in m.outside_arguments:
        m.outside_arguments[name] = Unknown(name, origin=m.outside_origin)
    value = m.outside_arguments[name]
    annotation = op.dotted_name(parameter.annotation) if parameter.annotation else ""
    value.is_handed = not m.has_unseen_callers and bool(_MAY_HOLD_EVENTS.search(annotation))
    if isinstance(parameter.default, (op.Constant, op.Call)):
        default = m.evaluate(parameter.default)
        device = devices.named_by(default)
        if device and device.literal:
            return either(m.symbols.fact("default", name), default, value)
        value.default = default
    return value
