"""What all watchers share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from cudalint.runtime.monitor.monitor import Monitor


class Report(Protocol):
    def __call__(self, fault: str, *, is_put_off: bool = False, doubt: str = "") -> None:
        """One visit, with its evidence if the fault showed, or why it could not have shown."""


@dataclass
class Stage:
    key: str
    """The finding's, which is the same in every process."""
    monitor: Monitor
    report: Report
    hold_back: Callable[[], bool]
    """Queues a delay on the current stream, and says whether it did."""
    forces: bool
    """False under `cudalint run`, which must not delay, wait or change anything."""
    is_own_run: bool
    is_a_call: bool


class Watcher:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage

    @staticmethod
    def prepare() -> None:
        """Called as soon as torch is imported."""

    def enter(self, role: int) -> None:
        """A statement is about to run."""

    def leave(self, role: int, error: BaseException | None) -> bool:
        """True if the error is the fault's own, and the program is to go on."""
        return False

    def call(self, callee: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """Makes the finding's own call."""
        return callee(*arguments, **keywords)
