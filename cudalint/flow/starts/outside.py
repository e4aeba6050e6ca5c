"""What a caller out of sight passes."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state.paths import either
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import Origin, Unknown, Value
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.modules import Module
    from cudalint.syntax.outline import Piece

_MAY_HOLD_EVENTS = re.compile(r"(?i)event|any|object|list|tuple|dict|^$")


class Outside:
    """Methods of one class that take an argument of one name are given the same value."""

    def __init__(self, m: Machine, origin: Origin = "caller") -> None:
        self._m = m
        self._origin = origin
        self.arguments: dict[str, Unknown] = {}

    def call(self, module: Module, piece: Piece) -> Invocation:
        site = Site(module.program.lower(piece)[0], module, None)
        return Invocation(site, is_open=True, from_outside=self.argument)

    def argument(self, parameter: op.Parameter) -> Value:
        m, name = self._m, parameter.name
        value = self.arguments.setdefault(name, Unknown(name, origin=self._origin))
        annotation = op.dotted_name(parameter.annotation) if parameter.annotation else ""
        value.is_handed = not m.has_unseen_callers and bool(_MAY_HOLD_EVENTS.search(annotation))
        if parameter.default is not None:
            with m.declaring(m.frame.scope.parent or m.globals):
                default = m.evaluate(parameter.default)
            device = devices.named_by(default)
            if device and device.literal:
                return either(m.symbols.fact("default", name), default, value)
            value.default = default
        return value
