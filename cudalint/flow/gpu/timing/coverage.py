"""Once a run is over: whether each measured interval covers the work that was begun inside it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.gpu import devices, streams
from cudalint.flow.gpu.observations.of_clocks import EarlyStart
from cudalint.flow.gpu.observations.of_events import IntervalRead, MissedWork
from cudalint.flow.gpu.remedies.remedy import Remedy
from cudalint.flow.gpu.state.timeline import Work, WorkKind, between, covered, follows
from cudalint.flow.gpu.state.values import Record
from cudalint.flow.gpu.timing import clocks, excuses
from cudalint.flow.gpu.timing.excuses import Window
from cudalint.flow.state.conditions import TRUE, Condition
from cudalint.flow.state.values import NONE, Unknown, key_of
from cudalint.libraries import naming, pytorch_tensors
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.timing.clocks import Interval, Reading
    from cudalint.flow.state.sites import Site


def conclude(m: Machine) -> None:
    reads = [seen for seen in m.observations if isinstance(seen, IntervalRead)]
    windows = [
        (first, last, read)
        for read in reads
        for first in read.start.records
        for last in read.end.records
        if first.tick < last.tick and first.turn == last.turn and first.when.meets(last.when)
    ]
    for window in LIMITS.windows.first(windows):
        _judge_events(m, window, windows)
    for interval in m.clocks.intervals:
        _judge_clock(m, interval, windows)


def times_the_unknown(m: Machine) -> bool:
    """Whether a measured interval ends with something unawaited that may be work."""
    for each in m.clocks.intervals:
        waits = between(m.timeline.waits, each.opening.tick, each.closing.tick)
        since = max([each.opening.tick, *(w.tick for w in waits if each.when.implies(w.when))])
        if any(since <= tick < each.closing.tick for tick in m.timeline.unknown_work):
            if each.seen.is_measurement and not clocks.times_the_host(each.seen):
                return True
    return False


def may_start_early(m: Machine) -> bool:
    """Whether an interval that awaits heavy work opens before any wait, as a caller left things."""
    log = m.timeline
    for each in m.clocks.intervals:
        span = each.opening.tick, each.closing.tick
        is_awaited = not all(wait.is_implicit for wait in between(log.waits, *span))
        if is_awaited and not between(log.waits, each.opening.turn_began, span[0]):
            if any(work.kind == "heavy" for work in between(log.work, *span)):
                return True
    return False


def _judge_clock(m: Machine, interval: Interval, windows: list[Window]) -> None:
    opening, closing, seen = interval.opening, interval.closing, interval.seen
    seen.has_a_wait = excuses.blocks(m, range(opening.tick, closing.tick), interval.when)
    seen.spans_two_turns = opening.turn != closing.turn
    if seen.spans_two_turns or closing.placement.capture:
        return
    if any(e.index.signs & signs("blocks_launches") for e in (m.module, closing.site.module)):
        return
    inside = between(m.timeline.work, opening.tick, closing.tick)
    is_empty = not inside and closing.host_calls == opening.host_calls
    if is_empty or excuses.is_a_progress_meter(interval):
        return
    logs = m.timeline.waits, m.timeline.doubts_in_models
    waits = (each for log in logs for each in between(log, opening.tick, closing.tick))
    seen.may_be_open = not any(each.when.meets(interval.when) for each in waits)
    begun = (each for each in m.timeline.long_loops if opening.tick < each.start <= closing.tick)
    loops = [each for each in begun if excuses.blocks(m, each, interval.when)]
    if excuses.joins_two_rounds(m, interval) and excuses.is_a_running_time(m, interval):
        return
    if any(closing.tick in loop for loop in loops):
        seen.is_measurement &= not excuses.is_a_running_time(m, interval)
        return
    if excuses.is_a_whole_run(m, interval) or excuses.is_a_job(m, interval):
        return
    pending = _pending(m, opening.tick, closing.tick, interval.when)
    world = interval.when & pending[-1].when if pending else interval.when
    has_calls = m.timeline.has_host_calls(opening.host_calls, closing.host_calls, world)
    other_costs = has_calls, seen.has_a_wait
    is_a_tail = any(
        work.kind == "heavy" and work not in pending and work.when.meets(interval.when)
        for work in between(m.timeline.heavy_work, opening.tick, closing.tick)
    )
    kinds = ["heavy"] + ["medium"] * (not is_a_tail and not all(other_costs))
    kinds += ["light", "copy"] * (not any(other_costs))
    weighty = (each for each in pending if _weight(each, after_a_wait=seen.has_a_wait) in kinds)
    missed = [each for each in weighty if not excuses.is_paced(m, interval, each, loops)]
    missed = [each for each in missed if not (is_a_tail and _is_clipping(each))]
    if not pending:
        _judge_the_start(m, interval, inside)
    if not missed or clocks.times_the_host(seen):
        return
    if excuses.is_timed_by_events(m, interval, windows):
        seen.is_measurement = False  # Nor on a later visit, which a bound may show less of.
        return
    if excuses.has_an_awaited_twin(m, interval, missed[-1]):
        return
    if excuses.is_made_up_for(m, interval, missed[-1]):
        seen.is_measurement = False  # Nor in the earlier rounds, whose work the same wait ends.
        return
    is_an_afterthought = excuses.is_an_afterthought(m, interval, missed[0])
    if is_an_afterthought or excuses.follows_the_bulk(m, interval, missed):
        return
    work = max(reversed(missed), key=lambda each: (each.kind == "heavy", not _is_clipping(each)))
    seen.is_assumed = not devices.is_gpu(work.device)
    if seen.is_assumed and (
        excuses.is_an_epoch(m, interval, work) or excuses.is_the_hosts_branch(interval, windows)
    ):
        return
    seen.missed, seen.remedy = work, _remedy(work, closing)
    if earlier := _pending(m, 0, opening.tick, interval.when):
        seen.remedy_at_opening = _remedy(earlier[-1], opening)


def _weight(work: Work, *, after_a_wait: bool) -> WorkKind:
    """A scan or a collective is worth timing alone, and is bookkeeping after a wait."""
    is_small = _name_called(work) in pytorch_tensors.ONE_PASS or _is_a_collective(work)
    return "medium" if after_a_wait and is_small and work.kind == "heavy" else work.kind


def _judge_the_start(m: Machine, interval: Interval, inside: list[Work]) -> None:
    """A warm-up is an earlier call of what is timed. Neither it nor a pass may be another lap."""
    opening, seen = interval.opening, interval.seen
    span = opening.tick, interval.closing.tick
    waits = m.timeline.likely_waits(*span)
    if not waits or clocks.times_the_host(seen):
        return
    is_spelled = not all(each.is_implicit for each in waits)
    is_a_stage = is_spelled or _only_copies(interval, inside)
    helpers = {_helper_of(work, opening) for work in inside if work.kind == "heavy"} - {""}
    timed = {_callee(work, opening) for work in inside if work.kind == "heavy"}
    own = (each for each in inside if each.site.caller is opening.site.caller)
    called_here = {_callee(work, opening) for work in own if work.kind == "heavy"}
    for work in reversed(_pending(m, opening.turn_began, opening.tick, interval.when)):
        is_alike = not timed.isdisjoint(_may_call(work, opening))
        is_alike = work.kind == "heavy" and (is_alike or _may_be_alike(m, [work, *inside]))
        # With no wait spelled out, what two helpers share is more often a detail than a warm-up.
        is_direct = work.site.caller is opening.site.caller or _helper_of(work, opening) in helpers
        is_direct = is_direct or not called_here.isdisjoint(_may_call(work, opening))
        is_alike = is_alike and (is_spelled or is_direct)
        if _is_a_collective(work):  # Unless such are all that is timed, it only sums up a figure.
            is_alike &= all(_is_a_collective(each) for each in inside if each.kind == "heavy")
        is_alike |= is_a_stage and _is_an_earlier_pass(m, work, opening, inside)
        if is_alike and not _is_another_lap(m, interval, work, inside):
            m.observe(EarlyStart(opening.site, work, seen, _remedy(work, opening), root=seen.root))
            return


def _is_an_earlier_pass(m: Machine, work: Work, opening: Reading, inside: list[Work]) -> bool:
    """Or a product, queued by the clock's own function, or by the one that enters its timer."""
    way, node = (work.site, *work.site.callers()), work.site.node
    name = _name_called(work)
    is_a_product = isinstance(node, op.Binary) or name in pytorch_tensors.PRODUCTS
    is_a_pass = is_a_product or any(each.node in m.timeline.passes for each in way)
    if work.kind != "heavy" or not is_a_pass or _is_a_collective(work):
        return False
    is_beside = any(each.site.caller is work.site.caller for each in inside)
    is_beside = is_beside and _is_entered(opening.site.caller, work.site.caller)
    if work.tick < opening.round_began or not (is_beside or _own_call(work, opening)):
        return False
    return name == pytorch_tensors.BACKWARD or not excuses.follows_a_lap(m, work, opening)


