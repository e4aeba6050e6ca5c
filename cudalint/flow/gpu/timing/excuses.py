"""The intervals that are right, or near enough, although work is pending at their end."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu.observations.of_events import IntervalRead
from cudalint.flow.gpu.state.timeline import Work, between, covered
from cudalint.flow.gpu.state.values import Record
from cudalint.flow.state.conditions import Condition
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.timing.clocks import Interval, Reading

Window = tuple[Record, Record, IntervalRead]

_HOST_CALLS_OF_A_JOB = 12
"""Past this many calls out of sight, an interval times a whole job, whose tail is of no account."""


def joins_two_rounds(m: Machine, interval: Interval) -> bool:
    """Of a loop that blocks as it goes."""
    start, end = interval.opening.tick, interval.closing.tick
    around = [each for each in m.timeline.long_loops if start in each and end in each]
    is_next_round = bool(around) and start <= interval.closing.round_began
    return is_next_round and blocks(m, min(around, key=len), interval.when)


def is_a_whole_run(m: Machine, interval: Interval) -> bool:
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


def is_a_progress_meter(interval: Interval) -> bool:
    """A generator that passes on the items of a loop, and keeps the time for a progress line."""
    function = op.scope_of(interval.seen.difference)
    if not isinstance(function, op.FunctionDef) or not function.is_generator:
        return False
    return any(
        isinstance(each, op.Yield) and getattr(each.value, "name", "") in op.names_in(loop.target)
        for loop in function.walk()
        if isinstance(loop, op.For) and _is_over_an_argument(loop, function)
        for each in loop.walk()
    )


def _is_over_an_argument(loop: op.For, function: op.FunctionDef) -> bool:
    """Not a count of rounds, with which a benchmark would repeat its body."""
    is_counted = getattr(getattr(loop.iterable, "callee", None), "name", "") == "range"
    arguments = {each.name for each in function.parameters}
    return not is_counted and not arguments.isdisjoint(op.names_in(loop.iterable))


def is_an_epoch(m: Machine, interval: Interval, missed: Work) -> bool:
    """It misses one batch of many, which is too little to risk a warning on an assumption."""
    ticks = range(interval.opening.tick + 1, interval.closing.tick)
    loops = [each for each in m.timeline.passes_over_data if each.start in ticks]
    way = (missed.site, *missed.site.callers())
    own = (each.node for each in way if each.caller is interval.opening.site.caller)
    if any(missed.tick in each for each in loops) and any(map(_is_in_a_loop, own)):
        return True
    return any(tick in loop for loop in loops for tick in _backward_passes(m))


def _is_in_a_loop(node: op.Node) -> bool:
    loops = op.For, op.Comprehension
    return isinstance(op.nearest(node, *loops, op.FunctionDef), loops)


def is_the_hosts_branch(interval: Interval, windows: list[Window]) -> bool:
    """On its other paths, the same call of the function times with events."""
    caller = interval.closing.site.caller
    ends = (end for _, end, _ in windows if end.site.caller is caller)
    return any(not each.when.meets(interval.when) for each in ends)


def _backward_passes(m: Machine) -> list[int]:
    return [each.tick for tensor in m.callbacks.gradients for each in tensor.memory.accesses]


def _starts_in_a_chosen_round(opening: op.Node, closing: op.Node) -> bool:
    """As after `if step == warm_up:` or `<=`, and then it is read in the later rounds."""
    branch = op.statement_of(opening).parent
    if not isinstance(branch, op.If) or not isinstance(loop := branch.parent, op.For):
        return False
    index, late = op.names_in(loop.target), op.statement_of(closing).parent
    is_early = _bound_on(index, branch) == "<" and _bound_on(index, late) != "<"
    is_chosen = is_early or _bound_on(index, branch) == "="
    return is_chosen and closing in loop.walk() and closing not in branch.walk()


def _bound_on(index: set[str], branch: op.Node | None) -> str:
    """How its test compares the loop's variable with something: by `=`, `<` or `>`."""
    test = branch.test if isinstance(branch, op.If) else None
    if not isinstance(test, op.Compare) or test.operators[1:] or not op.names_in(test) & index:
        return ""
    symbol = test.operators[0][0]
    return (
        symbol
        if op.names_in(test.operands[0]) & index
        else {"<": ">", ">": "<"}.get(symbol, symbol)
    )


