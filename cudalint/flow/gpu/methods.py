"""The methods of events, streams, graphs and devices, and of objects of unknown origin."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu import events, graphs, misdirection, streams
from cudalint.flow.gpu.data import tensor_calls
from cudalint.flow.gpu.jobs import meetings, processes
from cudalint.flow.gpu.races import weights
from cudalint.flow.gpu.state.values import Device, Event, Graph, Stream, Tensor
from cudalint.flow.language import containers, methods, predicates, sequences
from cudalint.flow.language.invocation import Invocation, perform
from cudalint.flow.state import reach
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import (
    NONE,
    Const,
    Instance,
    Unknown,
    Value,
    is_none,
    known,
    text,
)
from cudalint.libraries import frameworks, naming, packages, python, pytorch_tensors, registry
from cudalint.libraries.meaning import Library, Meaning, means
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine

_KINDS: dict[type[Value], str] = {
    Event: "event",
    Stream: "stream",
    Graph: "graph",
    Device: "device",
}
_TELLING = {
    *naming.ADDS,
    *naming.METHODS_OF_A_GRAPH,
    *naming.METHODS_OF_A_STREAM,
    *(naming.RECORD, naming.READS_AN_INTERVAL, naming.ORDER, naming.REPLAYS),
}
"""The methods that can show what their owner is."""


def call(m: Machine, method: Unknown, invocation: Invocation) -> Value | None:
    """`None` if nothing is known of the method."""
    assert method.owner is not None
    owner, name = method.owner, method.label
    if found := _through_its_class(owner, name):
        return perform(m, *found, invocation)
    if name in _TELLING and isinstance(owner, Unknown):
        if owner.role is None and events.may_be_anything(owner):
            _adopt(m, owner, name, invocation)
            if result := methods.call(m, method, invocation):
                return result
    if _shows_a_back_end(m, owner, name, invocation):
        return perform(m, *registry.FUNCTIONS[f"{registry.DEFAULT.namespace}.{name}"], invocation)
    if not isinstance(known(owner), Unknown):
        if result := _of_known(m, owner, name, invocation):
            return result
    if isinstance(owner, Unknown) and not packages.is_standard(owner.dotted):
        meetings.notice_method(m, owner, name, invocation)
        return tensor_calls.method(m, owner, name, invocation) or _guess(m, owner, name, invocation)
    return None


def _through_its_class(owner: Value, name: str) -> tuple[Library, Meaning] | None:
    """As in `Event.elapsed_time(start, end)`."""
    library, maker = registry.FUNCTIONS.get(getattr(owner, "dotted", ""), (None, None))
    table = library.methods.get(maker.action.removeprefix("make_"), {}) if library and maker else {}
    return (library, table[name]) if library and name in table else None


def _shows_a_back_end(m: Machine, owner: Value, name: str, call: Invocation) -> bool:
    """Something out of sight is used as `torch.cuda` is, in a file that uses PyTorch."""
    if name not in naming.OF_A_BACK_END or type(owner) is not Unknown or owner.role:
        return False
    is_entered = isinstance(call.site.node.parent, op.WithItem) and len(call.values) == 1
    if name == naming.ENTERS_A_STREAM and not (is_entered and text(call.values[0]) is None):
        return False
    imported = (path.partition(".")[0] for path in call.site.module.index.packages)
    return pytorch_tensors.PACKAGE in imported and not packages.is_described(owner.dotted)


def _of_known(m: Machine, owner: Value, name: str, invocation: Invocation) -> Value | None:
    receiver = known(owner)
    if found := _meaning(receiver, name):
        return perform(m, *found, invocation.on(owner, name))
    if isinstance(receiver, Device):
        start = f"{receiver.type}:" if receiver.type else None
        return methods.of_text(m, receiver, start, name, invocation)
    return Unknown() if isinstance(receiver, (Event, Stream, Graph)) else None


def as_property(m: Machine, member: Value, node: op.Node) -> Value | None:
    if not isinstance(member, Unknown) or member.owner is None:
        return None
    found = _meaning(known(member.owner), member.label)
    if found is None or found[1].detail != "property":
        return None
    return perform(m, *found, Invocation(m.site(node)).on(member.owner, member.label))


def _meaning(receiver: Value, name: str) -> tuple[Library, Meaning] | None:
    if not isinstance(receiver, (Event, Stream, Graph, Device)) or receiver.library is None:
        return None
    meaning = receiver.library.methods.get(_KINDS[type(receiver)], {}).get(name)
    return (receiver.library, meaning) if meaning else None


def _adopt(m: Machine, owner: Unknown, name: str, call: Invocation) -> None:
    """Its use shows what an object of unknown origin is."""
    given = [known(option) for value in call.values for option in m.possible(value)]
    is_gpu_call = len(call.values) <= 1 and all(
        is_none(each) or isinstance(each, (Event, Stream, Unknown)) for each in given
    )
    has_event = any(isinstance(each, Event) for each in given)
    has_stream = any(isinstance(each, Stream) for each in given)
    if name in naming.ADDS and not isinstance(owner, (Instance, Tensor)):
        if any(isinstance(part, (Event, Stream)) for part in reach.within(call.values)):
            reach.keep(call.values[-1])
            containers.adopt_as_list(m, owner)
    elif name == naming.REPLAYS:
        if call.is_discarded and not call.values and m.clocks.readings:
            graphs.as_graph(owner)
    elif name in naming.METHODS_OF_A_GRAPH:
        graphs.as_graph(owner)
    elif not is_gpu_call:
        return
    elif name in naming.METHODS_OF_A_STREAM:
        m.survive(~predicates.compare(m, owner, "is", NONE))
        streams.as_stream(m, owner)
    elif (
        (name == naming.RECORD and not has_event)
        or (name == naming.READS_AN_INTERVAL and given)
        or (name == naming.ORDER and has_stream)
    ):
        events.as_event(owner)


def _guess(m: Machine, owner: Unknown, name: str, call: Invocation) -> Value | None:
    if name == "startswith" and call.values:
        misdirection.notice_test(m, call.values[0], owner)
        if text(call.values[0]) in pytorch_tensors.GPU_TYPES:
            return boolean(predicates.compare(m, call.values[0], "in", owner))
    is_in_a_pool = name == python.RUNS_IN_A_POOL and call.positional[1:]
    if is_in_a_pool and processes.has_plain_threads(m.narrow(call.positional[0])):
        return processes.call_in_a_thread(m, Invocation(call.site, call.positional[1:])) or owner
    if name in frameworks.IS_THE_FIRST_RANK and not call.values and not m.is_declaring:
        return processes.ask_for_the_rank(m, owner, name)
    if name in naming.POLLS and not call.values:
        return events.poll(m, lambda: m.timeline.wait(None, m.path))
    if name == naming.ORDER and not call.values:
        streams.order_after_everything(m)
    elif name in ("parse_args", "parse_known_args"):
        return processes.options(m, name, {})
    elif naming.EXPECTS_ERROR.search(name):
        return perform(m, registry.DEFAULT, means("expect_error"), call)
    elif weights.is_listed_by(m, name) and type(owner) is Unknown and not owner.dotted:
        return weights.listing(m, owner, name)
    elif name in ("values", "items") and not call.values:
        stored = [value for key, value in owner.items.items() if key != "of"]
        values = stored or [sequences.element(m, owner, Const(-1))]
        pairs = [sequences.make(m, [Unknown(), value]) for value in values]
        return sequences.make(m, values if name == "values" else [*pairs], is_sampled=True)
    elif name in ("get", "pop", "setdefault") and call.positional:
        return m.each(call.positional[0], lambda key: m.narrow(sequences.element(m, owner, key)))
    return None
