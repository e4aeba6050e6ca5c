"""What each unit may set running, and so what it may do."""

from __future__ import annotations

import os
from functools import reduce
from operator import or_

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.index.units import FileIndex, Unit
from cudalint.libraries import frameworks, python, pytorch_tensors
from cudalint.project.files import remembered
from cudalint.project.names import Names

_NAMES_A_DEVICE = signs("gpu other_gpu rank_variable options current_device make_thread make_pool")
"""A function that puts nothing on a device can hand these on only in its result."""
_ENDS_WITH_ITS_CALL = signs("device_context make_thread make_pool spawn")
_BLOCKS = signs("device_context stream_context")
_ALWAYS_RUN = ("__init__", "__post_init__", "__getitem__")
_CALLED = ("__call__", pytorch_tensors.FORWARD)
_CALL_BACK = {
    python.STARTS_A_THREAD: python.RUNS_A_THREAD,
    pytorch_tensors.APPLY: pytorch_tensors.FORWARD,
}
"""A library's method, and the subclass's own that it calls."""
_OWN = signs(
    "import field main prose table pauses waits_last lap interval enter chooses runs_a_model breaks"
)
"""These describe a unit itself, and not those that use it."""


class Uses:
    def __init__(self, names: Names, configured: dict[str, str]) -> None:
        """`configured` gives the signs of the functions that the settings name, by last name."""
        self.names = names
        self.tracer = names.tracer
        self._configured = configured

    @remembered
    def named(self, unit: Unit) -> list[Unit]:
        """What its references stand for."""
        found: list[Unit] = []
        for reference in unit.references:
            if reference[0] != ".":
                found += self.names.lookup(unit.file, reference)
            elif unit.owner:
                found += self.names.members(unit.owner).get(reference[1:], ())
        if unit.owner and unit.name in unit.attributes.split():
            found += self.names.members(unit.owner).get(unit.name, ())  # Through `super()`.
        return [each for each in dict.fromkeys(found) if each is not unit]

    @remembered
    def used(self, unit: Unit) -> list[Unit]:
        """What it names, and the methods that it may call on the objects that it can get at."""
        named = self.named(unit)
        classes = list(dict.fromkeys(c for each in named for c in self.classes(each)))
        if not classes:
            return named
        # A function that is handed an object may call its methods.
        handlers = (
            each.attributes
            for each in (unit, *named)
            if each is unit or (each.kind != "class" and not each.owner)
        )
        attributes = set(" ".join(handlers).split())
        attributes.update([inner for outer, inner in _CALL_BACK.items() if outer in attributes])
        found = dict.fromkeys(each for each in named if each.kind != "class")
        only_made = set() if unit.shows("calls_value") or not unit.stores else set(named)
        only_made.difference_update(of for each in found for of in self.classes(each))
        for of in classes:
            members = self.names.members(of)
            wanted = [
                *sorted((attributes & members.keys()).difference(_CALLED * (of in only_made))),
                *(n for n in _ALWAYS_RUN if n in members),
            ]
            for name in wanted:
                for member in (each for each in members[name] if each not in found):
                    found[member] = None
                    if name in attributes and not self.tracer.is_passed(
                        LIMITS.classes, len(classes)
                    ):
                        classes += [each for each in self.classes(member) if each not in classes]
                    if member.owner is not of:
                        wanted += self._overridden(of, member)
        return [each for each in found if each is not unit]

    @remembered
    def classes(self, unit: Unit, depth: int = 0) -> list[Unit]:
        """Those that it is, or whose objects it may hold or return."""
        if unit.kind == "class":
            return [unit]
        value = unit.result if unit.kind == "def" else unit
        if value is None or not value.references or depth > LIMITS.helper_depth.value:
            return []
        found = (of for each in self.named(value) for of in self.classes(each, depth + 1))
        classes = list(dict.fromkeys(found))
        return (
            classes[: LIMITS.classes.value]
            if self.tracer.is_passed(LIMITS.classes, len(classes))
            else classes
        )

    @remembered
    def summary(self, unit: Unit, depth: int) -> int:
        """The signs of all that it may set running, within so many calls."""
        found = self._own(unit)
        for each in self.used(unit) if depth and unit.references else ():
            found |= self.summary(each, depth - 1)
        return found

    @remembered
    def may(self, unit: Unit, names: str) -> bool:
        """Whether anything that it may set running, however far down, shows one of the signs."""
        wanted, queue, seen = signs(names), [unit], {unit}
        for each in queue:
            if self._own(each) & wanted or self.tracer.is_passed(LIMITS.reach, len(seen)):
                return True
            fresh = (
                [used for used in self.used(each) if used not in seen] if each.references else []
            )
            seen.update(fresh)
            queue += fresh
        return False

    @remembered
    def may_wait(self, unit: Unit) -> bool:
        """For a class, or a value: when its object is called."""
        classes = self.classes(unit) if unit.kind != "def" else []
        members = map(self.names.members, classes)
        calls = (each for table in members for name in _CALLED for each in table.get(name, ()))
        return any(self.may(each, "blocks host") for each in (calls if classes else [unit]))

    @remembered
    def gives_what_may_wait(self, function: Unit) -> bool:
        """An object of the project's that does when it is called, or such a model of a library."""
        if (result := function.result) is None:
            return False
        makers = (each.removeprefix("@") for each in result.references)
        is_foreign = any(each.startswith(frameworks.MAKE_MODELS_THAT_WAIT) for each in makers)
        return is_foreign or (bool(self.classes(function)) and self.may_wait(result))

    @remembered
    def offers_what_may_wait(self, module: FileIndex) -> bool:
        """Among its own public definitions or, for a package, the models that it passes on."""
        files = [module]
        for file in files:
            is_a_package = os.path.basename(file.path) == "__init__.py"
            paths = (path for each in file.pieces for _, path in each.imports if path[0] == ".")
            located = (self.names.locate(file, path) for path in paths if is_a_package)
            files += dict.fromkeys(e[0] for e in located if e and e[0] not in files)
        own, *passed_on = (
            [each for each in file.pieces if each.kind != "statement" and each.name[0] != "_"]
            for file in files
        )
        classes = (each for units in passed_on for each in units if each.kind == "class")
        models = (each for each in classes if pytorch_tensors.FORWARD in self.names.members(each))
        return any(map(self.may_wait, (*own, *models)))

    def values(self, unit: Unit, apart_from: frozenset[Unit] = frozenset()) -> int:
        """Its own signs, and those of the variables, attributes and results that it has at hand."""
        found = unit.signs
        made = self.names.members(unit.owner).get("__init__", []) if unit.owner else []
        for each in (*self.named(unit), *made):
            found |= 0 if each in apart_from else self._gives(each, LIMITS.helper_depth.value)
        return found

    def doings(self, unit: Unit, way: frozenset[Unit], apart_from: frozenset[Unit]) -> int:
        """Its summary, but for the way down from it, and its own calls of some functions."""
        others = (each for each in self.used(unit) if each not in way and each not in apart_from)
        return reduce(or_, (self._beside(each, way) for each in others), self._own(unit))

    def surroundings(self, unit: Unit, way: frozenset[Unit], apart_from: frozenset[Unit]) -> int:
        """As `doings`, less the blocks that end with a call which is handed no code."""
        others = (each for each in self.used(unit) if each not in way and each not in apart_from)
        hosts = filter(None, (each if _may_run_code(each) else each.result for each in others))
        lasting = self.doings(unit, way, apart_from) & ~_BLOCKS | self._own(unit)
        return reduce(or_, (self._beside(each, way) for each in hosts), lasting)

    def _beside(self, unit: Unit, way: frozenset[Unit]) -> int:
        """Its signs and its callees', so that no function answers for itself through a factory."""
        callees = (each for each in self.used(unit) if each not in way)
        return reduce(or_, map(self._own, callees), self._own(unit))

    @remembered
    def _gives(self, unit: Unit, depth: int) -> int:
        found = self._own(unit) & ~_ENDS_WITH_ITS_CALL
        if unit.kind == "class":
            members = self.names.members(unit)
            parts = [
                e
                for name, units in members.items()
                for e in units
                if e.kind in ("value", "statement") or name == "__init__"
            ]
        else:
            value = unit.result if unit.kind == "def" else unit
            found |= value.signs & ~_OWN & ~_ENDS_WITH_ITS_CALL if value else 0
            parts = self.named(value) if value and value.references and depth else []
        inner = (self._gives(each, max(depth - 1, 0)) for each in parts)
        return reduce(or_, inner, found)

    def _own(self, unit: Unit) -> int:
        found = unit.signs & ~_OWN
        if unit.kind == "def" and not unit.shows("place"):
            found &= ~_NAMES_A_DEVICE
        elif unit.kind != "def" and unit.shows("is_available") and unit.shows("gpu"):
            found &= ~signs("host")  # The CPU is only what it falls back on.
        for name in self._configured.keys() & unit.attributes.split() if self._configured else ():
            found |= signs(self._configured[name])
        return found

    def _overridden(self, of: Unit, inherited: Unit) -> list[str]:
        members = self.names.members(of)
        called = (name[1:] for name in inherited.references if name[0] == ".")
        return [name for name in called if name in members and members[name][0].owner is of]


def _may_run_code(unit: Unit) -> bool:
    return unit.kind != "def" or unit.shows("pauses calls_value") or unit.name == "__enter__"
