"""CUD201: a call falls on the current device, and its work is on another."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns, misdirected
from cudalint.rules.common.declaration import Probe, Report, Rule

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    return misdirected.reports(analysis, fixer, lambda seen, firm: firm and seen.kind != "launch")


RULE = Rule(
    "CUD201",
    "wrong-device",
    "a call falls on the current device, and the work it concerns is on another",
    explanation="""
        `record()`, `wait()`, `synchronize()`, `Stream()` and `current_stream()` act on the current
        device when they are given none. That is device 0 until `set_device` or a device context
        changes it. Moving a tensor does not, nor does `with torch.device(...)`, and a new thread
        starts on device 0 again. The call then waits for, or times, a GPU that is idle. So does
        Triton's `do_bench`, and `torch.cuda.graph` with no stream captures one.

        The evidence is a device from a literal, a rank, a loop index or a command-line option that
        nothing made current, a context that has ended, or a new thread. If your own helpers make a
        device current, name them in `device-setters` or `device-contexts`.
    """,
    wrong="""
        x = torch.ones(4096, 4096, device="cuda:1")
        y = x @ x
        torch.cuda.synchronize()
    """,
    right="""
        x = torch.ones(4096, 4096, device="cuda:1")
        y = x @ x
        torch.cuda.synchronize(x.device)
    """,
    fix="unsafe: names the device, or wraps the call in `with torch.cuda.device(...)`",
    concerns=(
        *concerns.on_another_gpu(concerns.OMITS_THE_DEVICE),
        concerns.on_another_gpu("order_after_event", "make_event")[0],
    ),
    check=check,
    probe=Probe("device", gpus=2, needs_every_visit=True),
)
