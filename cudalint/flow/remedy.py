"""How a line of the user's code would say that it waits for some pending work."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cudalint.libraries import naming, registry

if TYPE_CHECKING:
    from cudalint.flow.modules import Module
    from cudalint.flow.observations import Site
    from cudalint.flow.spelling import Names
    from cudalint.flow.state.gpu_values import Device, Placement, Stream
    from cudalint.libraries.meaning import Library


@dataclass(slots=True, eq=False)
class Remedy:
    stream: Stream
    device: Device
    here: Placement
    is_current: bool
    """Whether the stream is the current one of its device there."""
    names: Names
    made_in: Module | None = None
    """The file that chose the device."""

    def device_wait(self, site: Site) -> list[str]:
        """The lines that wait for the device. Empty if it cannot be named there."""
        library, argument = self._library, self._device_argument
        wait = self.names.library(library.device_wait) if library.device_wait else None
        if wait is None or argument is None:
            return []
        return self._guarded(site, f"{'_ = ' * library.returns_status}{wait}({argument})")

    def stream_wait(self, site: Site) -> list[str]:
        """For the whole device, if the stream has no name there."""
        if stream := self.stream_name:
            return self._guarded(site, f"{stream}.{naming.WAIT}()")
        return self.device_wait(site)

    @property
    def stream_name(self) -> str | None:
        if self.is_current:
            return self.current_stream_name
        named = self.names.of(self.stream)
        if named or self.stream.kind != "default":
            return next(iter(named), None)
        return self._call(self._library.default_stream)

    @property
    def current_stream_name(self) -> str | None:
        return self._call(self._library.current_stream)

    def _call(self, name: str) -> str | None:
        path, argument = f"{self._library.namespace}.{name}", self._device_argument
        function = self.names.library(path) if path in registry.FUNCTIONS else None
        return f"{function}({argument})" if function and argument is not None else None

    @property
    def _library(self) -> Library:
        """Code that never names its back end gets a fix that names none."""
        library = registry.for_device(self.stream.library, self.device.type)
        code = self.names.module.program.skeleton
        is_neutral = registry.NEUTRAL.namespace in code and library.namespace not in code
        return registry.NEUTRAL if library is registry.DEFAULT and is_neutral else library

    @property
    def _device_argument(self) -> str | None:
        """Empty if the device is the current one, or nothing says that it is not."""
        if self.device.is_same(self.here.device) or not self._library.device_context:
            return ""
        if spellings := self.names.device(self.device):
            return spellings[0]
        return None if getattr(self.device.index, "origin", "") else ""

    def _guarded(self, site: Site, line: str) -> list[str]:
        """A wait raises where there is no GPU, so it must not run where the CPU may be chosen."""
        module, library = site.at_home.module, self._library
        is_gpu_only = self.device.type and not naming.CHOOSES_A_DEVICE.search(module.program.text)
        if not library.device_context or (is_gpu_only and self.made_in in (None, module)):
            return [line]
        test = self.names.library(f"{library.namespace}.{library.is_available}")
        return [f"if {test}():", f"\t{line}"] if test else []
