"""CUD204: a Triton kernel gets tensors of a device that is not current."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import clues, misdirected
from cudalint.rules.common.declaration import Probe, Report, Rule

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis

_CHOOSES_A_DEVICE = clues.ENTERS_A_DEVICE._replace(after=r"(?!(?!self|args)\w+\.device\))")
"""Entering a tensor's own device puts no tensor anywhere new."""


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
    triggers=clues.on_another_gpu(clues.LAUNCHES_A_KERNEL, _CHOOSES_A_DEVICE),
    check=check,
    probe=Probe("device", r"cannot be accessed from Triton", gpus=2),
)
