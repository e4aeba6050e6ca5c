"""CUD404: the host waits inside a graph capture."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns
from cudalint.rules.common.declaration import Probe, Report, Rule
from cudalint.rules.common.wording import called, callers

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for visits in analysis.capture_waits():
        seen = next((each for each in visits if analysis.is_strict or not each.is_optional), None)
        if seen is None:
            continue
        notes = [(seen.capture, "the capture begins here")] if seen.capture else []
        code = called(seen.site, "this")
        what = code if hasattr(seen.site.node, "callee") else f"needing the value of {code}"
        yield Report(
            seen.site,
            f"{what} makes the host wait during a graph capture, which raises",
            [*notes, *callers(seen.site)],
        )


RULE = Rule(
    "CUD404",
    "sync-during-capture",
    "the host waits, openly or by implication, inside a graph capture",
    explanation="""
        A capture records work and runs none, so there is nothing to wait for: CUDA raises, and the
        capture is lost. Besides `synchronize()`, the host waits in `.item()`, `.cpu()`, `print`, an
        `if` on a tensor, a boolean mask, `nonzero`, and a blocking upload such as
        `torch.tensor([...], device="cuda")`.

        Move the line out of the capture, make constants beforehand, and use `torch.where` in place
        of a branch. A helper can test `torch.cuda.is_current_stream_capturing()`. Where one
        in another file waits only under a flag whose value is not known, it takes `--strict`.
    """,
    wrong="""
        x = torch.ones(64, device="cuda")
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            y = x / x.max().item()
    """,
    right="""
        x = torch.ones(64, device="cuda")
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            y = x / x.max()
    """,
    concerns=(concerns.CAPTURES,),
    check=check,
    probe=Probe(watcher="capture.Capture"),
)
