"""Races between streams, as PyTorch's own sanitizer sees them in the two statements concerned."""

from __future__ import annotations

from functools import cache
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from cudalint.runtime.verify.sites import SITE
from cudalint.runtime.verify.watchers.markers import Marker
from cudalint.runtime.verify.watchers.watcher import Watcher


class Sanitizer(Watcher):
    _marker: Marker | None = None

    def enter(self, role: int) -> None:
        if role == SITE:
            _mode().errors.clear()
            if self._marker:
                self._marker.wait()  # The program goes on with right values.
        _mode().begin()

    def leave(self, role: int, error: BaseException | None) -> bool:
        _mode().end()
        if role == SITE:
            self.stage.report(next(map(_describe, _mode().errors), ""))
        else:
            self._marker = Marker.after_work(self.stage.monitor, has_waited=False)
        return False


def _describe(error: Any) -> str:
    now, before = (
        f"{str(access.operator).partition('(')[0]} ({access.type.name.lower()}, "
        f"{f'stream {access.stream:#x}' if access.stream else 'default stream'})"
        for access in (error.current_access, error.previous_access)
    )
    return f"PyTorch's sanitizer: {now} is not ordered after {before}"


@cache
def _mode() -> Any:
    """It follows every wait from now on, and sees kernels only between `begin` and `end`."""
    from torch.cuda._sanitizer import CUDASanitizerDispatchMode

    class Collecting(CUDASanitizerDispatchMode):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.errors: list[Any] = []
            self._depth = 0
            self._bases: dict[int, int] = {}
            self._launch = self.event_handler._handle_kernel_launch
            self.event_handler._handle_kernel_launch = self._collect

        def begin(self) -> None:
            self._depth += 1
            if self._depth == 1:
                self.__enter__()

        def end(self) -> None:
            self._depth -= 1
            if not self._depth:
                self.__exit__(None, None, None)

        def __torch_dispatch__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            # The sanitizer knows a tensor by its address, and a view may start further on.
            self._bases = {
                each.data_ptr(): each.untyped_storage().data_ptr()
                for each in tree_leaves((args, kwargs))
                if type(each) is torch.Tensor and each.is_cuda and each.layout is torch.strided
            }
            return super().__torch_dispatch__(func, types, args, kwargs)

        def _collect(self, stream: int, *accesses: Any) -> list[Any]:
            *addresses, operator, aliases = accesses
            read, written, outputs = ({self._bases.get(a, a) or a for a in s} for s in addresses)
            named = {self._bases.get(a, a) or a: names for a, names in aliases.items()}
            self.errors += self._launch(stream, read - written, written, outputs, operator, named)
            return []

    return Collecting()
