"""CUDA graphs: what is captured runs at each replay, on the stream of the replay."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cudalint.flow import devices, streams
from cudalint.flow.conditions import FALSE, TRUE
from cudalint.flow.gpu_values import Graph, Stream
from cudalint.flow.invocation import Invocation, action
from cudalint.flow.paths import boolean
from cudalint.flow.predicates import where
from cudalint.flow.values import NONE, Context, Unknown, Value, is_none, known

if TYPE_CHECKING:
    from cudalint.flow.machine import Machine


def _as_graph(call: Invocation) -> Graph:
    value = call["graph"]
    if isinstance(value, Unknown) and value.role is None:
        value.role = Graph(call.library)
    graph = known(value)
    return graph if isinstance(graph, Graph) else Graph(call.library)


@action()
def make_graph(m: Machine, call: Invocation) -> Value:
    return Graph(call.library)


@action()
def capture_context(m: Machine, call: Invocation) -> Value:
    def enter() -> tuple[Value, Callable[[], object]]:
        m.timeline.wait(None, m.path)
        given = call["stream"]
        stream = (
            Stream(call.library, m.here.device, "new")
            if is_none(given)
            else streams.as_stream(m, given)
        )
        inside = replace(streams.placement_for(m.here, stream), capture=_as_graph(call))
        return NONE, devices.switch(m, inside, stream)

    return Context(enter)


@action()
def begin_capture(m: Machine, call: Invocation) -> None:
    devices.change(m, partial(replace, capture=_as_graph(call)))


@action()
def end_capture(m: Machine, call: Invocation) -> None:
    devices.change(m, partial(replace, capture=None))


@action(placed=True)
def replay(m: Machine, call: Invocation) -> None:
    if not m.here.capture:
        for when, again in list(_as_graph(call).captured):
            m.branch(when, partial(again, call.site))


@action()
def is_capturing(m: Machine, call: Invocation) -> Value:
    """A caller out of sight may be capturing, too."""
    unseen = m.symbols.fact("capturing") if m.has_unseen_callers else FALSE
    inside = where(m, m.placement, lambda each: TRUE if getattr(each, "capture", None) else FALSE)
    return boolean(inside | unseen)
