"""A wait inside a capture. A failed capture cannot go on, so each such line has a run of its own.

In every other run the capture is ended just before the line, and the rest of it runs eagerly.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys
import traceback
import warnings
from typing import Any

import torch

from cudalint.runtime.monitor.monitor import describe
from cudalint.runtime.verify.watchers.watcher import Watcher

_ended_early: list[Any] = []


class Capture(Watcher):
    _is_on_trial = False

    def enter(self, role: int) -> None:
        graph = self.stage.monitor.graph
        is_capturing = graph is not None and torch.cuda.is_current_stream_capturing()
        if not is_capturing and not _ended_early:
            self.stage.report("")
        elif not self.stage.is_own_run:
            self.stage.report("", is_put_off=True)
            if is_capturing:
                _end_early(graph)
        else:
            self._is_on_trial = True
            if not is_capturing:
                _ended_early.append(torch.cuda.CUDAGraph())
                _ended_early[-1].capture_begin()

    def leave(self, role: int, error: BaseException | None) -> bool:
        if not self._is_on_trial:
            return False
        is_ours = isinstance(error, RuntimeError) and re.search(r"(?i)captur", str(error))
        self.stage.report(describe(error) if is_ours and isinstance(error, Exception) else "")
        if error and not is_ours:
            traceback.print_exception(error)
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        os._exit(0)


def _end_early(graph: Any) -> None:
    def in_place_of_the_end() -> None:
        del graph.capture_end
        _ended_early.clear()

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The graph may well be empty.
        graph.capture_end()
    graph.replay()
    graph.capture_end = in_place_of_the_end
    _ended_early.append(graph)
