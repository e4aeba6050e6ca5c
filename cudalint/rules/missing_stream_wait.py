"""CUD401: a tensor is written on one stream and used on another, with no ordering."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns, host_waits
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import called, callers, tensor_name

if TYPE_CHECKING:
    from cudalint.core.edits import Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.gpu.observations.of_races import Race
    from cudalint.flow.outcome import Analysis
    from cudalint.flow.state.sites import Site

_OWN_WAIT = (
    "the stream waits for itself, since it is the current one inside its block; "
    "move the wait outside"
)


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for seen, *_ in analysis.unjoined_streams():
        yield Report(
            seen.site,
            f"{called(seen.site)} writes on a side stream, and the function then waits for another",
            assumption="the caller uses what is written",
        )
    races = analysis.races("streams")
    racing = {each.site.node.origin.piece for race, *_ in races for each in (race, race.earlier)}
    ends = (each.site for race, *_ in races for each in (race, race.earlier))
    in_a_race = {each.node for end in ends for each in (end, *end.callers())}
    told: set[object] = set()
    for left, *_ in analysis.writes_left_running():
        made = (left.stream.made or left.site).node
        if left.site.node.origin.piece not in racing and made not in told:
            told.add(made)
            message = f"{called(left.site)} writes on a side stream that nothing joins"
            yield Report(left.site, message, assumption="the caller uses what is written")
    waits_for_itself = {each.site.block for each, *_ in analysis.own_waits()}
    for own, *_ in analysis.own_waits():
        block = own.site.block
        if block and in_a_race.isdisjoint(block.walk()) and not own.is_made_up_for:
            yield Report(own.site, _OWN_WAIT)
    for lone, *_ in analysis.streams_thrown_away():
        if lone.site.node.origin.piece not in racing:
            message = "this stream has no name, so it waits for nothing and nothing waits for it"
            yield Report(lone.site, message, assumption="its block works on GPU data")
    unordered = [each.site for each, *_ in analysis.work_that_is_only_joined()]
    unordered += [each.site for each, *_ in analysis.work_with_no_wait() if analysis.is_strict]
    for first in unordered:
        entered = first.node.origin.piece
        if entered not in racing and entered not in told:
            told.add(entered)
            message = f"{called(first)} runs on a side stream that has waited for nothing"
            yield Report(first, message, assumption="it uses GPU data from outside the block")
    for visits in races:
        race = visits[0]
        name = tensor_name(race.site, race.remedy.names, race.memory)
        other = next(iter(race.remedy.names.of(race.remedy.stream)), None)
        where = f"`{other}`" if other else "another stream"
        doing, note = ("writing", "written") if race.earlier.is_write else ("reading", "read")
        message = (
            f"{name} is {'overwritten' if race.is_write else 'used'} while {where} may still be "
            f"{doing} it, which gives wrong values and no error"
        )
        notes = [(race.earlier.site, f"{note} on the other stream here"), *callers(race.site)]
        ahead = next((each.ahead.site for each in visits if each.ahead), None)
        if not waits_for_itself.isdisjoint(race.site.holders()):
            yield Report(race.site, f"{message}; {_OWN_WAIT}", notes, None, _assumed(race))
            continue
        if ahead is None:
            yield Report(race.site, message, notes, _fix(analysis, fixer, visits), _assumed(race))
            continue
        place = _where_the_next_is_queued(race.site, ahead)
        file = f" in {os.path.basename(place.module.path)}" * (place.module is not race.site.module)
        advice = (
            f"; the wait belongs before {called(place, 'the next is queued')}{file}, "
            "since here it would also wait for the next and end the overlap"
        )
        notes.append((place, "the wait belongs before this"))
        yield Report(race.site, message + advice, notes, None, _assumed(race))


def _assumed(race: Race) -> str:
    if race.is_handed_back:
        return "the caller uses the result"
    if race.earlier.stream.is_handed:
        return "the stream is not the current one"
    return "it is on a GPU, and the caller has not waited" * race.memory.is_handed


def _where_the_next_is_queued(use: Site, work: Site) -> Site:
    """The outermost call that leads to the work, below the function that uses the result."""
    ours = {None, *use.callers()}
    return next((s for s in reversed([work, *work.callers()]) if s.caller not in ours), work)


def _fix(analysis: Analysis, fixer: Fixer, visits: list[Race]) -> Fix | None:
    race, around = visits[0], analysis.around(visits[0].site)
    block, way = race.remedy.here.block, (race.site, *race.site.callers())
    if block and block.stream and any(e.module.is_imported and e.caller is block.call for e in way):
        return None  # Another file enters the stream, and the wait belongs there.
    here = race.remedy.current_stream(around)
    if not here or "wait_stream" not in race.remedy.stream.library.methods["stream"]:
        return None
    waits = dict.fromkeys(
        tuple(each.remedy.with_stream(around, lambda other: f"{here}.wait_stream({other})"))
        for each in visits
    )
    lines = [line for wait in waits for line in wait] if all(waits) else []
    edits = host_waits.insert(fixer, race.site, lines, race.earlier.site)
    return fix_from("unsafe", "make this stream wait for the other", edits)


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
        does not: it only keeps the memory from being reused. Nor does joining a thread. A kernel
        is taken to write what it is given as `out=`, or straight from `torch.empty`. A call of a
        model reads its parameters and buffers. A buffer of unknown origin is written by `copy_`, by
        an assignment to a slice, by `out=` and by any step in place. ONNX Runtime's
        `run_with_iobinding` uses its bound tensors on a stream of its own, unless the project
        gives a session a `user_compute_stream`.

        Half a race is enough where the other half is out of sight: a side stream that uses an
        argument, or a fresh result, before anything has waited; a result or a copy that is left on
        a stream that nothing can join; a write after which another, idle stream is joined; a
        stream that waits for itself; one that is made where it is entered, with no name; and one
        that a function runs a model on and joins, but never makes wait. Data that is uploaded,
        or handed to NumPy or along with a pinned buffer, may be on the host, and is not reported.
        With `--strict`, any block that computes on a stream that has not waited is reported.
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
    fix="unsafe: makes the current stream wait for the other, unless that would end a prefetch",
    concerns=concerns.SWITCHES_STREAMS,
    check=check,
    probe=Probe(watcher="accesses.Race", notes=1),
)
