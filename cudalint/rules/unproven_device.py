"""CUD206: a call falls on the current device, and nothing shows that its work is there."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.rules.common import concerns, misdirected
from cudalint.rules.common.declaration import Probe, Report, Rule

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    return misdirected.reports(analysis, fixer, lambda _, firm: not firm)


RULE = Rule(
    "CUD206",
    "unproven-device",
    "a call falls on the current device, and the work's device comes from a caller out of sight",
    explanation="""
        The function works on whichever device it is handed, but synchronizes, records or launches
        on the current one. That is right as long as every caller has made its device current, as
        most programs with one process for each GPU do. A library cannot count on it.
    """,
    wrong="""
        def warm_up(device):
            torch.ones(1024, device=device).sum()
            torch.cuda.synchronize()
    """,
    right="""
        def warm_up(device):
            torch.ones(1024, device=device).sum()
            torch.cuda.synchronize(torch.device(device).index)
    """,
    fix="unsafe: as CUD201",
    concerns=(
        Concern(concerns.OMITS_THE_DEVICE, evidence=("place compute",)),
        Concern("wait_for_device", own="gpu"),
        Concern("launch", evidence=(concerns.KERNELS,)),
    ),
    check=check,
    probe=Probe("device", gpus=2, needs_every_visit=True),
    severity="warning",
    is_strict=True,
)