def _is_entered(timer: Site | None, by: Site | None) -> bool:
    return bool(timer and timer.caller is by and isinstance(timer.node.parent, op.WithItem))


def _own_call(work: Work, opening: Reading) -> op.Node | None:
    """The one in the clock's function that has led to it."""
    way = (work.site, *work.site.callers())
    return next((each.node for each in way if each.caller is opening.site.caller), None)


def _helper_of(work: Work, opening: Reading) -> str:
    callee = getattr(_own_call(work, opening), "callee", None)
    return op.dotted_name(callee) if callee else ""


def _only_copies(interval: Interval, inside: list[Work]) -> bool:
    has_calls = interval.closing.host_calls > interval.opening.host_calls
    return not has_calls and all(each.kind in ("staging", "copy") for each in inside)


def _is_clipping(work: Work) -> bool:
    """Of gradients, which is small beside the pass that made them."""
    return _name_called(work).startswith(pytorch_tensors.USE_GRADIENTS)


def _is_a_collective(work: Work) -> bool:
    return bool(pytorch_tensors.COLLECTIVE.fullmatch(_name_called(work)))


def _name_called(work: Work) -> str:
    return getattr(getattr(work.site.node, "callee", None), "name", "")


def _may_be_alike(m: Machine, work: list[Work]) -> bool:
    """A first run leaves helpers unread, and a careful one will tell."""
    return not m.is_careful and any(each.site.node in m.trail.own_calls for each in work)


