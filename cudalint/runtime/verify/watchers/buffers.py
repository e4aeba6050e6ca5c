"""Whether a tensor that is kept is a graph's own, or one that is assigned is new to the graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from cudalint.runtime.verify.sites import SITE
from cudalint.runtime.verify.watchers.watcher import Watcher

_ORDINARY_POOL = (0, 0)


class Buffer(Watcher):
    """The fault shows at the replay that follows."""

    _allocations = 0
    _fault: str | None = None

    def enter(self, role: int) -> None:
        if role == SITE:
            self._fault, self._allocations = None, _allocations()
        elif self._fault is not None:
            self.stage.report(self._fault)

    def call(self, callee: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        result = callee(*arguments, **keywords)
        is_kept = any(map(_is_a_graphs, (*arguments, result)))
        self._fault = "a tensor in the graph's own memory was kept across a replay" * is_kept
        return result

    def leave(self, role: int, error: BaseException | None) -> bool:
        if role == SITE and self._fault is None:
            is_new = _allocations() > self._allocations
            self._fault = "the graph was replayed with a tensor made after its capture" * is_new
        return False


def _allocations() -> int:
    return int(torch.cuda.memory_stats().get("allocation.all.allocated", 0))


def _is_a_graphs(value: object) -> bool:
    address = value.data_ptr() if isinstance(value, torch.Tensor) and value.is_cuda else None
    return address is not None and any(
        0 <= address - segment["address"] < segment["total_size"]
        and tuple(segment["segment_pool_id"]) != _ORDINARY_POOL
        for segment in torch.cuda.memory_snapshot()
    )
