"""Whether the failure of a call that returns a status surfaces at that call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from cudalint.runtime.monitor.monitor import describe
from cudalint.runtime.verify.watchers.watcher import Watcher

_INVALID_VALUE = 1


class Status(Watcher):
    _failure: int | None = None
    """What the call really returned, once it has."""

    def call(self, callee: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """A call that succeeds is made to report a failure."""
        result = callee(*arguments, **keywords)
        status: Any = result[0] if isinstance(result, tuple) else result
        self._failure = int(getattr(status, "value", status))
        if self._failure:
            return result
        failure = type(status)(_INVALID_VALUE)
        return (failure, *result[1:]) if isinstance(result, tuple) else failure

    def leave(self, role: int, error: BaseException | None) -> bool:
        failure, self._failure = self._failure, None
        if failure is None:
            return False
        has_surfaced = isinstance(error, torch.cuda.CudaError)
        fault = f"returned error {failure}" if failure else "was made to return an error"
        later = _pending_error() if failure else ""
        self.stage.report("" if has_surfaced else f"the call {fault}, and nothing raised{later}")
        return has_surfaced


def _pending_error() -> str:
    """Raising it clears it, so that it does not hide the next finding."""
    try:
        if torch.cuda.is_initialized() and not torch.cuda.is_current_stream_capturing():
            torch.ones(1, device="cuda")
    except RuntimeError as error:
        return f"; the next operation {describe(error)}"
    return ""
