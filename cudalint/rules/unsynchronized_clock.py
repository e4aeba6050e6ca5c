"""CUD301: a host-clock interval ends while the GPU work begun inside it is pending."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns, host_waits
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import ON_A_GPU, called, callers, with_its_void_test

if TYPE_CHECKING:
    from cudalint.core.edits import Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.gpu.observations.of_clocks import ClockInterval
    from cudalint.flow.outcome import Analysis
    from cudalint.flow.state.sites import Site

_MORE_CALLERS = 3


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for visits in analysis.clock_intervals():
        excused = {seen.difference for seen in visits if not seen.is_measurement}
        faulty = [seen for seen in visits if seen.missed and seen.difference not in excused]
        if not faulty:
            continue
        seen, work = faulty[0], faulty[0].missed
        assert work is not None
        notes = [
            (work.site, "queued here, and not awaited"),
            (seen.opening, "the clock starts here"),
        ]
        if work.source and seen.site.module is not work.source.module:
            notes.append((work.source, "the data is put on the GPU here"))
        report = Report(
            seen.site,
            f"the clock is read while {called(work.site, 'GPU work')} may still be running, "
            "so the time comes out too short",
            [*notes, *callers(seen.site), *_other_callers(faulty)],
            _fix(analysis, fixer, faulty),
            ON_A_GPU * all(each.is_assumed for each in faulty),
        )
        yield with_its_void_test(seen, report)


def _other_callers(faulty: list[ClockInterval]) -> list[tuple[Site, str]]:
    """A shared timer may be wrong for only some of its users."""
    calls = {each.site.caller.node: each.site.caller for each in faulty if each.site.caller}
    others = [*calls.values()][bool(faulty[0].site.caller) :]
    return [(each, "and from here") for each in others[:_MORE_CALLERS]]


def _fix(analysis: Analysis, fixer: Fixer, faulty: list[ClockInterval]) -> Fix | None:
    seen = faulty[0]
    assert seen.missed is not None
    around, status = analysis.around(seen.site), fixer.fresh_name("_status")
    waits = [each.remedy.device_wait(around, status) for each in faulty if each.remedy]
    if any(lines != waits[0] for lines in waits):
        return None
    edits = host_waits.insert(fixer, seen.site, waits[0], seen.missed.site)
    early = next((each for each in faulty if each.remedy_at_opening), None)
    if edits and early and early.remedy_at_opening and early.opening.node is not seen.site.node:
        lines = early.remedy_at_opening.device_wait(analysis.around(early.opening), status)
        if more := host_waits.insert(fixer, early.opening, lines, None):
            both = more + [edit for edit in edits if edit not in more]
            return fix_from("unsafe", "wait for the GPU before both reads", both)
    return fix_from("unsafe", "wait for the GPU first", edits)


RULE = Rule(
    "CUD301",
    "unsynchronized-clock",
    "a host-clock interval ends while the GPU work begun inside it is pending",
    explanation="""
        A kernel launch returns at once, so the host's clock times the launch and not the work:
        0.4 ms has been reported for 53 ms. Nothing raises. Wait before the closing read, and
        before the opening one if earlier work is still queued. A blocking read such as `.item()`
        or `.cpu()` is a wait too. A wait under `if device == "cuda"` never runs if `device` is a
        `torch.device`, which equals no string: test `device.type`.

        Where the device is out of sight, as in `x.to(config.device)`, or a model is handed in and
        trained or evaluated, it is taken to be a GPU. That gives a warning, which
        `assume-gpu = false` turns off. JAX's calls, `timeit` and pytest-benchmark count too.

        These are not reported: a deadline; a figure that nothing reads; a long loop that blocks as
        it goes; a running total, or one in minutes or hours; a pass over the data on a device that
        is only assumed; the times of a generator that shows a loader's progress; a small tail after
        a real wait; an interval beside which the same work is timed properly; one that waits under
        a flag; one whose name or label says that it times the host, as `launch_time` does; and any
        in a file that sets `CUDA_LAUNCH_BLOCKING` to 1, or hides every GPU.
    """,
    wrong="""
        x = torch.ones(8192, 8192, device="cuda")
        began = time.perf_counter()
        y = x @ x
        print(time.perf_counter() - began)
    """,
    right="""
        x = torch.ones(8192, 8192, device="cuda")
        torch.cuda.synchronize()
        began = time.perf_counter()
        y = x @ x
        torch.cuda.synchronize()
        print(time.perf_counter() - began)
    """,
    fix="unsafe: waits before the closing read, and before the opening one if work is pending",
    concerns=concerns.TIMES_ON_THE_HOST,
    check=check,
    probe=Probe(watcher="pending.Clock", notes=2, is_in_every_run=True),
)
