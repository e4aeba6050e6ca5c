"""How a line of the user's code would say that it waits for some pending work."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cudalint.flow.gpu.remedies.surroundings import Surroundings
from cudalint.libraries import naming, registry

if TYPE_CHECKING:
    from cudalint.flow.gpu.remedies.spelling import Names
    from cudalint.flow.gpu.state.values import Device, Placement, Stream
    from cudalint.libraries.meaning import Library


@dataclass(slots=True, eq=False)
class Remedy:
    stream: Stream
    device: Device
    here: Placement
    is_current: bool
    """Whether the stream is the current one of its device there."""
    names: Names

    def device_wait(self, around: Surroundings, status: str) -> list[str]:
        """Empty if the device cannot be named there. A status goes into the variable `status`."""
        library, argument = self._library, self._device_argument(around)
        wait = around.library(self.names, library.device_wait) if library.device_wait else None
        if wait is None or argument is None:
            return []
        return self.on_a_gpu(
            around, f"{status} = " * library.returns_status + f"{wait}({argument})"
        )

    def stream_wait(self, around: Surroundings, status: str) -> list[str]:
        """For the whole device, if the stream has no name there."""
        lines = self.with_stream(around, lambda stream: f"{stream}.{naming.WAIT}()")
        return lines or self.device_wait(around, status)

    def with_stream(self, around: Surroundings, line_for: Callable[[str], str]) -> list[str]:
        """A line that uses the stream, under the test that it needs. Empty if there is none."""
        for name in [] if self.is_current else self.names.of(self.stream):
            if around.holds_a_stream(name):
                return [line_for(name)]
            if around.holds_a_stream(name, or_none=True):
                return [f"if {name} is not None:", f"\t{line_for(name)}"]
        if not self.is_current and self.stream.kind != "default":
            return []
        library = self._library
        getter = library.current_stream if self.is_current else library.default_stream
        stream = self._call(around, getter)
        return self.on_a_gpu(around, line_for(stream)) if stream else []

    def current_stream(self, around: Surroundings) -> str | None:
        """That on which the line works."""
        block = self.here.block
        if block and block.stream and block.is_one_launch:
            return next(filter(around.holds_a_stream, self.names.of(block.stream)), None)
        return self._call(around, self._library.current_stream)

    def on_a_gpu(self, around: Surroundings, line: str) -> list[str]:
        """A wait raises where there is no GPU, so it must not run where the CPU may be chosen."""
        if not self._library.device_context or around.has_a_gpu(
            registry.device_type(self._library)
        ):
            return [line]
        test = around.gpu_test(self.names, self._library)
        return [f"if {test}:", f"\t{line}"] if test else []

    def _call(self, around: Surroundings, name: str) -> str | None:
        path, argument = f"{self._library.namespace}.{name}", self._device_argument(around)
        function = around.library(self.names, path) if path in registry.FUNCTIONS else None
        return f"{function}({argument})" if function and argument is not None else None

    @property
    def _library(self) -> Library:
        """Code that never names its back end gets a fix that names none."""
        library, has_used = (
            registry.for_device(self.stream.library, self.device.type),
            self.names.has_used,
        )
        is_neutral = has_used(registry.NEUTRAL.namespace) and not has_used(library.namespace)
        return registry.NEUTRAL if library is registry.DEFAULT and is_neutral else library

    def _device_argument(self, around: Surroundings) -> str | None:
        """Empty if the device is the current one, or nothing says that it is not."""
        if self.device.is_same(self.here.device) or not self._library.device_context:
            return ""
        if spellings := around.devices(self.names, self.device):
            return spellings[0]
        return None if getattr(self.device.index, "origin", "") else ""
