"""Feeds the monitor from torch: its GPU trace, and wrappers for what the trace leaves out."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import torch

from cudalint.runtime.monitor import muting, stacks, threads
from cudalint.runtime.monitor.listeners import Wait
from cudalint.runtime.monitor.monitor import Monitor
from cudalint.runtime.patching import (
    Method,
    NeverFreedInAFork,
    before,
    in_each_fork,
    never_compiled,
    wrap,
)
from cudalint.runtime.session import Entry

if TYPE_CHECKING:
    from cudalint.runtime.monitor.groups import Collective

installed: Monitor | None = None


def install(write: Callable[[Entry], None]) -> Monitor:
    """Hooks cannot be taken out again, so a process has one monitor."""
    global installed
    if installed is None:
        installed = monitor = Monitor(write)
        in_each_fork(lambda: setattr(monitor, "lock", threading.RLock()))
        if torch.backends.cuda.is_built():
            _Hooks(monitor).install()
    return installed


def has_a_context() -> bool:
    """Whether the current device is in use. Anything that we queued there would make it so."""
    asks = getattr(torch._C, "_cuda_hasPrimaryContext", bool)
    return bool(asks(torch.cuda.current_device()))


def torch_version() -> str:
    return str(torch.__version__)


def handle_of(event: Any) -> int | None:
    """0 until it is recorded. `None` for what is no CUDA event."""
    if isinstance(event, torch.cuda.Event):
        return int(event.cuda_event)
    is_generic = hasattr(torch, "Event") and isinstance(event, torch.Event)
    return int(event.event_id) if is_generic and event.device.type == "cuda" else None


def as_cuda_stream(stream: Any) -> Any:
    if stream is None:
        return torch.cuda.current_stream()
    if isinstance(stream, torch.cuda.Stream):
        return stream
    names = ("stream_id", "device_index", "device_type")
    return torch.cuda.Stream(**{name: getattr(stream, name) for name in names})


def stream_of(device: int, handle: int) -> Any:
    current = torch.cuda.current_stream(device)
    if current.cuda_stream == handle:
        return current
    return (
        torch.cuda.ExternalStream(handle, device) if handle else torch.cuda.default_stream(device)
    )


class OwnEvent(NeverFreedInAFork):
    """It is recorded at once, with timing."""

    def __init__(self, stream: Any) -> None:
        super().__init__()
        self._event = torch.cuda.Event(enable_timing=True)
        self._event.record(stream)

    def query(self) -> bool:
        return bool(self._event.query())

    def elapsed_time(self, later: OwnEvent) -> float:
        return float(self._event.elapsed_time(later._event))


class _Hooks:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._graphs: weakref.WeakKeyDictionary[Any, list[int]] = weakref.WeakKeyDictionary()

    def install(self) -> None:
        monitor = self._monitor
        monitor.has_a_trace = self._trace()
        if not monitor.has_a_trace:
            monitor.cannot_see("any order, as this torch has no GPU trace: only errors show")
        threads.install(self._tell)
        before(getattr(torch, "autograd", None), "_engine_run_backward", self._on_backward)
        try:
            from cudalint.runtime.monitor import copies

            copies.install(monitor, self._wait_for_the_stream_of)
        except AttributeError as error:
            monitor.cannot_see(f"the copies that block all the same, with this torch: {error}")
        generic_event, generic_stream = (
            getattr(torch, "Event", None),
            getattr(torch, "Stream", None),
        )
        wrappers: list[tuple[Any, str, Method]] = [
            (generic_stream, "record_event", self._record_on_stream),
            (generic_stream, "query", self._poll_stream),
            (torch.cuda.Stream, "query", self._poll_stream),
        ]
        for graph in (
            torch.cuda.CUDAGraph,
            getattr(getattr(torch, "accelerator", 0), "Graph", None),
        ):
            wrappers += [(graph, "capture_begin", self._begin_capture)]
            wrappers += [(graph, "capture_end", self._end_capture), (graph, "replay", self._replay)]
        for event in (torch.cuda.Event, generic_event):
            wrappers += [(event, "record", self._record), (event, "query", self._poll_event)]
            wrappers += [(event, "elapsed_time", self._read), (event, "wait", self._wait)]
            wrappers.append((event, "synchronize", self._wait_on_the_host))
        if torch.distributed.is_available():
            from cudalint.runtime.monitor import groups

            groups.listen(self._on_collective)
        for owner, name, wrapper in wrappers:
            if owner is not None and not wrap(owner, name, wrapper):
                self._monitor.cannot_see(f"{owner.__name__}.{name}, which this torch lacks")

    def _trace(self) -> bool:
        try:
            from torch.cuda import _gpu_trace as trace

            callbacks = {
                "event_record": self._on_record,
                "event_wait": self._on_stream_wait,
                "event_deletion": self._on_deletion,
                "event_synchronization": partial(self._on_host_wait, "event_is_done"),
                "stream_synchronization": partial(self._on_host_wait, "stream_is_done"),
                "device_synchronization": partial(self._on_host_wait, "device_is_done"),
            }
            registers = {
                name: getattr(trace, f"register_callback_for_{name}") for name in callbacks
            }
            self._current_device = torch._C._cuda_getDevice
            torch._C._activate_gpu_trace()
        except (ImportError, AttributeError):
            return False
        for name, callback in callbacks.items():
            registers[name](callback)
        muting.mute(torch.__path__[0], trace)
        for method in (_Hooks._on_record, _Hooks._on_stream_wait, _Hooks._on_deletion):
            never_compiled(method)
        never_compiled(_Hooks._on_host_wait)
        return True

    def _device(self) -> int:
        """The trace names no device, but fires while the stream's own is current."""
        self._monitor.thread.device = device = int(self._current_device())
        return device

    def _is_capturing(self) -> bool:
        return self._monitor.captured is not None and torch.cuda.is_current_stream_capturing()

    def _on_record(self, event: int, stream: int) -> None:
        monitor = self._monitor
        if monitor.thread.is_ours:
            return
        with monitor.lock:
            if monitor.captured is not None and self._is_capturing():
                monitor.ordering.forget(event)
            else:
                monitor.ordering.record(event, self._device(), stream)

    def _on_stream_wait(self, event: int, stream: int) -> None:
        with self._monitor.lock:
            self._monitor.ordering.stream_waits(event, self._device(), stream)

    def _on_deletion(self, event: int) -> None:
        with self._monitor.lock:
            self._monitor.ordering.forget(event)
            if self._monitor.recorded_at.pop(event, None):
                for listener in self._monitor.listeners:
                    listener.deleted(event)

    def _on_host_wait(self, operation: str, *handle: int) -> None:
        """The trace tells of a wait just before it begins."""
        monitor = self._monitor
        if monitor.thread.is_ours:
            return
        monitor.thread.host_waits += 1
        monitor.thread.open_waits += operation != "stream_is_done"
        device = () if operation == "event_is_done" else (self._device(),)
        if device and handle:
            self._announce("stream", device[0], lambda: stream_of(*device, *handle).synchronize())
        elif device:
            self._announce("device", device[0], partial(torch.cuda.synchronize, *device))
        with monitor.lock:
            getattr(monitor.ordering, operation)(*device, *handle, threads.waiter())

    def _announce(self, kind: str, subject: int, perform: Callable[[], object]) -> None:
        for listener in self._monitor.listeners if self._monitor.captured is None else ():
            listener.waiting(Wait(kind, subject, perform))

    def _wait_for_the_stream_of(self, tensor: Any) -> None:
        with torch.cuda.device(tensor.device):
            self._on_host_wait("stream_is_done", torch.cuda.current_stream().cuda_stream)

    def _tell(self, thread: int) -> None:
        with self._monitor.lock:
            self._monitor.ordering.tell(thread)

    def _on_backward(self, *_: Any, **__: Any) -> None:
        self._monitor.backward_from = stacks.origin().place or self._monitor.backward_from

    def _record(self, record: Method, event: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            result = record(event, *arguments, **keywords)
        except RuntimeError as error:
            self._monitor.after_failed_record(handle_of(event) or 0, stacks.current(), error)
            raise
        self._after_record(event, arguments[0] if arguments else keywords.get("stream"))
        return result

    def _record_on_stream(
        self, record: Method, stream: Any, *arguments: Any, **keywords: Any
    ) -> Any:
        event = record(stream, *arguments, **keywords)
        self._after_record(event, stream)
        return event

    def _after_record(self, event: Any, stream: Any) -> None:
        monitor, handle = self._monitor, handle_of(event)
        if not handle or monitor.thread.is_ours:
            return
        monitor.thread.record = handle
        stack = monitor.recorded_at[handle] = stacks.current(type(event).record)
        if monitor.captured is not None and self._is_capturing():
            monitor.captured.append(handle)
        else:
            for listener in monitor.listeners:
                listener.recorded(handle, stream, stack)

    def _poll_event(self, query: Method, event: Any) -> Any:
        is_done = query(event)
        if is_done and (handle := handle_of(event)) and self._counts_as_a_wait():
            with self._monitor.lock:
                self._monitor.ordering.event_is_done(handle, threads.waiter())
            self._monitor.thread.open_waits += 1
        return is_done

    def _poll_stream(self, query: Method, stream: Any) -> Any:
        is_done = query(stream)
        if is_done and stream.device.type == "cuda" and self._counts_as_a_wait():
            handle = as_cuda_stream(stream).cuda_stream
            with self._monitor.lock:
                self._monitor.ordering.stream_is_done(stream.device_index, handle, threads.waiter())
        return is_done

    def _counts_as_a_wait(self) -> bool:
        return not self._monitor.thread.is_ours and not stacks.drops_result()

    def _wait_on_the_host(self, wait: Method, event: Any) -> Any:
        if not self._monitor.thread.is_ours and (handle := handle_of(event)):
            self._announce("event", handle, partial(wait, event))
        return self._wait(wait, event)

    def _wait(self, wait: Method, event: Any, *arguments: Any, **keywords: Any) -> Any:
        result, handle = wait(event, *arguments, **keywords), handle_of(event)
        if handle is not None and not stacks.is_in_torch((stack := stacks.current())[0]):
            self._monitor.after_wait(bool(handle), stack)
        return result

    def _read(self, elapsed: Method, start: Any, *arguments: Any, **keywords: Any) -> Any:
        first, last = handle_of(start), handle_of([*arguments, *keywords.values(), None][0])
        if first is None or last is None or self._monitor.thread.is_ours:
            return elapsed(start, *arguments, **keywords)
        blamed, stack = self._monitor.judge(first, last), stacks.current(type(start).elapsed_time)
        try:
            result = elapsed(start, *arguments, **keywords)
        except (RuntimeError, ValueError) as error:
            self._monitor.after_read((first, last), blamed, stack, error)
            raise
        self._monitor.after_read((first, last), blamed, stack, None)
        for listener in self._monitor.listeners:
            listener.timed(first, last)
        return result

    def _begin_capture(self, begin: Method, graph: Any, *arguments: Any, **keywords: Any) -> Any:
        result = begin(graph, *arguments, **keywords)
        self._monitor.captured, self._monitor.graph = [], graph
        return result

    def _end_capture(self, end: Method, graph: Any) -> Any:
        self._graphs[graph], self._monitor.captured = self._monitor.captured or [], None
        self._monitor.graph = None
        return end(graph)

    def _replay(self, replay: Method, graph: Any) -> Any:
        result, monitor = replay(graph), self._monitor
        if events := [each for each in self._graphs.get(graph, ()) if each in monitor.recorded_at]:
            stream = torch.cuda.current_stream()
            with monitor.lock:
                for event in events:
                    monitor.ordering.record(event, stream.device_index, stream.cuda_stream)
        for listener in monitor.listeners:
            listener.replayed(graph)
        return result

    def _on_collective(self, collective: Collective) -> None:
        """NCCL's barrier blocks the host until the stream is done, with no word to the trace."""

        def on_wait(_: bool) -> None:
            self._on_host_wait("stream_is_done", torch.cuda.current_stream().cuda_stream)

        if collective.method == "barrier" and torch.cuda.is_initialized() and collective.is_nccl:
            collective.on_wait.append(on_wait)
