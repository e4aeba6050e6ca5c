"""Puts a dispatch mode on a thread's stack, and takes it off, at any point of the program.

torch expects modes to nest with its own guards, which restore the dispatch keys that they found.
So the switch moves only where no such guard is open, or mends the keys when it closes.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import torch

from cudalint.runtime.monitor import lines, stacks
from cudalint.runtime.patching import after, never_compiled

_INSIDE_A_GUARD = ("__torch_dispatch__", "_engine_run_backward")


class _ThisThread(threading.local):
    is_on = False
    suspensions = 0
    is_the_users = False
    """Whether the user's own code started it."""


class Switch:
    def __init__(self, mode: Any, is_wanted: Callable[[], bool]) -> None:
        self._mode = mode
        self._is_wanted = is_wanted
        self._depth = torch._C._len_torch_dispatch_stack
        self._push = torch._C._push_on_torch_dispatch_stack
        self._pop = torch._C._pop_torch_dispatch_stack
        self._backward_pass = torch._C._current_graph_task_id
        self.thread = _ThisThread()
        after(torch.inference_mode, "__exit__", lambda *_: self._mend_the_keys())

    @property
    def is_due(self) -> bool:
        return self.thread.is_on != (self._is_wanted() and not self.thread.suspensions)

    def is_in_a_backward_pass(self) -> bool:
        return bool(self._backward_pass() != -1)

    def move(self, _: FrameType | None = None) -> bool:
        """To where it is wanted. Says whether that is still to be done."""
        if self.is_due and self._may_move():
            self._pop(None) if self.thread.is_on else self._push(self._mode)
            self.thread.is_on = not self.thread.is_on
        return self.is_due

    def move_soon(self) -> None:
        """For a caller that is inside an operation."""
        if self.is_due and not self.is_in_a_backward_pass():
            lines.listen(self._move_once)

    @contextmanager
    def suspended(self) -> Iterator[None]:
        resume = self.suspend()
        try:
            yield
        finally:
            resume()

    def suspend(self) -> Callable[[], None]:
        self.thread.suspensions += 1
        self.move()

        def resume() -> None:
            self.thread.suspensions -= 1
            self.move()

        return never_compiled(resume)

    def _move_once(self, _: FrameType) -> bool:
        self.move()
        return False

    def _may_move(self) -> bool:
        """Not under another mode either, whose end would take ours off in its place."""
        if self._depth() != self.thread.is_on or self.is_in_a_backward_pass():
            return False
        if self.thread.is_on and torch._C._get_dispatch_stack_at(0) is not self._mode:
            return False
        return not any(each.f_code.co_name in _INSIDE_A_GUARD for each in stacks.frames())

    def _mend_the_keys(self) -> None:
        """The first push and the last pop set them."""
        if not self._depth():
            self._push(self._mode)
            self._pop(None)
        elif self.thread.is_on and self._may_move():
            self._push(self._pop(None))