def _is_another_lap(m: Machine, interval: Interval, work: Work, inside: list[Work]) -> bool:
    """Of an interval that is no total round this one, or of a loop that blocks as it goes."""
    start, end = interval.opening.tick, interval.closing.tick
    others = (each for each in m.clocks.intervals if each.when.meets(interval.when))
    if any(each.opening.tick <= work.tick < each.closing.tick <= end for each in others):
        return True
    loops = [each for each in m.timeline.long_loops if work.tick in each]
    # A clock that starts in some round and outlasts the loop is there to leave a warm-up out.
    if any(start in each and end not in each for each in loops):
        return False
    if not any(_is_the_same_call(work.site, each.site) for each in inside):
        loops = [each for each in loops if start not in each]
    return any(excuses.blocks(m, each, interval.when) for each in loops)


def _is_the_same_call(first: Site, second: Site) -> bool:
    return first.node is second.node and first.calls == second.calls


def _may_call(work: Work, opening: Reading) -> set[object]:
    """Its own callee, and what the clock's function has handed to the helper that it is in."""
    handed = (op.dotted_name(e.value) for e in getattr(_own_call(work, opening), "arguments", ()))
    return {_callee(work, opening), *handed}


def _callee(work: Work, opening: Reading) -> object:
    node = work.site.node
    if isinstance(node, op.Binary):
        return node.operator, op.dotted_name(node.left), op.dotted_name(node.right)
    name = op.dotted_name(node.callee) if isinstance(node, op.Call) else ""
    if name.endswith(f".{naming.REPLAYS}") and work.site.caller is not opening.site.caller:
        # A helper replays whichever graph it has, so only the way to it tells them apart.
        way = (each.node for each in work.site.callers())
        return name, *(op.dotted_name(each.callee) for each in way if isinstance(each, op.Call))
    return name or node


