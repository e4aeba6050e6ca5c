"""Starts the close watch in a process, and wakes it wherever something is at stake."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import nullcontext
from types import ModuleType
from typing import Any
from weakref import WeakSet

import torch

from cudalint.runtime.importing import after_import
from cudalint.runtime.monitor import stacks
from cudalint.runtime.monitor.listeners import Listener
from cudalint.runtime.monitor.monitor import Monitor
from cudalint.runtime.patching import (
    Method,
    after,
    at_exit,
    before,
    in_each_fork,
    never_compiled,
    wrap,
)
from cudalint.runtime.watch.arrays import Arrays
from cudalint.runtime.watch.devices import Devices
from cudalint.runtime.watch.graphs import OPERATIONS_OF_A_REPLAY, Graphs
from cudalint.runtime.watch.operations import Operations
from cudalint.runtime.watch.watch import Watch


def install(monitor: Monitor, *, is_for_good: bool) -> tuple[Watch, Operations]:
    """Raises `AttributeError` if this torch lacks something that it needs."""
    mode = Operations()
    watch = mode.watch = Watch(monitor, mode, is_for_good=is_for_good)
    mode.graphs, arrays, stakes = Graphs(watch), Arrays(watch), _Stakes(watch)
    mode.on_copy.append(arrays.notice_copy)
    monitor.listeners += [mode.graphs, arrays, Devices(watch), stakes]
    monitor.sees_operations = lambda: watch.switch.thread.is_on
    if torch.distributed.is_available():
        from cudalint.runtime.monitor import groups
        from cudalint.runtime.watch.collectives import Collectives

        groups.listen(Collectives(watch).starting)
    stakes.install()
    return watch, mode


class _Stakes(Listener):
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._has_compiled = False
        self._users_threads: WeakSet[threading.Thread] = WeakSet()

    def install(self) -> None:
        before(torch._C, "_cuda_setStream", self._on_switch)
        before(torch._C, "_accelerator_setStream", lambda *_: self._stake())
        before(getattr(torch, "Stream", None), "__enter__", lambda _: self._stake())
        after(torch.cuda.ExternalStream, "__new__", self._on_foreign_stream)
        after(torch.cuda, "get_stream_from_external", self._on_foreign_stream)
        before(threading.Thread, "start", self._on_new_thread)
        wrap(threading.Thread, "_bootstrap_inner", self._in_a_new_thread)
        wrap(torch.autograd, "_engine_run_backward", self._run_backward)
        after_import("torch._dynamo.eval_frame", self._keep_out_of_compiled_code)
        after_import("torch._dynamo.callback", self._time_the_compiler)
        in_each_fork(self._stop)
        at_exit(self._finish)
        torch.cuda._lazy_call(self._start)

    def copying(self) -> None:
        self._stake()

    def _start(self) -> None:
        self._watch.is_started = True
        self._watch.attention.wake()
        self._watch.switch.move()

    def _stop(self) -> None:
        self._watch.is_started = self._watch.switch.thread.is_the_users = False
        self._watch.switch.move()

    def _finish(self) -> None:
        if self._watch.is_started:
            self._watch.guarded(self._watch.work.settle)
            self._watch.write_totals()
            self._watch.switch.suspend()

    def _stake(self) -> None:
        watch = self._watch
        if not watch.switch.thread.suspensions and not watch.monitor.thread.is_ours:
            watch.stake()

    def _on_switch(self, *_: Any, **__: Any) -> None:
        self._stake()

    def _on_foreign_stream(self, stream: Any, *_: Any, **__: Any) -> None:
        if stream.cuda_stream and not self._watch.monitor.thread.is_ours:
            self._watch.foreign_streams.add(stream.cuda_stream)

    def _on_new_thread(self, thread: threading.Thread) -> None:
        if stacks.origin().is_own:
            self._users_threads.add(thread)
            self._stake() if self._watch.is_started else self._watch.attention.wake()

    def _in_a_new_thread(self, run: Method, thread: threading.Thread) -> None:
        self._watch.switch.thread.is_the_users = thread in self._users_threads
        self._watch.switch.move()
        try:
            run(thread)
        finally:
            self._watch.switch.suspend()

    def _run_backward(self, run: Method, *arguments: Any, **keywords: Any) -> Any:
        """That of compiled code is compiled when it first runs."""
        with self._watch.switch.suspended() if self._has_compiled else nullcontext():
            self._note_unseen_work()
            return run(*arguments, **keywords)

    def _keep_out_of_compiled_code(self, frames: ModuleType) -> None:
        """Under a dispatch mode, Dynamo would compile something else, or nothing."""

        @never_compiled
        def enter() -> Callable[[], None]:
            if self._watch.switch.thread.is_on:
                self._watch.attention.spend(OPERATIONS_OF_A_REPLAY)
                self._note_unseen_work()
            if not self._has_compiled:
                self._has_compiled = True
                self._watch.monitor.cannot_see("the operations of compiled code")
            leave, resume = self._watch.set_ups.enter_compiled_code(), self._watch.switch.suspend()

            @never_compiled
            def leave_and_resume() -> None:
                leave()
                resume()

            return leave_and_resume

        def add_a_hook(_: None, context: Any, *__: Any, **___: Any) -> None:
            getattr(context, "enter_exit_hooks", []).append(enter)

        after(getattr(frames, "OptimizeContext", None), "__init__", add_a_hook)

    def _time_the_compiler(self, callbacks: ModuleType) -> None:
        handler = getattr(callbacks, "CompilationCallbackHandler", None)
        before(handler, "run_start_callbacks", self._watch.set_ups.begin_compiling)
        before(handler, "run_end_callbacks", self._watch.set_ups.end_compiling)

    def _note_unseen_work(self) -> None:
        watch = self._watch
        if self._has_compiled and watch.is_started:
            with watch.monitor.lock:
                watch.work.look_afresh()
