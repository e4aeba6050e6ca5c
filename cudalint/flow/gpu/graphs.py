"""CUDA graphs: what is captured runs at each replay, on the stream of the replay."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import devices, misdirection, streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.observations.of_calls import CaptureWait
from cudalint.flow.gpu.races import buffers
from cudalint.flow.gpu.state.machine import placed_action
from cudalint.flow.gpu.state.values import Graph, Placement, Stream
from cudalint.flow.gpu.timing import units
from cudalint.flow.gpu.unseen import stakes
from cudalint.flow.language import containers, exceptions
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.language.predicates import compare, where
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.paths import boolean, merge
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import NONE, Context, Unknown, Value, any_of, is_none, known, text
from cudalint.libraries import registry
from cudalint.libraries.meaning import Library
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


def as_graph(value: Value, library: Library = registry.DEFAULT) -> Graph:
    if isinstance(value, Unknown) and value.role is None:
        value.role = Graph(library)
    graph = known(value)
    return graph if isinstance(graph, Graph) else Graph(library)


def notice_wait(m: Machine, site: Site, *, is_outside: bool = False) -> None:
    """The host waits, for certain. With `is_outside`, it may be for what no capture holds."""
    for _ in m.split(m.placement):
        graph = m.here.capture
        if graph and not (is_outside and graph.is_relaxed) and not m.frame.is_cached:
            if m.is_evident(m.path & _has_its_arguments(m), TRUE) and not _is_in_a_raise(site.node):
                expected = exceptions.is_expected(m, m.timeline.tick + 1)
                is_optional = graph.begun is not None and _is_optional(m, graph.begun)
                m.observe(CaptureWait(site, graph.begun, is_optional, expects_error=expected))


def _has_its_arguments(m: Machine) -> Condition:
    """Nobody passes `None` for what the function would otherwise ask the GPU."""
    paths = TRUE
    for each in m.frame.arguments:
        if type(each) is Unknown and each.default is None:
            paths &= ~compare(m, each, "is", NONE)
    return paths


def _is_optional(m: Machine, begun: Site) -> bool:
    """Whether only some of the paths that left the capture's file have come here."""
    frame, entered = m.frame, m.path
    while frame.caller and frame.scope.module is not begun.module:
        frame, entered = frame.caller, frame.scope.born
    return not entered.implies(m.path)


def end_any_capture(m: Machine) -> None:
    """On every path: one that begins a capture and seems not to end it is far more likely false."""
    if any(getattr(each, "capture", None) for each in any_of(m.placement)):
        m.placement = merge(
            (when, replace(each, capture=None) if isinstance(each, Placement) else each)
            for when, each in m.options(m.placement, TRUE)
        )


def _is_in_a_raise(node: op.Node) -> bool:
    return isinstance(op.nearest(node, op.Statement), op.Raise)


def _begun(m: Machine, call: Invocation) -> Graph:
    graph = as_graph(call["graph"], call.library)
    graph.begun, graph.device = call.site, m.here.device
    m.replays.graphs = LIMITS.callbacks.last([*m.replays.graphs, graph])
    graph.is_relaxed = not is_none(call["mode"]) and text(call["mode"]) in (None, "relaxed")
    return graph


@action
def make_graph(m: Machine, call: Invocation) -> Value:
    return Graph(call.library)


@action
def capturing_graph(m: Machine, call: Invocation) -> Value:
    """A graph that is its own context, and captures on the current stream."""
    return Graph(call.library, begun=call.site)


def capture_with(m: Machine, graph: Graph) -> Callable[[], object]:
    m.timeline.wait(None, m.path)
    return devices.switch(m, replace(m.here, capture=graph))


@action
def capture_context(m: Machine, call: Invocation) -> Value:
    def enter() -> tuple[Value, Callable[[], object]]:
        m.timeline.wait(None, m.path)
        given = call["stream"]
        stream = (
            Stream(call.library, m.here.device, "new")
            if is_none(given)
            else streams.as_stream(m, given)
        )
        graph = _begun(m, call)
        judge = misdirection.notice_capture(m, call) if is_none(given) else None
        inside = replace(streams.placement_for(m.here, stream), capture=graph)
        restore = devices.switch(m, inside, stream)

        def leave() -> None:
            restore()
            if judge:
                judge(graph.work)

        return NONE, leave

    return Context(enter)


@action
def capture_callables(m: Machine, call: Invocation) -> Value:
    """It warms each up, and then captures it."""
    functions, arguments = (
        containers.contents(m, call[role]) for role in ("function", "arguments")
    )
    rows = (
        [containers.contents(m, each) for each in arguments] if len(functions) > 1 else [arguments]
    )
    for function, row in zip(functions, rows, strict=False):
        m.call(function, Invocation(call.site, row))
        leave = capture_with(m, Graph(call.library, begun=call.site))
        stakes.notice(m, "capture", call.site)
        m.call(function, Invocation(call.site, row))
        leave()
    m.timeline.wait(None, m.path)
    return units.of_a_benchmark(m, call)


@action
def begin_capture(m: Machine, call: Invocation) -> None:
    devices.change(m, partial(replace, capture=_begun(m, call)))
    stakes.notice(m, "capture", call.site)


@action
def end_capture(m: Machine, call: Invocation) -> None:
    end_any_capture(m)


@placed_action
def replay(m: Machine, call: Invocation) -> None:
    if not m.here.capture:
        graph = as_graph(call["graph"], call.library)
        buffers.notice_replay(m, graph, call.site)
        tensors.launch(m, call.site, graph.device or m.here.device, "heavy")
        for when, again in list(graph.captured):
            m.branch(when, partial(again, call.site))


@action
def is_capturing(m: Machine, call: Invocation) -> Value:
    """A caller out of sight may be capturing, too."""
    unseen = m.symbols.fact("capturing") if m.has_unseen_callers else FALSE
    inside = where(m, m.placement, lambda each: TRUE if getattr(each, "capture", None) else FALSE)
    return boolean(inside | unseen)
