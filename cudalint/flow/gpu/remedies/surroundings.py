"""What a fix may rely on where a statement starts: on every path, and with or without a GPU."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS, BoundError
from cudalint.flow.gpu.state.values import HOST, Event, Stream, Tensor
from cudalint.flow.state.conditions import FALSE, TRUE
from cudalint.flow.state.values import UNBOUND, Value, is_none, known
from cudalint.libraries import registry
from cudalint.libraries.pytorch_tensors import DEFAULT_TYPE

if TYPE_CHECKING:
    from cudalint.flow.gpu.remedies.spelling import Names
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.values import Device
    from cudalint.libraries.meaning import Library


class Scene:
    """One visit to the statement, in a run that takes nothing for granted."""

    def __init__(self, m: Machine, names: Names) -> None:
        self.names = names
        self.is_whole = LIMITS.paths not in LIMITS.hits
        self.available = m.rehearsal.gpu_is_available or TRUE
        work = [each for each in m.timeline.work if not each.is_record]
        self.knows_of_a_choice = bool(work or m.rehearsal.gpu_is_available)
        self._path, self._proof = m.path, m.rehearsal.gpu_is_available or FALSE
        self._used = dict.fromkeys((each.device.type, each.when) for each in work)
        self._atoms = m.atoms

    def has_a_gpu(self, device_type: str) -> bool:
        """Whether every path has asked for one, or used one."""
        if not self.is_whole:
            return False
        try:
            left = self._path & ~self._proof if device_type == DEFAULT_TYPE else self._path
            for used, when in self._used:
                left = left & ~when if used == device_type else left
        except BoundError:
            return False
        finally:
            self._atoms.renew_limit()
        return not left


class Surroundings:
    """The run that found the fault proposes names, and these scenes must bear them out."""

    def __init__(self, scenes: list[Scene]) -> None:
        self._scenes = scenes

    def has_a_gpu(self, device_type: str) -> bool:
        return bool(self._scenes) and all(each.has_a_gpu(device_type) for each in self._scenes)

    def may_choose_the_cpu(self, library: Library) -> bool:
        """Whether the code shows a way to get here with no GPU of the library's."""
        device_type = registry.device_type(library)
        return any(s.knows_of_a_choice and not s.has_a_gpu(device_type) for s in self._scenes)

    def library(self, names: Names, dotted: str) -> str | None:
        spelled = names.library(dotted)
        agrees = all(scene.names.library(dotted) == spelled for scene in self._scenes)
        return spelled if agrees else None

    def gpu_test(self, names: Names, library: Library) -> str | None:
        test = self.library(names, f"{library.namespace}.{library.is_available}")
        return test and f"{test}()"

    def devices(self, names: Names, device: Device) -> list[str]:
        """Arguments that name the device, best first. None of them raises for a CPU."""
        return names.device(device, self)

    def holds(self, spelled: str) -> bool:
        """Whether a variable, or an attribute of one, is surely there and not `None`."""
        return self._always(spelled, lambda value: not is_none(value))

    def holds_an_event(self, spelled: str) -> bool:
        return self._always(spelled, lambda value: isinstance(value, Event))

    def holds_a_stream(self, spelled: str, *, or_none: bool = False) -> bool:
        return self._always(spelled, lambda v: isinstance(v, Stream) or (or_none and is_none(v)))

    def holds_a_gpu_tensor(self, spelled: str) -> bool:
        return self._always(
            spelled,
            lambda v: isinstance(v, Tensor) and v.device is not HOST and bool(v.device.type),
        )

    def holds_a_tensor(self, spelled: str) -> bool:
        return self._always(spelled, lambda value: isinstance(value, Tensor))

    def may_be_the_host(self, spelled: str) -> bool:
        """On a machine that has a GPU."""
        return any(scene.names.may_be_the_host(spelled, scene.available) for scene in self._scenes)

    def _always(self, spelled: str, is_wanted: Callable[[Value], bool]) -> bool:
        return bool(self._scenes) and all(
            scene.is_whole and value is not UNBOUND and is_wanted(known(value))
            for scene in self._scenes
            for value in scene.names.values(spelled)
        )
