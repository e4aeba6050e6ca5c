"""How a fix can name a device, an object or a library at a given line."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices
from cudalint.flow.gpu.state.values import HOST, Device, Memory, Stream, Tensor
from cudalint.flow.language import scopes
from cudalint.flow.state.conditions import TRUE, Condition
from cudalint.flow.state.values import (
    UNBOUND,
    Const,
    Instance,
    Unknown,
    Value,
    integer,
    key_of,
    known,
)
from cudalint.libraries import pytorch_tensors
from cudalint.syntax.variables import local_names

if TYPE_CHECKING:
    from cudalint.flow.gpu.remedies.surroundings import Surroundings
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.scopes import Frame


class Names:
    """The variables as they were when a line ran. Ask only once the run is over."""

    def __init__(self, m: Machine, frame: Frame | None = None) -> None:
        frame = frame or m.frame
        while frame.scope.module.is_imported and frame.caller:
            frame = frame.caller
        self._machine = m
        self._path = m.path
        self._scopes = list(frame.scope.chain())
        self.module = frame.scope.module
        self._progress = self._scopes[-1].progress
        self._function = frame.function.node if frame.function else None
        self._variables = [dict(scope.variables) for scope in self._scopes]
        objects = (each for each in self._variables[0].values() if isinstance(each, Instance))
        self._attributes: dict[Value, dict[str, Value]] = {o: dict(o.attributes) for o in objects}

    def library(self, dotted: str) -> str | None:
        """`torch.cuda.device`, or `gpu.device` after `import torch.cuda as gpu`."""
        parts = dotted.split(".")
        if self._dotted(parts[0]) == parts[0]:
            return dotted
        for count in range(len(parts), 0, -1):
            for name in self._visible():
                if self._dotted(name) == ".".join(parts[:count]):
                    return ".".join([name, *parts[count:]])
        # A snippet may use a name that it never imports.
        is_bare = self._value(parts[0]) is None and parts[0] in self._scopes[-1].presumed
        return dotted if is_bare else None

    def has_used(self, dotted: str) -> bool:
        return (None, dotted) in self._machine.imported

    def device(self, device: Device, around: Surroundings) -> list[str]:
        found = [
            each
            for spelled, value, dots in self._spellings()
            for each in self._as_device(spelled, value, device, dots, around)
            if around.holds(spelled)
        ]
        literal = [str(device.literal)] if device.literal is not None else []
        return [spelled for _, spelled in sorted(found, key=lambda each: each[0])] + literal

    def of(self, wanted: Value | Memory) -> list[str]:
        """The variables and attributes that hold an object, or a tensor in some memory."""

        def holds(value: Value | None) -> bool:
            defined = self._machine.definitions
            options = [known(defined.get(option, option)) for option in self._options(value)]
            return all(o is wanted or getattr(o, "memory", None) is wanted for o in options)

        return [spelled for spelled, value, _ in self._spellings() if holds(value)]

    def values(self, spelled: str, given: Condition = TRUE) -> list[Value]:
        """What a variable, or an attribute of one, may hold. `UNBOUND` if reading it may raise."""
        first, *rest = spelled.split(".")
        m, defined = self._machine, self._machine.definitions
        found = [(self._path & given, self._value(first) or UNBOUND)]
        for attribute in (*rest, ""):
            found = [
                (path & when, defined.get(option, option))
                for path, value in found
                for when, option in m.options(value, path)
            ]
            if attribute:
                found = [(path, self._attribute(owner, attribute)) for path, owner in found]
        return [value for path, value in found if path]

    def may_be_the_host(self, spelled: str, given: Condition) -> bool:
        return any(
            (value.device if isinstance(value, Tensor) else devices.named_by(value)) is HOST
            for value in map(known, self.values(spelled, given))
        )

    def _attribute(self, owner: Value, name: str) -> Value:
        if not isinstance(owner, Unknown):
            return UNBOUND
        missing = UNBOUND if isinstance(owner, Instance) else Unknown()
        return self._attributes.get(owner, owner.attributes).get(name, missing)

    def _options(self, value: Value | None) -> list[Value]:
        return [option for _, option in self._machine.options(value or UNBOUND, self._path)]

    def _visible(self) -> list[str]:
        return list(
            dict.fromkeys(name for each in self._variables for name in each if name.isidentifier())
        )

    def _value(self, name: str) -> Value | None:
        for scope, variables in zip(self._scopes, self._variables, strict=True):
            if name in variables:
                return variables[name]
            if scope.kind == "function" and name in self._locals:
                return UNBOUND
        binders = self.module.index.binders(None, name)
        if binders and all(piece.first > self._progress for piece in binders):
            return UNBOUND
        return scopes.own_value(self._machine, self._scopes[-1], name)

    @cached_property
    def _locals(self) -> set[str]:
        return local_names(self._function) if self._function else set()

    def _dotted(self, name: str) -> str:
        paths = {getattr(option, "dotted", "") for option in self._options(self._value(name))}
        return paths.pop() if len(paths) == 1 else ""

    def _spellings(self) -> Iterator[tuple[str, Value | None, int]]:
        """Each variable and each attribute of one, with its value and how many dots it has."""
        for name in self._visible():
            value = self._value(name)
            yield name, value, 0
            owners = self._options(value)
            if len(owners) == 1 and isinstance(owners[0], Unknown) and not owners[0].dotted:
                for attribute, inner in self._attributes.get(
                    owners[0], owners[0].attributes
                ).items():
                    if not isinstance(owners[0], Tensor):
                        yield f"{name}.{attribute}", inner, 1

    def _as_device(
        self, spelled: str, value: Value | None, device: Device, penalty: int, around: Surroundings
    ) -> Iterator[tuple[int, str]]:
        options = [known(option) for option in self._options(value)]
        named = [_device_in(option, device) for option in options]
        if None in named or not any(each and each.is_same(device) for each in named):
            return
        is_gpu = all(each and each is not HOST and each.type for each in named)
        is_gpu = is_gpu and not around.may_be_the_host(spelled)
        if all(
            isinstance(option, Tensor) and option.kind in ("tensor", "mask") for option in options
        ):
            yield (
                4 + penalty,
                spelled + (".device" if is_gpu else f".{pytorch_tensors.DEVICE_INDEX}()"),
            )
        elif any(isinstance(option, (Tensor, Stream)) for option in options):
            return
        elif is_gpu:
            yield penalty, spelled
        elif all(isinstance(option, Device) and not option.is_text for option in options):
            yield penalty, f"{spelled}.index"
        elif constructor := around.library(self, pytorch_tensors.DEVICE_CLASS):
            yield 2 + penalty, f"{constructor}({spelled}).index"


def _device_in(value: Value, wanted: Device) -> Device | None:
    if isinstance(value, (Tensor, Stream)):
        return value.device
    if isinstance(value, Unknown):
        if wanted.index is None or key_of(value) != key_of(wanted.index):
            return None
        return Device(value, wanted.type)
    if isinstance(value, Const) and integer(value) is not None:
        return Device(value) if value is wanted.index else None
    return devices.named_by(value)
