"""CUD401: a tensor is written on one stream and used on another, with no ordering."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import clues, host_waits
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import callers, tensor_name

if TYPE_CHECKING:
    from cudalint.core.edits import Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.observations import Analysis, Race


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for visits in analysis.races("streams"):
        race = visits[0]
        name = tensor_name(race.site, race.remedy.names, race.memory)
        other = race.remedy.stream_name
        where = f"`{other}`" if other and other[-1] != ")" else "another stream"
        doing, note = ("writing", "written") if race.earlier.is_write else ("reading", "read")
        yield Report(
            race.site,
            f"{name} is {'overwritten' if race.is_write else 'used'} while {where} may still be "
            f"{doing} it, which gives wrong values and no error",
            [(race.earlier.site, f"{note} on the other stream here"), *callers(race.site)],
            _fix(fixer, visits),
        )


def _fix(fixer: Fixer, visits: list[Race]) -> Fix | None:
    race = visits[0]
    here = race.remedy.current_stream_name
    others = list(dict.fromkeys(each.remedy.stream_name for each in visits))
    if (
        not here
        or None in others
        or "wait_stream" not in race.remedy.stream.library.methods["stream"]
    ):
        return None
    lines = [f"{here}.wait_stream({other})" for other in others]
    edits = host_waits.insert(fixer, race.site, lines, race.earlier.site)
    return fix_from("unsafe", f"make this stream wait for `{others[0]}`", edits)


RULE = Rule(
    "CUD401",
    "missing-stream-wait",
    "a tensor written on one stream is used on another, with no ordering",
    explanation="""
        Nothing orders two of PyTorch's streams, not even against the default one. A kernel on one
        can read a tensor that the other has not yet written, or overwrite one that it still reads.
        The result is stale values, zeros or NaNs, with no error, and often only under load.

        Both directions need a wait: the side stream for its inputs, and the main stream for the
        results. `wait_stream`, an event's `wait()` and any wait by the host all do. `record_stream`
        does not: it only keeps the memory from being reused.
    """,
    wrong="""
        side = torch.cuda.Stream()
        with torch.cuda.stream(side):
            batch = pinned.to("cuda", non_blocking=True)
        loss = batch.sum()
    """,
    right="""
        side = torch.cuda.Stream()
        with torch.cuda.stream(side):
            batch = pinned.to("cuda", non_blocking=True)
        torch.cuda.current_stream().wait_stream(side)
        loss = batch.sum()
    """,
    fix="unsafe: makes the current stream wait for the other",
    triggers=(clues.SWITCHES_STREAMS,),
    check=check,
    probe=Probe(watcher="sanitizer.Sanitizer", notes=1),
)
