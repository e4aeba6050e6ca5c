"""What a caller out of sight passes."""

from __future__ import annotations

import re
from itertools import chain
from typing import TYPE_CHECKING

from cudalint.core.signs import signs
from cudalint.flow.gpu import devices
from cudalint.flow.gpu.jobs import meetings
from cudalint.flow.gpu.state.values import Tensor
from cudalint.flow.gpu.timing import clocks
from cudalint.flow.gpu.unseen import handed
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state.paths import either
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import Origin, Unknown, Value
from cudalint.libraries import frameworks, pytorch_tensors
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.modules import Module
    from cudalint.index.units import Unit

_MAY_HOLD_EVENTS = re.compile(r"(?i)event|any|object|list|tuple|dict|^$")
_NAME = re.compile(r"\w[\w.]*")


class Outside:
    """Methods of one class that take an argument of one name are given the same value."""

    def __init__(self, m: Machine, origin: Origin = "caller") -> None:
        self._m = m
        self._origin = origin
        self._is_first = True
        self.arguments: dict[str, Unknown] = {}

    def call(self, module: Module, piece: Unit) -> Invocation:
        self._is_first = True
        site = Site(module.program.lower(piece)[0], module, None)
        return Invocation(site, is_open=True, from_outside=self.argument)

    def argument(self, parameter: op.Parameter, default: Value | None) -> Value:
        m, name = self._m, parameter.name
        if name == frameworks.TIMES_A_TEST and m.root and _is_for_pytest(m, m.root):
            if not m.sight.project.callers.fixtures(m.root.file, name):
                return clocks.benchmark_fixture(m)
        label = name if self._origin == "option" else ""  # It is then what a user types.
        value = self.arguments.setdefault(name, Unknown(label, origin=self._origin))
        if name in frameworks.HOLDS_THE_RANK:
            meetings.notice_rank(m, value)
        if label and _has_only_plain_choices(m, name):
            value.origin = ""
        if self._is_first and _times_a_forward_pass(m):
            value.role = Tensor(handed.some_device(), "moved")
        self._is_first = False
        annotation = m.module.path_of(parameter.annotation) if parameter.annotation else ""
        value.is_handed = not m.has_unseen_callers and bool(_MAY_HOLD_EVENTS.search(annotation))
        value.label = annotation.rpartition(".")[2] if annotation.endswith(".dtype") else label
        value.may_wait |= m.is_careful and (
            _is_declared_to_wait(m, parameter) or _is_set_up_to_wait(m, name)
        )
        may_be_dropped = m.lifetimes.are_checked and not m.inputs.callers_order
        m.handed.arguments.update([value] if may_be_dropped or not m.has_unseen_callers else [])
        device = devices.named_by(default)
        if default and device and device.literal:
            return either(m.symbols.fact("default", name), default, value)
        value.default = default
        return value


def _is_declared_to_wait(m: Machine, parameter: op.Parameter) -> bool:
    """Its annotation names a class of the project whose objects wait when they are called."""
    parts = list(parameter.annotation.walk()) if parameter.annotation else []
    quoted = (
        word for each in parts[:1] for text in _texts_in(each) for word in _NAME.findall(text)
    )
    spelled = (op.dotted_name(each) for each in parts if isinstance(each, op.Expression))
    for name in filter(None, (*spelled, *quoted)):
        path, file = m.module.imported_as(name), m.module.index
        lookup = m.sight.uses.names.lookup
        named = (*lookup(file, name), *lookup(file, f"@{path}"))
        if any(_has_objects_that_wait(m, each) for each in named if each.kind == "class"):
            return True
    return False


def _has_objects_that_wait(m: Machine, of: Unit) -> bool:
    """Its own, or those of a class that derives from it."""
    heirs = (each for each in m.sight.project.callers.users(of) if each.kind == "class")
    return any(map(m.sight.uses.may_wait, chain([of], heirs)))


def _is_set_up_to_wait(m: Machine, parameter: str) -> bool:
    return any(map(m.sight.uses.gives_what_may_wait, _fixtures_named(m, m.root, parameter)))


def _fixtures_named(m: Machine, test: Unit | None, parameter: str) -> list[Unit]:
    if test is None or not _is_for_pytest(m, test):
        return []
    return m.sight.project.callers.fixtures(test.file, parameter)


def fixtures_of(m: Machine, test: Unit) -> list[Unit]:
    """Those that it names, and all of its file's, which may run unasked or through another."""
    if not _is_for_pytest(m, test):
        return []
    parameters = getattr(m.module.program.lower(test)[0], "parameters", ())
    named = (_fixtures_named(m, test, each.name) for each in parameters)
    near = (*test.file.pieces, *(test.owner.children if test.owner else ()))
    own = (each for each in near if each.kind == "def" and _has(m, each, frameworks.FIXTURE))
    return [*chain.from_iterable(named), *own]


def _has(m: Machine, function: Unit, decorator: str) -> bool:
    decorators = (getattr(each, "callee", each) for each in m.module.program.decorators(function))
    return any(m.module.path_of(each).startswith(decorator) for each in decorators)


def _is_for_pytest(m: Machine, function: Unit) -> bool:
    """By its name or, since that can be configured, by its marks."""
    if function.kind != "def" or function.file is not m.module.index:
        return False
    return function.name.startswith(frameworks.A_TEST) or _has(m, function, frameworks.MARKS)


def _has_only_plain_choices(m: Machine, name: str) -> bool:
    """With click: none of them can name a second GPU."""
    flag = "--" + name.replace("_", "-")
    for option in m.module.program.decorators(m.root) if m.root else ():
        if flag in (each.replace("_", "-") for each in _texts_in(option)):
            calls = (each for each in option.walk() if isinstance(each, op.Call))
            choices = [each for each in calls if op.dotted_name(each.callee).endswith("Choice")]
            return any(":" not in "".join(_texts_in(each)) for each in choices)
    return False


def _texts_in(node: op.Node) -> list[str]:
    return [str(each.value) for each in node.walk() if isinstance(each, op.Constant)]


def _times_a_forward_pass(m: Machine) -> bool:
    """Whatever a module's `forward`, or a step of Lightning's, is handed first is its data."""
    names = pytorch_tensors.FORWARD, *frameworks.STEPS
    is_forward = m.root and m.root.owner and m.root.name in names
    return bool(is_forward and m.sight.assumes_gpu and m.goal & signs("interval"))
