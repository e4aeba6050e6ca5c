"""CUD501: the status of a CUDA runtime or driver call is dropped."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.triggers import Clue, Trigger
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import called

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis

_NOT_HANDED_ON = r"(?:^|[:;=]|return)\s*(?:[\w.]|\(\))*(?<!\w)"
_CALLS = (Clue("cu", after=r"(?:da)?(?!GetError|GetLastError)[A-Z]\w*\(", before=_NOT_HANDED_ON),)
_GETS_THE_RUNTIME = (
    Clue("cudart"),
    Clue("cuda.bindings"),
    Clue("from cuda import"),
    Clue("cuda.cuda", after=r"\b"),
)
_FUNCTION = r"\bcu(?:da)?[A-Z]\w*(?<!_t)(?=\()"
_CALLEE = rf"(?:[\w.]|\(\))*?{_FUNCTION}"
_ARGUMENTS = r"\([^()]*(?:\([^()]*(?:\([^()]*\)[^()]*)*\)[^()]*)*\)[ \t]*(?:\n|\Z)"
"""With two levels of brackets at most, and up to the end of the statement."""
_HANDED_ON = rf"\w\(\s*{_CALLEE}|\breturn {_CALLEE}(?={_ARGUMENTS})"
_READ_NEXT = (
    rf"\n([ \t]+)\(?([a-zA-Z]\w*)(?:,[^=;:\n]*)? ?= ?{_CALLEE}(?={_ARGUMENTS}"
    r"\1(?:if |assert |[\w.]+\()(?:\w+\()?\2\b(?!\s*=[^=]))"
)


def _may_drop_a_status(code: str) -> bool:
    """Not one that is an argument, is returned whole, or is the first thing that is read next."""
    kept = len(re.findall(_HANDED_ON, code)) + len(re.findall(_READ_NEXT, code))
    return len(re.findall(_FUNCTION, code)) > kept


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
        or a function such as `close`, or whose result is tested at once, is reported only with
        `--strict`.
    """,
    wrong="""
        torch.cuda.cudart().cudaHostUnregister(buffer.data_ptr())
    """,
    right="""
        torch.cuda.check_error(torch.cuda.cudart().cudaHostUnregister(buffer.data_ptr()))
    """,
    fix="unsafe: passes a status of `cudart()` to `torch.cuda.check_error`",
    triggers=(
        Trigger(
            _CALLS,
            (_GETS_THE_RUNTIME,),
            needs_callers=False,
            is_file_wide=True,
            accepts=_may_drop_a_status,
            has_rare_evidence=True,
        ),
    ),
    check=check,
    probe=Probe(watcher="status.Status", sees_the_result=True),
)