def _counts(m: Machine, work: Work, world: Condition) -> bool:
    if work.kind not in ("heavy", "medium", "light", "copy"):
        return False
    is_open = not work.device.type or isinstance(work.device.index, Unknown)
    awaited = (key_of(each.index) for _, each in m.timeline.device_waits if each.index)
    is_weighty = work.kind == "heavy" or (
        work.kind == "medium" and key_of(work.device.index or NONE) in awaited
    )
    is_assumed = is_open and m.sight.assumes_gpu and is_weighty
    is_likely = is_assumed or devices.is_gpu(work.device)
    return is_likely and m.matters(world & work.when)


def _pending(m: Machine, start: int, end: int, world: Condition) -> list[Work]:
    """The work on a GPU, from between two ticks, that is pending at the second."""
    found = []
    explicit = [wait for wait in between(m.timeline.waits, start, end) if not wait.is_implicit]
    for work in LIMITS.recent_work.last(between(m.timeline.work, start, end)):
        awaited = covered(explicit, work.stream, work.tick)
        if work.when.implies(awaited) or not _counts(m, work, world):
            continue
        # A wait that the code spells out under some flag is its author's choice.
        if not (world & work.when).meets(awaited):
            done = m.timeline.may_be_finished(work.stream, work.tick, end)
            if m.is_evident(work.when & ~done, world):
                found.append(work)
    return found


def _remedy(work: Work, reading: Reading) -> Remedy:
    is_current = work.placement.streams == reading.placement.streams
    return Remedy(work.stream, work.device, reading.placement, is_current, reading.names)


def _judge_events(m: Machine, window: Window, windows: list[Window]) -> None:
    first, last, read = window
    if first.is_misdirected or last.is_misdirected:
        return
    world = first.when & last.when
    inside = [
        work
        for work in LIMITS.recent_work.last(between(m.timeline.work, first.tick, last.tick))
        if not work.is_record and work.when.meets(world)
    ]
    if not first.stream.may_be(last.stream):
        is_idle = not last.stream.follows and not any(last.stream.may_be(w.stream) for w in inside)
        if not is_idle or last.stream.kind != "new" or last.host_calls > first.host_calls:
            return
    elif any(first.tick <= each < last.tick for each in last.stream.entries):
        if last.host_calls > first.host_calls or any(w.stream is last.stream for w in inside):
            return  # It times one side stream's own work, which another is meant to overlap.
    gaps = ((work, ~_covers(m, last, work)) for work in inside)
    missed = [work for work, gap in gaps if gap and m.is_evident(gap, world & work.when)]
    is_overlap = len(missed) < len(inside) or last.host_calls > first.host_calls
    for work in reversed(missed):
        # Beside work that is covered, a copy on another stream is a prefetch.
        if work.kind in ("heavy", "medium") or (work.kind != "guess" and not is_overlap):
            others = (each for each in windows if each[0].tick < work.tick < each[1].tick)
            if not any(
                _covers(m, end, work).meets(work.when) for _, end, _ in others if end is not last
            ):
                m.observe(MissedWork(last.site, work, read.site, root=read.root))
                return


def _covers(m: Machine, end: Record, work: Work) -> Condition:
    if not streams.are_apart(end.stream, work.stream) or not work.device.may_be(end.stream.device):
        return TRUE
    paths = m.timeline.may_be_finished(work.stream, work.tick, end.tick)
    for moment in end.may_follow:
        paths |= follows(moment, work.stream, work.tick, surely=False)
    return paths
