"""Sees each operation while the watch is on, and tells memory and work what it did."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from cudalint.runtime.monitor import copies, threads
from cudalint.runtime.monitor.hooks import as_cuda_stream
from cudalint.runtime.monitor.ordering import Lane
from cudalint.runtime.monitor.stacks import Origin
from cudalint.runtime.patching import never_compiled
from cudalint.runtime.watch.memory import Access
from cudalint.runtime.watch.schemas import Schema, schema_of
from cudalint.runtime.watch.storages import region_of, tensors_in

if TYPE_CHECKING:
    from cudalint.runtime.watch.graphs import Graphs
    from cudalint.runtime.watch.watch import Watch

_SLOWEST_LAUNCH_MS = 0.2


class Operations(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True
    watch: Watch
    graphs: Graphs

    def __init__(self) -> None:
        super().__init__()
        self.before_each: list[Callable[[], None]] = []
        self.on_copy: list[Callable[[Any], None]] = []
        """Each is given the pinned end."""
        self._used: set[object] = set()

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """torch's way of doing so would import Dynamo into every program."""
        return False

    @never_compiled
    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        watch, schema, kwargs = self.watch, schema_of(func), kwargs or {}
        if schema is None or types or watch.monitor.thread.is_ours:
            return func(*args, **kwargs)
        for callback in self.before_each:
            callback()
        with watch.monitor.lock:
            watch.storages.sweep()
            tick = watch.memory.begin(threads.reader())
        if func in self._used and not watch.set_ups.is_in_a_first_lap():
            result = func(*args, **kwargs)
        else:
            result = self._run_and_time(func, args, kwargs)
        watch.set_ups.measure(watch.guarded, self._see, schema, args, kwargs, result, tick)
        watch.switch.move_soon()
        return result

    def _run_and_time(self, func: Any, args: Any, kwargs: Any) -> Any:
        """A known operation, too, may need another kernel or more memory."""
        thread, set_ups = self.watch.monitor.thread, self.watch.set_ups
        waits, start = thread.host_waits, set_ups.start()
        result = func(*args, **kwargs)
        if func not in self._used:
            self._used.add(func)
            set_ups.count(start)
        elif thread.host_waits == waits and _is_on_a_gpu([*args, result]):
            set_ups.count(start, least_ms=_SLOWEST_LAUNCH_MS)
        return result

    def _see(self, schema: Schema, args: Any, kwargs: Any, result: Any, tick: int) -> None:
        watch, origin = self.watch, self.watch.origin()
        watch.attention.operation(origin.place)
        given = [
            (tensor, each)
            for each in schema.operands
            for tensor in tensors_in(
                args[each.position] if each.position < len(args) else kwargs.get(each.name)
            )
        ]
        if schema.name == "record_stream":
            stream = as_cuda_stream(args[1])
            for tensor, _ in given:
                lane = stream.device_index, stream.cuda_stream
                watch.memory.lend(watch.storages.key(tensor), lane)
            return
        made = tensors_in(result)
        if made:
            handed = [each for each, _ in given]
            handed += tensors_in([*args, *kwargs.values()]) if schema.has_other_tensors else []
            old = {id(each.untyped_storage()) for each in handed}
            made = [each for each in made if id(each.untyped_storage()) not in old]
        if made or schema.always_works:
            used = [
                (each, operand.is_write, schema.is_by_index and not operand.position)
                for each, operand in given
            ]
            self._note(schema, used, made, origin, tick)
            if self.graphs.has_replayed:
                self.graphs.notice_reads(args, [each for each, _ in given], origin)

    def _note(
        self,
        schema: Schema,
        used: list[tuple[Any, bool, bool]],
        made: list[Any],
        origin: Origin,
        tick: int,
    ) -> None:
        watch, thread = self.watch, threads.reader()
        given = len(used)
        used += [(each, True, False) for each in made]
        devices = [each.get_device() if each.is_cuda else None for each, _, _ in used]
        lanes: dict[int | None, Lane] = {
            each: watch.lane(each) for each in dict.fromkeys(devices) if each is not None
        }
        if lanes and self.graphs.is_capturing():
            self.graphs.capture(used if schema.fills_its_result else used[:given], made)
            return
        if watch.foreign_streams and any(e[1] in watch.foreign_streams for e in lanes.values()):
            return
        crosses = schema.is_a_copy and bool(lanes) and None in devices
        is_lent = watch.switch.is_in_a_backward_pass()  # Autograd tells the allocator itself.
        for position, (tensor, is_write, is_by_index) in enumerate(used):
            lane = lanes.get(devices[position])
            is_on_the_host = lane is None
            if crosses and is_on_the_host and _is_copied_in_place(tensor, is_write, used):
                lane = next(iter(lanes.values()))
            key = watch.storages.key(tensor) if lane else watch.storages.find(tensor)
            if key is None:
                continue
            region = region_of(tensor, is_by_index=is_by_index)
            access = Access(lane, region, is_write, origin, schema.name)
            if position >= given and not is_on_the_host:
                watch.memory.allocated(key, thread, access)
            if position < given or schema.fills_its_result:
                watch.memory.touch(key, thread, access)
                if lane and is_lent:
                    watch.memory.lend(key, lane)
                for callback in self.on_copy if lane and is_on_the_host else ():
                    callback(tensor)
        for lane in lanes.values() if given or schema.fills_its_result else ():
            watch.launched(lane, tick, origin, is_a_copy=crosses)


def _is_on_a_gpu(values: list[Any]) -> bool:
    with torch._C.DisableTorchFunction():
        return any(each.is_cuda for each in tensors_in(values))


def _is_copied_in_place(host: Any, is_written: bool, used: list[tuple[Any, bool, bool]]) -> bool:
    """Otherwise the host itself copies it, to or from a temporary, before the call returns."""
    is_converted = len({each.dtype for each, _, _ in used}) > 1
    return copies.is_pinned(host) and (is_written or not is_converted)
