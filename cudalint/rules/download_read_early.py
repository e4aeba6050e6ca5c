"""CUD402: the host reads a `non_blocking` download before it lands."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns, host_waits
from cudalint.rules.common.declaration import Probe, Report, Rule
from cudalint.rules.common.wording import callers, tensor_name, with_its_void_test

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for race, *_ in analysis.races("download"):
        name = tensor_name(race.site, race.remedy.names, race.memory, "a host tensor")
        report = Report(
            race.site,
            f"{name} is used before its download has landed, which gives stale values and no error",
            [
                (race.earlier.site, "the download starts here, and is not awaited"),
                *callers(race.site),
            ],
            host_waits.wait_for_copy(analysis, fixer, race),
            "the caller reads it at once" * race.is_handed_back,
        )
        yield with_its_void_test(race, report)


RULE = Rule(
    "CUD402",
    "download-read-early",
    "the host reads a `non_blocking` download before it lands",
    explanation="""
        With `non_blocking=True`, a copy to the host is only queued. The tensor that it returns, or
        the pinned one that it fills, holds old bytes until the stream gets there. Reading it gives
        zeros or the last step's values. `.item()` and `.cpu()` on it do not wait, since it is
        already on the host.

        Wait for the stream, or for an event recorded after the copy. Its shape can be read at
        once, and it can be sent back on the same stream. Returning it gives a warning where no
        caller is in sight and its file has no wait, or to autograd from a `backward`. Joining the
        thread that started it is no wait. CuPy's `get(blocking=False)` counts too, as do Numba's
        and PyCUDA's copies to a pinned array on a stream, and a module that is saved or cast while
        it is downloaded.
    """,
    wrong="""
        scores = torch.rand(1000, device="cuda")
        host = scores.to("cpu", non_blocking=True)
        print(host.tolist())
    """,
    right="""
        scores = torch.rand(1000, device="cuda")
        host = scores.to("cpu", non_blocking=True)
        torch.cuda.current_stream().synchronize()
        print(host.tolist())
    """,
    fix="unsafe: waits for the stream of the copy",
    concerns=concerns.COPIES_WITHOUT_WAITING,
    check=check,
    probe=Probe(watcher="pending.Copy", notes=1, is_in_every_run=True),
)
