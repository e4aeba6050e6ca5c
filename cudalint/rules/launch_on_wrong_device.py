"""CUD204: a Triton kernel gets tensors of a device that is not current."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns, misdirected
from cudalint.rules.common.declaration import Probe, Report, Rule

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    return misdirected.reports(analysis, fixer, lambda seen, firm: firm and seen.kind == "launch")


RULE = Rule(
    "CUD204",
    "launch-on-wrong-device",
    "a Triton kernel gets tensors of a device that is not current",
    explanation="""
        PyTorch's own operators switch to the device of their tensors. A Triton kernel does not: it
        is launched on the current device and its current stream, wherever its tensors live. It
        then fails, or reads across devices with nothing to order it against their work.
    """,
    wrong="""
        @triton.jit
        def double(data): ...

        x = torch.ones(1024, device="cuda:1")
        double[(1,)](x)
    """,
    right="""
        @triton.jit
        def double(data): ...

        x = torch.ones(1024, device="cuda:1")
        with torch.cuda.device(x.device):
            double[(1,)](x)
    """,
    fix="unsafe: wraps the launch in the tensors' device context",
    concerns=concerns.LAUNCHES_ON_ANOTHER_GPU,
    check=check,
    probe=Probe("device", r"cannot be accessed from Triton", gpus=2),
)
