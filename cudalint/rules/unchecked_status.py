"""CUD501: the status of a CUDA runtime or driver call is dropped."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import called

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for seen, *_ in analysis.dropped_statuses():
        if seen.is_best_effort and not analysis.is_strict:
            continue
        wanted = seen.library.status_check
        checker = wanted and analysis.around(seen.site).library(seen.names, wanted)
        edits = fixer.pass_to(seen.site.node, checker) if checker and seen.is_discarded else None
        yield Report(
            seen.site,
            f"{called(seen.site)} returns its error and does not raise, and nothing looks at it: "
            "a failure passes in silence, or breaks an unrelated call later",
            fix=fix_from("unsafe", f"pass the status to `{checker}`", edits),
        )


RULE = Rule(
    "CUD501",
    "unchecked-status",
    "the status of a `cudart()` or `cuda.bindings` call is dropped",
    explanation="""
        These functions return an error code, so a `try` round them catches nothing. If the code is
        dropped, the program goes on without the memory, the copy or the profile that it asked for.
        A failed runtime call also leaves its error pending, and the next unrelated PyTorch
        operation raises it.

        `torch.cuda.check_error` raises at the right place. It does not clear the error: if you
        catch it, the next operation still raises, once. To ignore a status on purpose, assign it:
        `_ = cudaFree(pointer)`. A `cuda.bindings` call that cleans up, in an `except`, a `finally`
        or a function that only gives back what others acquired, or whose result is tested at
        once, is reported only with `--strict`.
    """,
    wrong="""
        torch.cuda.cudart().cudaHostUnregister(buffer.data_ptr())
    """,
    right="""
        torch.cuda.check_error(torch.cuda.cudart().cudaHostUnregister(buffer.data_ptr()))
    """,
    fix="unsafe: passes a status of `cudart()` to `torch.cuda.check_error`",
    concerns=(Concern("return_status"),),
    check=check,
    probe=Probe(watcher="status.Status", makes_the_call=True),
)
