"""CUD403: a tensor that a second stream uses can be freed and reused under it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns, host_waits
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import spelled_in, tensor_name

if TYPE_CHECKING:
    from cudalint.core.edits import Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.gpu.observations.of_races import EarlyFree
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    freed = {each.memory for visits in analysis.early_frees() for each in visits}
    for pointless in analysis.own_streams_recorded():
        memories = [each.memory for each in pointless]
        is_alone = all(told is each.home for each in memories for _, told in each.recorded)
        if freed.isdisjoint(memories) and is_alone:
            message = "this names the stream that allocated the tensor, which protects nothing"
            yield Report(pointless[0].site, f"{message}; name the one that will use it")
    told = {each.made.node for visits in analysis.early_frees() for each in visits if each.made}
    for upload, *_ in analysis.untold_uploads():
        if upload.made.node not in told:
            yield Report(
                upload.site,
                "what is uploaded here belongs to the side stream, which can reuse it as soon as "
                "it is freed; call `record_stream` with the stream that uses it",
                assumption="another stream uses it",
            )
    for visits in analysis.early_frees():
        seen = visits[0]
        notes = [(seen.made, "allocated on another stream here")] if seen.made else []
        yield Report(
            seen.site,
            f"{tensor_name(seen.site, seen.remedy.names, seen.memory)} can be freed and reused "
            "while this stream still needs it, which gives wrong values and no error",
            [*notes, (seen.freed, "freed by the end of this")],
            _fix(analysis, fixer, visits),
        )


def _fix(analysis: Analysis, fixer: Fixer, visits: list[EarlyFree]) -> Fix | None:
    site, around = visits[0].site, analysis.around(visits[0].site)
    stream = visits[0].remedy.current_stream(around)
    names = dict.fromkeys(spelled_in(site, each.remedy.names.of(each.memory)) for each in visits)
    if not stream or not all(name and around.holds_a_tensor(name) for name in names):
        return None
    lines = []
    for name in filter(None, names):
        line = f"{name}.record_stream({stream})"
        lines += [line] if around.holds_a_gpu_tensor(name) else [f"if {name}.is_cuda:", f"\t{line}"]
    edits = host_waits.insert(fixer, site, lines, visits[0].made)
    return fix_from("unsafe", "tell the allocator that this stream uses it", edits)


RULE = Rule(
    "CUD403",
    "missing-record-stream",
    "a tensor used on a second stream can be freed and reused under it",
    explanation="""
        PyTorch's allocator ties memory to the stream that allocated it, and hands it out again on
        that stream as soon as the tensor is freed. A second stream that has not yet run its kernel
        then finds another tensor's values there.

        Call `record_stream` with the stream that uses the tensor, or keep the tensor until its own
        stream has waited for that one. The rule is strict because harm also needs a new
        allocation at the wrong moment, and code out of sight may hold a reference. Where the use is
        out of sight, an upload is reported if its stream waits for no other, and its class, or a
        function's file, never calls `record_stream`.
    """,
    wrong="""
        def load(side, host):
            with torch.cuda.stream(side):
                weight = host.to("cuda", non_blocking=True)
            torch.cuda.current_stream().wait_stream(side)
            return weight.sum()

        load(torch.cuda.Stream(), torch.ones(1000, pin_memory=True))
    """,
    right="""
        def load(side, host):
            with torch.cuda.stream(side):
                weight = host.to("cuda", non_blocking=True)
            torch.cuda.current_stream().wait_stream(side)
            weight.record_stream(torch.cuda.current_stream())
            return weight.sum()

        load(torch.cuda.Stream(), torch.ones(1000, pin_memory=True))
    """,
    fix="unsafe: calls `record_stream` before the use",
    concerns=concerns.SWITCHES_STREAMS,
    check=check,
    needs_lifetimes=True,
    is_strict=True,
    probe=Probe(watcher="accesses.Reuse"),
)
