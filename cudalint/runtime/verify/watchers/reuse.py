"""Whether memory that a second stream uses is freed with nothing to stop its reuse."""

from __future__ import annotations

import weakref
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from cudalint.runtime.patching import wrap
from cudalint.runtime.verify.watchers.markers import Marker
from cudalint.runtime.verify.watchers.watcher import Watcher

_recorded: weakref.WeakKeyDictionary[Any, set[int]] = weakref.WeakKeyDictionary()
"""For each storage, the streams that `record_stream` was told of."""


class _Operands(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        self.storages: list[Any] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        for each in tree_leaves((args, kwargs)):
            if isinstance(each, torch.Tensor) and each.is_cuda and each.layout is torch.strided:
                self.storages.append(each.untyped_storage())
        return func(*args, **(kwargs or {}))


class Reuse(Watcher):
    _operands: _Operands

    @staticmethod
    def prepare() -> None:
        def record_stream(original: Any, tensor: Any, stream: Any) -> Any:
            _recorded.setdefault(tensor.untyped_storage(), set()).add(stream.stream_id)
            return original(tensor, stream)

        wrap(torch.Tensor, "record_stream", record_stream)

    def enter(self, role: int) -> None:
        self._operands = _Operands()
        self._operands.__enter__()

    def leave(self, role: int, error: BaseException | None) -> bool:
        self._operands.__exit__(None, None, None)
        storages, self._operands.storages = self._operands.storages, []
        self.stage.report("")
        marker = Marker.after_work(self.stage.monitor, has_waited=False)
        if marker is None:
            return False
        user, segments = torch.cuda.current_stream(), torch.cuda.memory_snapshot()
        for storage in storages:
            home = next(
                (s for s in segments if 0 <= storage.data_ptr() - s["address"] < s["total_size"]),
                None,
            )
            if home and home["stream"] != user.cuda_stream:
                told, lane = _recorded.setdefault(storage, set()), (home["device"], home["stream"])
                check = weakref.finalize(storage, self._on_free, marker, lane, told, user.stream_id)
                check.atexit = False
        return False

    def _on_free(self, use: Marker, home: tuple[int, int], told: set[int], user: int) -> None:
        with self.stage.monitor.lock:
            is_ordered = self.stage.monitor.ordering.stream_follows(*home, use.key)
        if user not in told and not is_ordered and use.is_unawaited:
            self.stage.report("the memory was freed for reuse, and nothing had waited for this use")
