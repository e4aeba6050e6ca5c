"""CUD102: a timed event was made with timing off."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import quoted

if TYPE_CHECKING:
    from cudalint.core.edits import Edit
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.gpu.state.values import Untimed
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for visits in analysis.interval_reads():
        uses = [use for read in visits for use in (read.start, read.end) if use.event.untimed]
        if not uses:
            continue
        made = {u.event.untimed.call.site.node: u.event.untimed for u in uses if u.event.untimed}
        names = list(dict.fromkeys(quoted(use.node) for use in uses))
        edits = [_turn_on(analysis, fixer, untimed) for untimed in made.values()]
        whole = [edit for each in edits for edit in each or ()] if all(edits) else None
        yield Report(
            visits[0].site,
            f"{' and '.join(names)} {'was' if len(names) == 1 else 'were'} made with timing off, "
            "so this always raises",
            [(untimed.call.site, "made here, with timing off") for untimed in made.values()],
            fix_from("safe", "turn timing on where the event is made", whole),
        )


def _turn_on(analysis: Analysis, fixer: Fixer, untimed: Untimed) -> list[Edit] | None:
    call, node = untimed.call, untimed.call.site.node
    around = analysis.around(call.site)
    # An event that processes share cannot time.
    if not call.is_written or call.get("flags") or call.get("shared") or len(call.positional) > 2:
        return None
    turn_on = f"{call.library.timing_keyword}=True"
    if untimed.by_stream:
        event = around.library(untimed.names, call.library.timing_event)
        is_bare = event and not fixer.has_arguments(node)
        return fixer.add_argument(node, f"{event}({turn_on})") if is_bare else None
    for role, value in (("timing", "True"), ("untimed", "False")):
        if flag := call.node_of(role):
            return fixer.replace_constant(flag, value)
    return fixer.add_argument(node, turn_on) if not call.library.times_by_default else None


RULE = Rule(
    "CUD102",
    "event-without-timing",
    "a timed event was made with timing off",
    explanation="""
        PyTorch's events carry no timestamp unless they are made with `enable_timing=True`, and
        `elapsed_time` raises for one that has none. The event that `stream.record_event()` makes
        when it is handed none has timing off too. CuPy's and Numba's events time by default.
    """,
    wrong="""
        start, end = torch.cuda.Event(), torch.cuda.Event()
        start.record()
        train()
        end.record()
        end.synchronize()
        print(start.elapsed_time(end))
    """,
    right="""
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        train()
        end.record()
        end.synchronize()
        print(start.elapsed_time(end))
    """,
    fix="safe: turns timing on where the event is made, or hands `record_event()` a timing event",
    concerns=(concerns.READS_AN_INTERVAL,),
    check=check,
    probe=Probe("ordering", r"enable_timing|(?i:invalid.?(?:resource.?)?handle)"),
)
