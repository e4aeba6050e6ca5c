"""Reports the reads of CuPy's events that raise. Its waits are unseen, so luck cannot be told."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from cudalint.runtime.importing import after_import
from cudalint.runtime.monitor import stacks
from cudalint.runtime.monitor.monitor import Monitor
from cudalint.runtime.patching import Method, after, wrap
from cudalint.runtime.session import Entry


def install(write: Callable[[Entry], None]) -> None:
    monitor = Monitor(write)
    recorded_at: WeakKeyDictionary[Any, stacks.Stack] = WeakKeyDictionary()

    def note(event: Any) -> None:
        recorded_at[event] = stacks.current()

    def read(original: Method, start_event: Any, end_event: Any) -> Any:
        try:
            return original(start_event, end_event)
        except RuntimeError as error:
            monitor.after_error(error, stacks.current(), recorded_at.get(end_event, ()))
            raise

    def follow(streams: ModuleType) -> None:
        after(getattr(streams, "Event", None), "record", lambda _, event, *__, **___: note(event))
        after(getattr(streams, "_BaseStream", None), "record", lambda event, *_, **__: note(event))
        wrap(streams, "get_elapsed_time", read)

    after_import("cupy.cuda.stream", follow)
