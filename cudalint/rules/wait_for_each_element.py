"""CUD601: the host waits once for each parameter or element."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.rules.common.declaration import Probe, Report, Rule
from cudalint.rules.common.wording import called

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for seen, *_ in analysis.waits_for_each():
        message = (
            f"{called(seen.site)} waits for the GPU once for each {seen.what}; read once instead"
        )
        yield Report(seen.site, message)


RULE = Rule(
    "CUD601",
    "wait-for-each-element",
    "the host waits once for each parameter or element of a loop, where one wait would do",
    explanation="""
        Each `.item()` drains the queue, and the GPU then idles while the host launches the next
        small kernel. The result is right, and the step is slower. Keep the values on the GPU, and
        read them once after the loop; for the elements of one tensor, call `tolist()` before it. A
        number that a test needs at once is not reported.
    """,
    wrong="""
        total = 0.0
        for parameter in model.parameters():
            total += parameter.grad.norm().item()
    """,
    right="""
        norms = [parameter.grad.norm() for parameter in model.parameters()]
        total = torch.stack(norms).sum().item()
    """,
    concerns=(Concern("reads_in_a_loop", own="walks_parameters gpu"),),
    check=check,
    probe=Probe("stall", needs_every_visit=True),
    severity="warning",
    is_strict=True,
)
