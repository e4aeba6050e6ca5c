"""The context managers that may wait or switch: streams, devices, profilers and strangers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices, graphs, streams
from cudalint.flow.gpu.state.values import (
    Device,
    Graph,
    Stream,
    any_placement,
)
from cudalint.flow.language import containers, predicates
from cudalint.flow.language.contexts import Entered
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.values import NONE, YES, Context, Native, Unknown, Value, known
from cudalint.libraries import naming

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


def enter(m: Machine, manager: Value) -> Callable[[], object]:
    subject = known(manager)
    if isinstance(subject, Stream):
        return streams.enter_itself(m, manager)
    if isinstance(subject, Graph):
        return graphs.capture_with(m, subject)
    if isinstance(subject, Device):
        return devices.enter_handle(m, subject)
    return _enter_unknown(m, manager) if isinstance(manager, Unknown) else _nothing


def _nothing() -> None:
    pass


def _enter_unknown(m: Machine, manager: Unknown) -> Callable[[], object]:
    name = manager.label
    switches = naming.SWITCHES_DEVICE.search(name)
    restore = devices.switch(m, any_placement()) if switches else _nothing

    def leave() -> None:
        if naming.says_it_waits(name) or "profil" in name.lower():
            m.timeline.assume_a_wait(m.path)
        elif naming.MAY_WAIT_ON_EXIT.search(name):
            m.timeline.doubt(m.path)
        restore()

    return leave


@action
def profiler_context(m: Machine, call: Invocation) -> Value:
    """A profiler waits when it stops, unless it is known to watch the CPU alone."""
    profiler = Unknown()
    watched = containers.contents(m, call["activities"])
    is_host_only = all(getattr(each, "label", "") == "CPU" for each in watched)
    if call.meaning.detail == "asks" and not call.is_open:
        is_host_only = not (call.get("gpu") or call.get("device"))
    is_on = predicates.truth(m, call.get("enabled") or YES)

    def wait() -> None:
        if not is_host_only and (when := m.path & is_on):
            # Nobody turns a profiler on in order to wait.
            m.timeline.wait(None, when, is_implicit=is_on is not TRUE)

    def enter() -> Entered:
        if call.meaning.detail == "on entry":
            wait()
        return profiler, wait

    def stop(_: Invocation) -> Value:
        wait()
        return NONE

    def step(_: Invocation) -> Value:
        m.timeline.doubt(m.path)  # Its schedule may stop it here.
        return NONE

    profiler.role = Context(enter)
    profiler.attributes = {"stop": Native(stop), "step": Native(step)}
    return profiler


@action
def timer_context(m: Machine, call: Invocation) -> Value:
    """It waits on both sides if it is told to."""

    def wait() -> None:
        m.branch(predicates.truth(m, call["waits"]), lambda: m.timeline.wait(None, m.path))

    def enter() -> Entered:
        wait()
        return Unknown(), wait

    return Context(enter)
