"""A place in a stream that the program and the monitor's reports know nothing of."""

from __future__ import annotations

import time
import weakref

import torch

from cudalint.runtime.monitor.hooks import OwnEvent
from cudalint.runtime.monitor.monitor import Monitor, own_event_key, sees_every_wait

_POLL_SECONDS = 0.00005


class Marker:
    """It follows all that has been queued on the current stream."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self.key = own_event_key()
        stream = torch.cuda.current_stream()
        with monitor.unseen(), monitor.lock:
            self._event = OwnEvent(stream)
            monitor.ordering.record(self.key, stream.device_index, stream.cuda_stream)
        weakref.finalize(self, monitor.ordering.forget, self.key).atexit = False

    @classmethod
    def after_work(cls, monitor: Monitor, *, has_waited: bool) -> Marker | None:
        """`None` if the work blocked and left nothing queued, or was only captured."""
        is_in_use = torch.cuda.is_initialized() or not sees_every_wait()
        if not is_in_use or torch.cuda.is_current_stream_capturing():
            return None
        with monitor.unseen():
            is_idle = has_waited and torch.cuda.current_stream().query()
        return None if is_idle else cls(monitor)

    @property
    def is_running(self) -> bool:
        with self._monitor.unseen():
            return not self._event.query()

    @property
    def is_unawaited(self) -> bool:
        """Order counts, not luck. Where waits cannot all be seen, the GPU itself is asked."""
        with self._monitor.lock:
            is_pending = self._monitor.ordering.is_pending(self.key)
        return is_pending and (sees_every_wait() or self.is_running)

    def wait(self) -> None:
        """By polling, which orders nothing in the eyes of the monitor or the sanitizer."""
        while self.is_running:
            time.sleep(_POLL_SECONDS)
