"""CUD405: a pinned tensor is written while its `non_blocking` upload may be pending."""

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
    for race, *_ in analysis.races("upload"):
        name = tensor_name(race.site, race.remedy.names, race.memory, "a pinned tensor")
        report = Report(
            race.site,
            f"{name} is overwritten while its upload may be pending, "
            "so the GPU can get the new values in place of the old",
            [
                (race.earlier.site, "the upload starts here, and is not awaited"),
                *callers(race.site),
            ],
            host_waits.wait_for_copy(analysis, fixer, race),
        )
        yield with_its_void_test(race, report)


RULE = Rule(
    "CUD405",
    "upload-source-overwritten",
    "a pinned tensor is written while its `non_blocking` upload may be pending",
    explanation="""
        A `non_blocking` upload reads pinned memory when the stream gets to it, which may be long
        after the call. Refilling a staging buffer before then sends the next batch twice, or half
        of each, with no error.

        Wait for the stream, or for an event recorded after the upload; or take turns between two
        buffers, with an event each. A source that is not pinned is copied at once, and is safe.
    """,
    wrong="""
        staging = torch.ones(1000, pin_memory=True)
        first = staging.to("cuda", non_blocking=True)
        staging.fill_(2)
    """,
    right="""
        staging = torch.ones(1000, pin_memory=True)
        first = staging.to("cuda", non_blocking=True)
        torch.cuda.current_stream().synchronize()
        staging.fill_(2)
    """,
    fix="unsafe: waits for the stream of the upload",
    concerns=concerns.COPIES_WITHOUT_WAITING,
    check=check,
    probe=Probe(watcher="pending.Copy", notes=1),
)
