"""Events of our own, which say when the GPU reached a point. Nothing waits for them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from cudalint.runtime.monitor.ordering import Lane
from cudalint.runtime.patching import never_freed_in_a_fork


@dataclass(eq=False)
class Marker:
    was_busy: bool
    """Whether its stream had unfinished work."""
    event: Any
    is_done: Callable[[], bool]
    milliseconds_to: Callable[[Any], float]

    def since(self, earlier: Marker) -> float:
        return float(earlier.milliseconds_to(self.event))


def on_a_stream_of_torchs(lane: Lane) -> Marker:
    from cudalint.runtime.monitor.hooks import own_event, stream_of

    stream = stream_of(*lane)
    was_busy = not stream.query()
    event = own_event(stream)
    return Marker(was_busy, event, event.query, event.elapsed_time)


def on_the_stream_of_cupys() -> dict[Lane, Marker]:
    cuda = getattr(sys.modules["cupy"], "cuda", None)
    if cuda is None or not cuda.driver.ctxGetCurrent():
        return {}
    stream = cuda.get_current_stream()
    if stream.is_capturing():
        return {}
    was_busy, event = not stream.done, stream.record()
    marker = Marker(was_busy, event, lambda: event.done, partial(cuda.get_elapsed_time, event))
    return {(cuda.Device().id, stream.ptr): never_freed_in_a_fork(marker)}
