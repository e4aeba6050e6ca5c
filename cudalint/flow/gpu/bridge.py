"""The GPU's side of the protocol that the language runs against."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.gpu import (
    device_tests,
    devices,
    dispatch,
    kernels,
    managers,
    methods,
    misdirection,
    operators,
    statuses,
    streams,
)
from cudalint.flow.gpu.data import other_arrays, tensors, transfers
from cudalint.flow.gpu.jobs import early_stops, focus, launchers, processes, ranks
from cudalint.flow.gpu.races import buffers, inputs, lifetimes, presumed, protocols
from cudalint.flow.gpu.remedies.spelling import Names
from cudalint.flow.gpu.remedies.surroundings import Scene
from cudalint.flow.gpu.state.machine import AT_THE_START, Machine
from cudalint.flow.gpu.state.timeline import Timeline
from cudalint.flow.gpu.state.values import SURE_KINDS, Device, Kernel, Stream, Tensor
from cudalint.flow.gpu.timing import clocks, labels, units
from cudalint.flow.gpu.unseen import following, handed, stakes, summaries
from cudalint.flow.language import objects
from cudalint.flow.state.conditions import TRUE, Condition
from cudalint.flow.state.paths import ALWAYS_KEPT_WAYS
from cudalint.flow.state.values import (
    Function,
    Range,
    Unknown,
    Value,
    any_of,
    integer,
    key_of,
    known,
)
from cudalint.libraries import frameworks, python, pytorch_tensors
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.state.sites import Site

_OVERLAPS = inputs.SWITCHES | signs("async_copy async_collective pinned_array queue_copy")
# Importing these registers their actions.
_HANDLERS = (launchers, other_arrays, statuses)


class Bridge:
    """`language.gpu.Gpu` says what each method is for."""

    def __init__(self, m: Machine) -> None:
        self._m = m

    def now(self) -> int:
        return self._m.timeline.tick

    def may_overlap(self) -> bool:
        return bool(self._m.goal & _OVERLAPS)

    def is_idle(self) -> bool:
        return not self._m.timeline.work

    def intercept(self, callee: Value, call: Invocation) -> Value | None:
        return dispatch.intercept(self._m, callee, call)

    def call(self, callee: Value, call: Invocation) -> Value:
        return dispatch.call(self._m, callee, call)

    def wants(self, function: Function, call: Invocation) -> bool:
        return following.is_worth_following(self._m, function, call)

    def watch(self, function: Function, call: Invocation, follow: Callable[[], Value]) -> Value:
        m = self._m
        result = summaries.watch(m, function, call, follow) if m.clocks.readings else follow()
        if (given := function.piece and function.piece.result) and given.shows("make_stream pin"):
            m.sources.update({each: [given] for each in any_of(result)})
        return result

    def summarise(self, function: Function, call: Invocation) -> Value:
        return summaries.apply(self._m, function, call)

    def attribute(self, owner: Value, name: str, node: op.Node) -> Value | None:
        m = self._m
        if isinstance(known(owner), (Device, Stream, Tensor)):
            if value := devices.attribute(m, known(owner), name):
                return value
        is_called = getattr(node.parent, "callee", None) is node
        if name in frameworks.TELLS_THE_RANK and not (is_called or m.is_declaring):
            return processes.ask_for_the_rank(m, owner, name)
        if isinstance(owner, Tensor) and owner.has_tensor_attribute(name, is_a_method=is_called):
            return objects.attached(owner, name, tensors.attribute(m, owner, name))
        is_a_view = name in pytorch_tensors.VIEWS and not is_called
        if is_a_view and isinstance(used_as := known(owner), Tensor):
            return tensors.attribute(m, used_as, name)
        member = objects.member_of(m, owner, name)
        return methods.as_property(m, member, node) or member

    def item(self, owner: Value, index: Value, node: op.Node | None) -> Value | None:
        m = self._m
        if isinstance(owner, Tensor):
            return tensors.index(m, owner, index, node) if node else tensors.part(m, owner, index)
        if isinstance(owner, Unknown) and owner.dotted == python.ENVIRONMENT:
            return processes.environment_variable(m, index)
        if type(owner) is Unknown and isinstance(index, Tensor) and node:
            return handed.look_up(m, index, m.site(node))
        if kernel := owner if isinstance(owner, Kernel) else kernels.behind(owner):
            return kernels.configured(m, kernel, index)
        if type(owner) is Unknown and not owner.dotted and inputs.are_followed(m):
            return presumed.sliced(m, owner, index)
        return None

    def store(self, owner: Value, index: Value, value: Value, node: op.Node) -> bool:
        if not isinstance(owner, Tensor) or owner.is_opaque:
            if type(owner) is Unknown:
                transfers.store_into_the_unknown(self._m, owner, index, value, node)
            return False
        transfers.store(self._m, owner, index, value, node)
        return True

    def operate(self, symbol: str, operands: list[Value], node: op.Node) -> Value | None:
        return operators.operate(self._m, symbol, operands, node)

    def join(self, parts: list[Value]) -> Value | None:
        return operators.join(parts)

    def test(self, question: str, left: Value, right: Value) -> Condition | None:
        if question == "in":
            misdirection.notice_test(self._m, left, right)
            if any(isinstance(e, Tensor) and e.kind in SURE_KINDS for e in (left, right)):
                tensors.may_block(self._m)  # A list compares, and a set does not.
            return operators.contains(left, right)
        ask = operators.equal if question == "==" else operators.is_instance
        return ask(self._m, left, right)

    def notice_computed(self, result: Unknown, operands: list[Value], node: op.Node) -> None:
        inputs.notice_computed(self._m, result, operands, node)

    def notice_compared(self, left: Value, symbol: str, right: Value, node: op.Node) -> None:
        if self._m.group.ranks:
            ranks.notice_test(self._m, left, symbol, right)
        device_tests.notice(self._m, left, right, node)

    def read(self, value: Value, node: op.Node, *, is_number: bool = False) -> None:
        if self._m.clocks.readings and isinstance(node, op.Call):
            tensors.notice_conversion(self._m, value, node)
        tensors.read_on_host(self._m, value, node, if_any=SURE_KINDS if is_number else tensors.DATA)

    def enter(self, manager: Value) -> Callable[[], object]:
        return managers.enter(self._m, manager)

    def run_block(self, body: Callable[[], object]) -> None:
        streams.run_on_each_side(self._m, body)

    def notice_entry(self, site: Site) -> None:
        stakes.notice_entry(self._m, site)

    def notice_collected(self, element: Value, node: op.Node, holder: Value | None = None) -> None:
        if self._m.replays.graphs:
            buffers.notice_kept(self._m, self._m.site(node), holder, element)

    def notice_shown(self, values: list[Value], node: op.Node) -> None:
        if self._m.clocks.intervals or units.are_at_hand(self._m):
            labels.notice_shown(self._m, values, node)

    def notice_formatted(self, template: Value, call: Invocation) -> None:
        if self._m.clocks.intervals or units.are_at_hand(self._m):
            labels.notice_formatted(self._m, template, call)

    def notice_keyed(self, key: Value, value: Value, node: op.Node) -> None:
        streams.notice_keyed(key, value)
        if units.are_at_hand(self._m):
            labels.notice_entry(self._m, key, value, node)

    def notice_assigned(self, value: Value, statement: op.Assign) -> None:
        if self._m.clocks.intervals:
            clocks.notice_assigned(self._m, value, statement)

    def notice_declared(self, argument: Unknown, annotation: str) -> None:
        handed.notice_declared(self._m, argument, annotation)

    def notice_stored(self, value: Value) -> None:
        if self._m.timeline.work:
            protocols.notice_stored(self._m, value)

    def notice_yielded(self, value: Value, node: op.Node) -> None:
        m = self._m
        is_passed_on = m.frame.depth == 1 and not m.is_from_the_start
        if (m.frame.call_site is None or is_passed_on) and m.timeline.work:
            protocols.hand_over(m, value, m.site(node))

    def begin_loop(self, source: Value | None) -> Callable[[bool, bool], None]:
        timeline = self._m.timeline
        is_counted = source is None or isinstance(source, Range)
        if isinstance(source, Range) and integer(source.start) == 0:
            timeline.counts_of_rounds.add(key_of(source.stop))
        first, orders = timeline.tick + 1, timeline.orders_given
        timeline.latest_loop = first

        def end(is_sampled: bool, is_cut: bool) -> None:
            if is_sampled and timeline.tick >= first:
                timeline.long_loops.append(range(first, timeline.tick + 1))
                timeline.passes_over_data += [] if is_counted else timeline.long_loops[-1:]
            if is_cut and timeline.orders_given > orders:
                timeline.doubt(self._m.path)  # So may the rounds that were left out have waited.

        return end

    def checkpoint(self) -> Callable[[], None]:
        m, placement = self._m, self._m.placement
        return lambda: setattr(m, "placement", m.written(placement, m.placement))

    def set_aside(self) -> Callable[[], None]:
        m = self._m
        outer, m.timeline, m.placement = (m.timeline, m.placement), Timeline(), AT_THE_START

        def go_back() -> None:
            m.timeline, m.placement = outer

        return go_back

    def passes_over(self, statement: op.Statement) -> bool:
        return focus.passes_over(self._m, statement)

    def lose_track(self) -> None:
        LIMITS.contradictions.hit()
        self._m.timeline.assume_a_wait(self._m.path)
        self._m.trail.has_gaps = True

    def begin_statement(self, statement: op.Statement) -> None:
        m = self._m
        m.handed.tested = m.handed.tested[1], None
        if m.group.ranks and isinstance(statement, (op.Jump, op.Return)):
            early_stops.notice_jump(m, statement)
        if m.group.ranks and isinstance(statement, op.Assign):
            early_stops.notice_flag(m, statement)
        if ranks.are_told_apart(m):
            ranks.notice_statement(m)
        if m.replays.graphs:
            buffers.notice_statement(m, statement)
        if statement in m.rehearsal.watched and not m.is_declaring:
            m.rehearsal.watched[statement].append(Scene(m, Names(m)))

    def end_statement(self, statement: op.Statement, dropped: Value | None) -> None:
        m = self._m
        if dropped and isinstance(statement, op.Evaluate):
            streams.notice_uncalled(m, dropped, statement.value)
        if m.replays.count and isinstance(statement, op.Assign):
            buffers.notice_assignment(m, statement)
        if m.inputs.state and isinstance(statement, op.Assign):
            protocols.notice_published(m, statement)
        if units.are_at_hand(m) and not m.is_declaring:
            units.notice_statement(m, statement)
        if m.clocks.intervals and isinstance(statement, op.Return):
            clocks.notice_returned(m)
        has_queued = m.timeline.work or m.inputs.accesses
        if isinstance(statement, op.Return) and m.frame.call_site is None and has_queued:
            m.handed.returns.append((m.frame.last_returned, m.site(statement)))
        if m.handed.returns and m.frame.call_site is None and not m.is_declaring:
            protocols.finish_returns(m, statement)
        if m.lifetimes.loans and m.path:
            lifetimes.settle(m, m.site(statement))
        if m.path.ways > ALWAYS_KEPT_WAYS and not m.is_focused:
            ranks.bound_evenly(m, lambda: m.bound_path(_paths_worth_keeping(m)))


def _paths_worth_keeping(m: Machine) -> Iterator[Condition]:
    yield m.suspect_paths
    yield from (each.when for each in m.timeline.records[-1:])
    # A test that the code repeats, such as that for the first rank, will guard more of it.
    guards = m.trail.guards
    repeated = (each for each in guards if len(guards[each]) > 1)
    guard = max(repeated, key=lambda each: len(guards[each]), default=TRUE)
    # A search for lone collectives needs both sides of one that the paths do not depend on.
    if not ranks.are_told_apart(m) or m.path.given(guard) is not m.path:
        yield guard
