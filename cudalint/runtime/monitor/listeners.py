"""What the hooks tell the parts that build on the monitor."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from cudalint.runtime.monitor.stacks import Stack


class Wait(NamedTuple):
    kind: str
    """`device`, `stream` or `event`."""
    subject: int
    """The device, or else the event's handle."""
    perform: Callable[[], object]
    """Waits as the program is about to."""


class Listener:
    def recorded(self, event: int, stream: Any, stack: Stack) -> None:
        """`stream` is `None` if the program named none."""

    def deleted(self, event: int) -> None:
        pass

    def timed(self, start: int, end: int) -> None:
        """The program has read the interval."""

    def waiting(self, wait: Wait) -> None:
        pass

    def copying(self) -> None:
        """With `non_blocking`."""

    def copied(self, source: Any, target: Any) -> None:
        pass

    def replayed(self, graph: object) -> None:
        pass
