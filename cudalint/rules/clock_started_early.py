"""CUD303: a clock starts while earlier work is still queued."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns, host_waits
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import ON_A_GPU, called, callers, with_its_void_test

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for visits in analysis.early_starts():
        seen = visits[0]
        if not all(each.interval.is_measurement for each in visits):
            continue
        lines = seen.remedy.device_wait(analysis.around(seen.site), fixer.fresh_name("_status"))
        edits = host_waits.insert(fixer, seen.site, lines, seen.work.site)
        report = Report(
            seen.site,
            f"the clock starts while an earlier {called(seen.work.site, 'call')} may still be "
            "running, so the time comes out too long",
            [(seen.work.site, "queued here, and not awaited"), *callers(seen.site)],
            fix_from("unsafe", "wait for the GPU first", edits),
            ON_A_GPU * (not seen.work.device.type),
        )
        yield with_its_void_test(seen, report)


RULE = Rule(
    "CUD303",
    "clock-started-early",
    "a host clock starts while earlier work is pending, and the interval waits for it",
    explanation="""
        The wait at the end of an interval waits for all that is queued, so a warm-up that was still
        running at the start is charged to the measurement. Ten rounds of warm-up before ten timed
        ones double the figure. A warm-up is an earlier call of what is timed. A product, or a
        model's forward or backward pass, counts too if the function that reads the clock, or enters
        its timer, queued it, and the interval spells out its wait or holds only copies.
    """,
    wrong="""
        model = torch.nn.Linear(8192, 8192).cuda()
        x = torch.ones(8192, 8192, device="cuda")
        model(x)
        began = time.perf_counter()
        model(x)
        torch.cuda.synchronize()
        print(time.perf_counter() - began)
    """,
    right="""
        model = torch.nn.Linear(8192, 8192).cuda()
        x = torch.ones(8192, 8192, device="cuda")
        model(x)
        torch.cuda.synchronize()
        began = time.perf_counter()
        model(x)
        torch.cuda.synchronize()
        print(time.perf_counter() - began)
    """,
    fix="unsafe: waits before the opening read",
    concerns=concerns.TIMES_ON_THE_HOST,
    check=check,
    probe=Probe(watcher="pending.WarmUp", notes=1),
)
