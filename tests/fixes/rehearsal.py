"""Runs a program on the stand-in for torch, whose GPU finishes nothing until it is awaited."""

import contextlib
import io
import os
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

STAND_IN = Path(__file__).parents[1] / "runtime/stand_in"


class Outcome(NamedTuple):
    output: str
    error: type | None
    early_reads: int


def rehearse(source, *, has_gpu, flags):
    """A read that comes too early is counted and goes on, so that two runs can be compared."""
    output, error, early = io.StringIO(), None, []
    environment = {"CUDA_VISIBLE_DEVICES": "0" * has_gpu}
    with (
        mock.patch.dict(sys.modules),
        mock.patch.dict(os.environ, environment),
        mock.patch.object(sys, "path", [str(STAND_IN), *sys.path]),
        mock.patch.object(sys, "argv", ["program.py", *flags]),
        contextlib.redirect_stdout(output),
    ):
        for name in [name for name in sys.modules if name.partition(".")[0] == "torch"]:
            del sys.modules[name]
        _watch(__import__("torch"), early)
        try:
            exec(source, {"__name__": "__main__"})
        except Exception as raised:
            error = type(raised)
    return Outcome(output.getvalue(), error, len(early))


def _watch(torch, early):
    cuda, serials = torch.cuda, count(1)
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds + 1e-9)
    cuda.streams.time = clock
    sys.modules["time"] = SimpleNamespace(time=lambda: next(serials))

    class Event(cuda.Event):
        def record(self, stream=None):
            super().record(stream or cuda.current_stream())
            self.serial = next(serials)

        def elapsed_time(self, end):
            early.extend(each for each in (self, end) if not each.query())
            return self.serial * 1000 + end.serial

    class Stream(cuda.Stream):
        def __init__(self):
            cuda.current_stream()
            super().__init__()

    class Tensor:
        def __init__(self, *shape, device):
            self.device, self.is_cuda = device, device == "cuda"
            self.ready_at = cuda.current_stream().run_for(1) if self.is_cuda else 0

        def sum(self, *_):
            if self.is_cuda and max(cuda.current_stream().idle_at, clock.now) < self.ready_at:
                early.append(self)
            return Tensor(device=self.device)

        __matmul__ = sum

        def __repr__(self):
            return f"a tensor on {self.device}"

    cuda.Event, cuda.Stream, torch.ones = Event, Stream, Tensor
