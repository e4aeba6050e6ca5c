"""Once a run is over: whether each measured interval covers the work that was begun inside it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import clocks, devices, streams
from cudalint.flow.gpu.remedies.remedy import Remedy
from cudalint.flow.gpu.state.observations import EarlyStart, IntervalRead, MissedWork
from cudalint.flow.gpu.state.timeline import Work, between, covered, follows
from cudalint.flow.gpu.state.values import Record
from cudalint.flow.state.conditions import TRUE, Condition
from cudalint.flow.state.values import Unknown
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.clocks import Interval, Reading
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.sites import Site

Window = tuple[Record, Record, IntervalRead]
_HOST_CALLS_OF_A_JOB = 12
"""Past this many calls out of sight, an interval times a whole job, whose tail is of no account."""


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
            if each.seen.is_measurement and not clocks.says_it_times_the_host(each.seen.difference):
                return True
    return False


def _judge_clock(m: Machine, interval: Interval, windows: list[Window]) -> None:
    opening, closing, seen = interval.opening, interval.closing, interval.seen
    if opening.turn != closing.turn or closing.placement.capture:
        return
    inside = between(m.timeline.work, opening.tick, closing.tick)
    if not inside:
        return
    waits = between(m.timeline.waits, opening.tick, closing.tick)
    seen.may_be_open = not any(each.when.meets(interval.when) for each in waits)
    begun = (each for each in m.timeline.long_loops if opening.tick < each.start <= closing.tick)
    loops = [each for each in begun if _blocks(m, each, interval.when)]
    if _joins_two_rounds(m, interval) and _is_a_running_time(m, interval):
        return
    if any(closing.tick in loop for loop in loops):
        seen.is_measurement &= not _is_a_running_time(m, interval)
        return
    if _is_a_whole_run(m, interval) or _is_a_job(m, interval):
        return
    has_other_costs = closing.host_calls > opening.host_calls or not seen.may_be_open
    pending = _pending(m, opening.tick, closing.tick, interval.when)
    is_a_tail = any(
        work.kind == "heavy" and work not in pending and work.when.meets(interval.when)
        for work in inside
    )
    kinds = ["heavy"] + ["medium"] * (not is_a_tail) + ["light", "copy"] * (not has_other_costs)
    missed = [w for w in pending if w.kind in kinds and not any(w.tick in each for each in loops)]
    if not pending:
        _judge_the_start(m, interval, inside)
    if not missed or _is_measured_otherwise(m, interval, missed[-1], windows):
        return
    if clocks.says_it_times_the_host(seen.difference):
        return
    if _is_an_afterthought(m, interval, missed[0]) or _follows_the_bulk(m, interval, missed):
        return
    work = max(reversed(missed), key=lambda each: each.kind == "heavy")
    seen.is_assumed = not devices.is_gpu(work.device)
    if seen.is_assumed and (_is_an_epoch(m, interval) or _is_the_hosts_branch(interval, windows)):
        return
    seen.missed, seen.remedy = work, _remedy(work, closing)
    if earlier := _pending(m, 0, opening.tick, interval.when):
        seen.remedy_at_opening = _remedy(earlier[-1], opening)


def _joins_two_rounds(m: Machine, interval: Interval) -> bool:
    """Of a loop that blocks as it goes."""
    start, end = interval.opening.tick, interval.closing.tick
    around = [each for each in m.timeline.long_loops if start in each and end in each]
    is_next_round = bool(around) and start <= interval.closing.round_began
    return is_next_round and _blocks(m, min(around, key=len), interval.when)


def _judge_the_start(m: Machine, interval: Interval, inside: list[Work]) -> None:
    """A warm-up is an earlier call of what is timed, which no other interval holds."""
    opening, closing = interval.opening, interval.closing
    waits = between(m.timeline.waits, opening.tick, closing.tick)
    if all(each.is_implicit for each in waits) or clocks.says_it_times_the_host(
        interval.seen.difference
    ):
        return
    timed = {_callee(work) for work in inside if work.kind == "heavy"}
    for work in reversed(_pending(m, opening.turn_began, opening.tick, interval.when)):
        others = (each for each in m.clocks.intervals if each.when.meets(interval.when))
        laps = (range(each.opening.tick, each.closing.tick) for each in others)
        # A clock that starts in some round and outlasts the loop is there to leave a warm-up out.
        loops = (each for each in m.timeline.long_loops if _blocks(m, each, interval.when))
        rounds = (each for each in m.timeline.long_loops if closing.tick not in each)
        is_a_warm_up = any(work.tick in each and opening.tick in each for each in rounds)
        if not any(_is_the_same_call(work.site, each.site) for each in inside):
            loops = (each for each in loops if opening.tick not in each)  # It is no earlier lap.
        is_excused = any(work.tick in each for each in (*laps, *(() if is_a_warm_up else loops)))
        if work.kind == "heavy" and _callee(work) in timed and not is_excused:
            m.observe(
                EarlyStart(
                    opening.site,
                    work,
                    interval.seen,
                    _remedy(work, opening),
                    root=interval.seen.root,
                )
            )
            return


def _is_the_same_call(first: Site, second: Site) -> bool:
    ways = ([each.node for each in (site, *site.callers())] for site in (first, second))
    return next(ways) == next(ways)


def _callee(work: Work) -> object:
    node = work.site.node
    return (isinstance(node, op.Call) and op.dotted_name(node.callee)) or node


def _is_a_whole_run(m: Machine, interval: Interval) -> bool:
    """A total so far, read in each round, or that of training for many epochs."""
    opening, closing = interval.opening, interval.closing
    begun = [each for each in m.timeline.long_loops if opening.tick < each.start <= closing.tick]
    laps = (each for each in m.clocks.intervals if each.seen.difference is interval.seen.difference)
    if any(closing.tick in each for each in begun):
        return sum(each.opening is opening for each in laps) > 1
    if _starts_in_a_chosen_round(opening.site.node, closing.site.node):
        return True
    passes = _backward_passes(m)
    return any(sum(tick in each for each in begun) > 1 for tick in passes)


def _is_an_epoch(m: Machine, interval: Interval) -> bool:
    """It misses one step of many, which is too little to risk a warning on an assumption."""
    ticks = range(interval.opening.tick + 1, interval.closing.tick)
    loops = (each for each in m.timeline.passes_over_data if each.start in ticks)
    return any(tick in loop for loop in loops for tick in _backward_passes(m))


def _is_the_hosts_branch(interval: Interval, windows: list[Window]) -> bool:
    """On its other paths, the same call of the function times with events."""
    caller = interval.closing.site.caller
    ends = (end for _, end, _ in windows if end.site.caller is caller)
    return any(not each.when.meets(interval.when) for each in ends)


def _backward_passes(m: Machine) -> list[int]:
    return [each.tick for tensor in m.callbacks.gradients for each in tensor.memory.accesses]


def _starts_in_a_chosen_round(opening: op.Node, closing: op.Node) -> bool:
    """As after `if step == warm_up:`, and then it is read in the later rounds."""
    branch = op.statement_of(opening).parent
    if not isinstance(branch, op.If) or not isinstance(loop := branch.parent, op.For):
        return False
    is_chosen = isinstance(branch.test, op.Compare) and branch.test.operators == ("==",)
    is_chosen = is_chosen and bool(op.names_in(branch.test) & op.names_in(loop.target))
    return is_chosen and closing in loop.walk() and closing not in branch.walk()


def _is_a_job(m: Machine, interval: Interval) -> bool:
    """Not so a round of a loop that holds a backward pass and no loop of them, which is a step."""
    opening, closing, log = interval.opening, interval.closing, m.timeline
    calls = set(log.host_calls[opening.host_calls : closing.host_calls]) - log.calls_in_models
    passes = [tick for tick in _backward_passes(m) if opening.tick < tick < closing.tick]
    is_a_lap = any(opening.tick in each and closing.tick in each for each in log.long_loops)
    begun = (each for each in log.long_loops if opening.tick < each.start)
    is_repeated = any(tick in each for each in begun for tick in passes)
    is_a_step = is_a_lap and (len(passes) == 1 or (bool(passes) and not is_repeated))
    return len(calls) > _HOST_CALLS_OF_A_JOB and not is_a_step


def _is_an_afterthought(m: Machine, interval: Interval, work: Work) -> bool:
    """The code has waited for what the interval is about, and the rest has a clock of its own."""
    waits = between(m.timeline.waits, interval.opening.tick, work.tick)
    return any(
        wait.tick < other.opening.tick < work.tick < other.closing.tick <= interval.closing.tick
        for wait in waits
        if not wait.is_implicit
        for other in m.clocks.intervals
    )


def _follows_the_bulk(m: Machine, interval: Interval, missed: list[Work]) -> bool:
    """A long loop of heavy work has been awaited, and what is left runs once."""
    log, start = m.timeline, missed[0].tick
    loops = [each for each in log.long_loops if interval.opening.tick < each.start]
    if any(work.tick in each for each in loops for work in missed):
        return False
    for loop in loops:
        waits = [each for each in log.real_waits(loop.stop, start) if not each.is_implicit]
        heavy = (each for each in between(log.work, loop.start, loop.stop) if each.kind == "heavy")
        if any(interval.when.meets(e.when & covered(waits, e.stream, e.tick)) for e in heavy):
            return True
    return False


def _counts(m: Machine, work: Work, world: Condition) -> bool:
    if work.kind not in ("heavy", "medium", "light", "copy"):
        return False
    is_open = not work.device.type or isinstance(work.device.index, Unknown)
    is_assumed = is_open and m.sight.assumes_gpu and work.kind == "heavy"
    is_likely = is_assumed or devices.is_gpu(work.device)
    return is_likely and m.is_usual(world & work.when)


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


def _blocks(m: Machine, loop: range, world: Condition) -> bool:
    logs = (m.timeline.waits, m.timeline.doubts)
    return any(w.when.meets(world) for log in logs for w in between(log, loop.start, loop.stop))


def _is_a_running_time(m: Machine, lap: Interval) -> bool:
    """What one lap misses, the next counts, unless the host waits for it between the two."""
    laps = (each for each in m.clocks.intervals if each.seen.difference is lap.seen.difference)
    openings, end = {each.opening.site.node for each in laps}, lap.closing.tick
    readings = (each.tick for each in m.clocks.readings if each.site.node in openings)
    reopened = min((tick for tick in readings if tick >= end), default=end)
    if reopened == end and lap.closing.is_hurried:
        return False  # Only one round was run, which cannot tell.
    return not any(lap.when.implies(w.when) for w in between(m.timeline.waits, end, reopened))


def _is_measured_otherwise(
    m: Machine, interval: Interval, work: Work, windows: list[Window]
) -> bool:
    """Where the same work is also timed properly, this interval is meant to time its launch."""
    opening, closing = interval.opening.tick, interval.closing.tick

    def is_idle(start: int, end: int) -> bool:
        return all(each.is_record for each in between(m.timeline.work, *sorted((start, end))))

    if any(is_idle(opening, a.tick) and is_idle(closing, b.tick) for a, b, _ in windows):
        return True
    return any(
        other.opening.tick in (opening, closing)
        and other.closing.tick > closing
        and is_idle(closing, other.closing.tick)
        and m.timeline.may_be_finished(work.stream, work.tick, other.closing.tick).meets(work.when)
        for other in m.clocks.intervals
    )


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
