"""Events of our own, which say when the GPU reached a point. Nothing waits for them."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple, Protocol

from cudalint.runtime.monitor.ordering import Lane
from cudalint.runtime.patching import NeverFreedInAFork


class Event(Protocol):
    def query(self) -> bool: ...

    def elapsed_time(self, later: Any) -> float: ...


class Marker(NamedTuple):
    was_busy: bool
    """Whether its stream had unfinished work."""
    event: Event

    def since(self, earlier: Marker) -> float:
        return earlier.event.elapsed_time(self.event)


class _CupyEvent(NeverFreedInAFork):
    def __init__(self, stream: Any) -> None:
        super().__init__()
        self._event = stream.record()

    def query(self) -> bool:
        return bool(self._event.done)

    def elapsed_time(self, later: _CupyEvent) -> float:
        return float(sys.modules["cupy"].cuda.get_elapsed_time(self._event, later._event))


def on_a_stream_of_torchs(lane: Lane) -> Marker:
    from cudalint.runtime.monitor.hooks import OwnEvent, stream_of

    stream = stream_of(*lane)
    return Marker(not stream.query(), OwnEvent(stream))


def on_the_stream_of_cupys() -> dict[Lane, Marker]:
    cuda = getattr(sys.modules["cupy"], "cuda", None)
    if cuda is None or not cuda.driver.ctxGetCurrent():
        return {}
    stream = cuda.get_current_stream()
    if stream.is_capturing():
        return {}
    return {(cuda.Device().id, stream.ptr): Marker(not stream.done, _CupyEvent(stream))}
