"""What a graph touches at each replay, and outputs that are kept across one."""

from __future__ import annotations

import ast
import weakref
from dataclasses import dataclass, field
from typing import Any

import torch

from cudalint.runtime.monitor import stacks, threads
from cudalint.runtime.monitor.listeners import Listener
from cudalint.runtime.monitor.source import source_of
from cudalint.runtime.monitor.stacks import Origin, Place
from cudalint.runtime.watch.memory import Access, Region
from cudalint.runtime.watch.storages import region_of, tensors_in
from cudalint.runtime.watch.watch import Watch

OPERATIONS_OF_A_REPLAY = 100
_KEPT = "a graph's output was kept with no `clone()`, so later replays have overwritten it"


@dataclass(eq=False)
class _Captured:
    touches: dict[tuple[int, Region], bool] = field(default_factory=dict)
    """For each part of a storage: whether it is written."""
    tensors: weakref.WeakValueDictionary[int, Any] = field(
        default_factory=weakref.WeakValueDictionary
    )
    """The storages that are still alive."""
    outputs: set[int] = field(default_factory=set)
    replays: int = 0
    replayed_at: Place | None = None
    reads: set[tuple[int, Region, Place | None]] = field(default_factory=set)
    """Since the last replay."""


class Graphs(Listener):
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._graphs: weakref.WeakKeyDictionary[Any, _Captured] = weakref.WeakKeyDictionary()
        self._searched: set[Place] = set()
        self.has_replayed = False

    def is_capturing(self) -> bool:
        graph = self._watch.monitor.graph
        return graph is not None and bool(torch.cuda.is_current_stream_capturing())

    def capture(self, used: list[tuple[Any, bool, bool]], made: list[Any]) -> None:
        captured = self._graphs.setdefault(self._watch.monitor.graph, _Captured())
        captured.outputs.update(self._watch.storages.key(each) for each in made if each.is_cuda)
        for tensor, is_write, is_by_index in used:
            if tensor.is_cuda:
                key = self._watch.storages.key(tensor)
                part = key, region_of(tensor, is_by_index=is_by_index)
                captured.touches[part] = is_write or captured.touches.get(part, False)
                captured.tensors[key] = tensor.untyped_storage()

    def replayed(self, graph: object) -> None:
        watch = self._watch
        watch.attention.spend(OPERATIONS_OF_A_REPLAY)
        watch.stake()
        if watch.switch.thread.is_on:
            watch.guarded(self._replay, self._graphs.get(graph) or _Captured())

    def notice_reads(self, arguments: Any, tensors: list[Any], origin: Origin) -> None:
        """The same output twice in one list was put there after two replays."""
        graphs = [each for each in self._graphs.values() if each.replays > 1]
        if not graphs or not origin.is_own or origin.place is None:
            return
        for tensor in tensors:
            read = self._watch.storages.find(tensor), region_of(tensor), origin.place
            for captured in (each for each in graphs if read[0] in each.outputs):
                if read in captured.reads and self._is_listed_twice(
                    tensor, arguments, origin.place
                ):
                    note = "overwritten by this replay"
                    self._watch.monitor.report(
                        "CUD407", origin.place, _KEPT, captured.replayed_at, note=note
                    )
                captured.reads.add(read)  # type: ignore[arg-type]

    def _is_listed_twice(self, tensor: Any, arguments: Any, place: Place) -> bool:
        """In the operation's own list, or in one that the line goes through."""
        is_first, nodes = place not in self._searched, source_of(place[0]).by_line[place[1]]
        self._searched.add(place)
        if not is_first or any(map(_repeats_a_value, nodes)):
            return False
        for listed in (each for each in arguments if isinstance(each, (list, tuple))):
            if [each.data_ptr() for each in tensors_in(listed)].count(tensor.data_ptr()) > 1:
                return True
        frame = next(stacks.user_frames())
        frames = (frame, frame.f_back) if frame.f_code.co_name.startswith("<") else (frame,)
        held = (each for one in filter(None, frames) for each in one.f_locals.values())
        lists = (each for each in held if type(each) is list)
        return any(sum(item is tensor for item in each) > 1 for each in lists)

    def _replay(self, captured: _Captured) -> None:
        watch, thread, origin = self._watch, threads.reader(), self._watch.origin()
        lane, tick = watch.lane(torch.cuda.current_device()), watch.memory.begin(thread)
        captured.replays, captured.replayed_at = captured.replays + 1, origin.place
        captured.reads.clear()
        self.has_replayed = True
        alive = dict(captured.tensors)
        captured.touches = {k: each for k, each in captured.touches.items() if k[0] in alive}
        for (key, region), is_write in captured.touches.items():
            watch.memory.touch(key, thread, Access(lane, region, is_write, origin, "replay"))
            watch.memory.lend(key, lane)
        watch.launched(lane, tick, origin)


def _repeats_a_value(node: ast.expr) -> bool:
    """As `[y, y]` and `[y] * 4` do, on purpose."""
    if isinstance(node, ast.BinOp):
        return isinstance(node.left, (ast.List, ast.Tuple))
    items = [ast.dump(each) for each in getattr(node, "elts", ())]
    return len(set(items)) < len(items)
