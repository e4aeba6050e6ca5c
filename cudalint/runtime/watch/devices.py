"""Waits, records and launches that miss their work's device, and ranks that stray onto GPU 0."""

from __future__ import annotations

import os
from types import ModuleType
from typing import Any

import torch

from cudalint.runtime.importing import after_import
from cudalint.runtime.monitor import stacks, threads
from cudalint.runtime.monitor.listeners import Listener, Wait
from cudalint.runtime.monitor.ordering import Lane
from cudalint.runtime.monitor.stacks import Origin, Place, Stack
from cudalint.runtime.patching import before
from cudalint.runtime.watch.storages import tensors_in
from cudalint.runtime.watch.watch import Watch


class Devices(Listener):
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._chosen: tuple[int, Place | None] = 0, None
        self._on_the_first: Place | None = None
        watch.on_launch.append(self._on_launch)
        for name in ("_cuda_setDevice", "_accelerator_setDeviceIndex"):
            before(torch._C, name, self._on_choice)
        after_import("triton.runtime.jit", self._watch_launches)

    def recorded(self, event: int, stream: Any, stack: Stack) -> None:
        watch = self._watch
        watch.work.forget(event)
        if watch.switch.thread.is_on and stacks.role_of(stack[0][0]) == "user":
            is_named = stream is not None
            watch.guarded(watch.work.recorded, threads.reader(), event, stack[0], is_named)

    def deleted(self, event: int) -> None:
        self._watch.work.forget(event)

    def timed(self, start: int, end: int) -> None:
        self._watch.guarded(self._watch.work.timed, start, end)

    def waiting(self, wait: Wait) -> None:
        if self._watch.switch.thread.is_on:
            self._watch.guarded(self._judge, wait)

    def _judge(self, wait: Wait) -> None:
        work, (place, is_own) = self._watch.work, stacks.origin()
        function = next((each.f_code for each in stacks.user_frames()), None)
        work.settle(unless_in=function)
        if place is None or not is_own:
            return
        if wait.kind == "event":
            work.waits_for_an_event(function, wait.subject)
        elif wait.kind == "device" and _names_no_device():
            work.waits_for_the_current_device(threads.reader(), function, place, wait.subject)

    def _on_choice(self, device: object) -> None:
        place = stacks.origin().place
        if isinstance(device, int) and device >= 0 and place and threads.is_main():
            self._chosen = device, place
            self._watch.guarded(self._judge_the_rank)

    def _on_launch(self, lane: Lane, origin: Origin) -> None:
        if lane[0] == 0 and self._on_the_first is None and origin.place:
            self._on_the_first = origin.place
        if self._on_the_first and self._chosen[0]:
            self._judge_the_rank()

    def _judge_the_rank(self) -> None:
        (own, chosen_at), place = self._chosen, self._on_the_first
        dist = torch.distributed
        is_a_rank = "LOCAL_RANK" in os.environ or (dist.is_available() and dist.is_initialized())
        if own and place and is_a_rank:
            evidence = f"this made a context on cuda:0, in a rank whose GPU is cuda:{own}"
            self._watch.monitor.report("CUD207", place, evidence, chosen_at, note="chosen here")

    def _watch_launches(self, jit: ModuleType) -> None:
        def on_launch(_: object, *arguments: Any, **keywords: Any) -> None:
            if self._watch.switch.thread.is_on and not keywords.get("warmup"):
                self._watch.guarded(self._launch, [*arguments, *keywords.values()])

        before(jit.JITFunction, "run", on_launch)

    def _launch(self, arguments: list[Any]) -> None:
        watch, device = self._watch, torch.cuda.current_device()
        elsewhere = {each.get_device() for each in tensors_in(arguments) if each.is_cuda}
        place = stacks.origin().place
        if place and elsewhere and device not in elsewhere:
            evidence = f"launched on cuda:{device}, with its tensors on cuda:{min(elsewhere)}"
            watch.monitor.report("CUD204", place, evidence)
        elif watch.monitor.captured is None:
            watch.launched(watch.lane(device), watch.monitor.ordering.advance(), watch.origin())


def _names_no_device() -> bool:
    frames = (each for each in stacks.frames() if each.f_code.co_name == "synchronize")
    frame = next(frames, None)
    return frame is not None and frame.f_locals.get("device", 0) is None
