"""What the parts of the close watch share, and how they report."""

from __future__ import annotations

import os
import traceback
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import torch

from cudalint.runtime.monitor import stacks, threads
from cudalint.runtime.monitor.hooks import OwnEvent
from cudalint.runtime.monitor.monitor import UNSEEN_WAITS, Monitor, describe, sees_every_wait
from cudalint.runtime.monitor.ordering import Lane
from cudalint.runtime.monitor.stacks import Origin, Place
from cudalint.runtime.watch.attention import Attention
from cudalint.runtime.watch.memory import Access, Fault, Memory, Region
from cudalint.runtime.watch.set_ups import SetUps
from cudalint.runtime.watch.storages import Storages
from cudalint.runtime.watch.switch import Switch
from cudalint.runtime.watch.work import Work

_PROOFS = 4096
_EVIDENCE = {
    "CUD401": "`{later}` {does} memory that `{earlier}` on another stream may still be {doing}",
    "CUD402": "`{later}` {does} a download that nothing has waited for",
    "CUD403": "the memory was freed and given to `{earlier}`, with no order after `{later}` here",
    "CUD405": "`{later}` overwrites the source of an upload that nothing has waited for",
    "CUD406": "`{later}` {does} a tensor of `{earlier}`, whose handle has not been awaited",
}
_NOTES = {"CUD403": "the memory is used again here"}


class Watch:
    def __init__(self, monitor: Monitor, mode: Any, *, is_for_good: bool) -> None:
        self.monitor = monitor
        self.attention = Attention(is_for_good=is_for_good)
        self.memory = Memory(monitor.ordering, self._report, self._has_finished)
        self.storages = Storages(self.memory)
        self.work = Work(monitor.ordering, self._report_work)
        self.switch = Switch(mode, self._is_wanted)
        self.is_started = self.has_failed = self._was_wanted = False
        self.falls = 0
        self.set_ups = SetUps()
        self.foreign_streams: set[int] = set()
        """Those that torch did not make. They may be ordered against the default one."""
        self.on_launch: list[Callable[[Lane, Origin], None]] = []
        self.on_fault: list[Callable[[str, str], None]] = []
        self._raw_stream = torch._C._cuda_getCurrentRawStream
        self._proofs: OrderedDict[tuple[Lane, int], Any] = OrderedDict()

    def guarded(self, action: Callable[..., object], *arguments: Any) -> None:
        """A failure of ours ends the watch, and never the program."""
        if self.has_failed or self.monitor.thread.is_ours:
            return
        try:
            with self.monitor.lock, torch._C.DisableTorchFunction():
                self.storages.sweep()
                action(*arguments)
        except Exception as error:
            self.has_failed = True
            place = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{os.path.basename(place.filename)}:{place.lineno} {describe(error)}"
            self.monitor.cannot_see(f"any more operations, as its close watch failed: {cause}")

    def stake(self) -> None:
        """The running line starts something that can race."""
        self.attention.stake(stacks.way())
        self.switch.move()

    def lane(self, device: int) -> Lane:
        return device, self._raw_stream(device)

    def origin(self) -> Origin:
        """The operations of a backward pass belong to the line that began it."""
        found = stacks.origin()
        return found if found.place else Origin(self.monitor.backward_from, False)

    def launched(self, lane: Lane, tick: int, origin: Origin, *, is_a_copy: bool = False) -> None:
        self.work.launched(threads.reader(), lane, tick, origin, is_a_copy)
        for callback in self.on_launch:
            callback(lane, origin)
        if not sees_every_wait() and lane[1] >= 0:
            self.monitor.cannot_see(UNSEEN_WAITS)
            with self.monitor.unseen():
                self._proofs[lane, tick] = OwnEvent(torch.cuda.current_stream(lane[0]))
            if len(self._proofs) > _PROOFS:
                self._proofs.popitem(last=False)

    def touch_on_host(self, key: int, region: Region, is_write: bool, operation: str) -> None:
        thread = threads.reader()
        self.memory.begin(thread)
        self.memory.touch(key, thread, Access(None, region, is_write, self.origin(), operation))

    def write_totals(self) -> None:
        seen = {"operations": self.attention.operations, "lines": len(self.attention.lines)}
        self.monitor.write({"kind": "watched", **seen, "falls": self.falls})

    def _is_wanted(self) -> bool:
        is_wanted = not self.has_failed and self.attention.is_wanted
        if not self.is_started:
            # Another thread may start CUDA, and only a thread itself can move its switch.
            return is_wanted and self.switch.thread.is_the_users
        if is_wanted != self._was_wanted:
            self._was_wanted = is_wanted
            self.falls += not is_wanted
            with self.monitor.lock:
                self.memory.look_away()
                self.work.look_afresh()
        return is_wanted

    def _has_finished(self, access: Access) -> bool:
        """Another library may have waited for it unseen, so then luck is not reported."""
        if sees_every_wait() or access.lane is None or access.lane[1] < 0:
            return False
        proof = self._proofs.get((access.lane, access.tick))
        with self.monitor.unseen():
            return proof is None or self.monitor.captured is not None or bool(proof.query())

    def _report(self, fault: Fault) -> None:
        code, later, earlier = fault
        evidence = _EVIDENCE[code].format(
            later=later.operation,
            earlier=earlier.operation,
            does="overwrites" if later.is_write else "reads",
            doing="writing" if earlier.is_write else "reading",
        )
        for callback in self.on_fault:
            callback(code, evidence)
        places = [each for each in (later.origin.place, earlier.origin.place) if each]
        if places:
            note = _NOTES.get(code, "queued here, and not awaited")
            self.monitor.report(code, places[0], evidence, places[-1] if places[1:] else None, note)

    def _report_work(self, code: str, place: Place, evidence: str, cause: Place | None) -> None:
        self.monitor.report(code, place, evidence, cause, note="the work is queued here")