def is_a_job(m: Machine, interval: Interval) -> bool:
    """Not so a round of a loop that holds a backward pass and no loop of them, which is a step."""
    opening, closing, log = interval.opening, interval.closing, m.timeline
    calls = set(log.host_calls[opening.host_calls : closing.host_calls]) - log.calls_in_models
    passes = [tick for tick in _backward_passes(m) if opening.tick < tick < closing.tick]
    is_a_lap = any(opening.tick in each and closing.tick in each for each in log.long_loops)
    begun = (each for each in log.long_loops if opening.tick < each.start)
    is_repeated = any(tick in each for each in begun for tick in passes)
    is_a_step = is_a_lap and (len(passes) == 1 or (bool(passes) and not is_repeated))
    return len(calls) > _HOST_CALLS_OF_A_JOB and not is_a_step


def is_an_afterthought(m: Machine, interval: Interval, work: Work) -> bool:
    """The code has waited for what the interval is about, and the rest has a clock of its own."""
    waits = between(m.timeline.waits, interval.opening.tick, work.tick)
    return any(
        wait.tick < other.opening.tick < work.tick < other.closing.tick <= interval.closing.tick
        for wait in waits
        if not wait.is_implicit
        for other in m.clocks.intervals
    )


def follows_the_bulk(m: Machine, interval: Interval, missed: list[Work]) -> bool:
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


def follows_a_lap(m: Machine, work: Work, opening: Reading) -> bool:
    """What lies between two timed stages, such as a loss, was thought too small to time."""
    ends = (each.closing.tick for each in m.clocks.intervals)
    return any(opening.round_began <= each < work.tick for each in ends)


def is_paced(m: Machine, interval: Interval, work: Work, loops: list[range]) -> bool:
    """It is the last round's, of a loop that blocks on the work's own paths."""
    return any(work.tick in each and blocks(m, each, interval.when & work.when) for each in loops)


def blocks(m: Machine, loop: range, world: Condition) -> bool:
    logs = (m.timeline.waits, m.timeline.doubts)
    return any(w.when.meets(world) for log in logs for w in between(log, loop.start, loop.stop))


def is_a_running_time(m: Machine, lap: Interval) -> bool:
    """What one lap misses, the next counts, unless the host waits for it between the two."""
    laps = (each for each in m.clocks.intervals if each.seen.difference is lap.seen.difference)
    openings, end = {each.opening.site.node for each in laps}, lap.closing.tick
    readings = (each.tick for each in m.clocks.readings if each.site.node in openings)
    reopened = min((tick for tick in readings if tick >= end), default=end)
    if reopened == end and lap.closing.is_hurried:
        return False  # Only one round was run, which cannot tell.
    return not any(lap.when.implies(w.when) for w in m.timeline.likely_waits(end, reopened))


def is_timed_by_events(m: Machine, interval: Interval, windows: list[Window]) -> bool:
    """Where the same work is also timed properly, this interval is meant to time its launch."""
    opening, closing = interval.opening.tick, interval.closing.tick
    return any(_is_idle(m, opening, a.tick) and _is_idle(m, closing, b.tick) for a, b, _ in windows)


def has_an_awaited_twin(m: Machine, interval: Interval, work: Work) -> bool:
    """Likewise, where another interval goes on to wait for it."""
    opening, closing = interval.opening.tick, interval.closing.tick
    return any(
        other.opening.tick in (opening, closing)
        and other.closing.tick > closing
        and _is_idle(m, closing, other.closing.tick)
        and m.timeline.may_be_finished(work.stream, work.tick, other.closing.tick).meets(work.when)
        for other in m.clocks.intervals
    )


def is_made_up_for(m: Machine, interval: Interval, work: Work) -> bool:
    """It only goes into a total, as does a later interval that holds nothing but the wait."""
    log, total = m.timeline, _total_of(interval)
    return bool(total) and any(
        _total_of(other) == total
        and other.seen.difference is not interval.seen.difference
        and other.seen.site.caller is interval.seen.site.caller
        and interval.closing.tick <= other.opening.tick
        and _is_idle(m, other.opening.tick, other.closing.tick)
        and log.may_be_finished(work.stream, work.tick, other.closing.tick).meets(work.when)
        for other in m.clocks.intervals
    )


def _total_of(interval: Interval) -> str:
    statement = op.statement_of(interval.seen.difference)
    if isinstance(statement, op.Update) and statement.operator == "+":
        return op.dotted_name(statement.target)
    return ""


def _is_idle(m: Machine, start: int, end: int) -> bool:
    return all(each.is_record for each in between(m.timeline.work, *sorted((start, end))))
