"""Streams: making them, switching to them, ordering them and waiting for them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices, events, graphs, misdirection
from cudalint.flow.gpu.jobs import first_gpu
from cudalint.flow.gpu.observations.of_calls import UncalledWait
from cudalint.flow.gpu.observations.of_devices import StreamUse
from cudalint.flow.gpu.races import forks, inputs
from cudalint.flow.gpu.remedies.remedy import Remedy
from cudalint.flow.gpu.remedies.spelling import Names
from cudalint.flow.gpu.state.machine import placed_action
from cudalint.flow.gpu.state.timeline import follows
from cudalint.flow.gpu.state.values import Device, Placement, Stream, Tensor, unknown_device
from cudalint.flow.gpu.timing import units
from cudalint.flow.gpu.unseen import stakes
from cudalint.flow.language import exceptions, objects, predicates
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE
from cudalint.flow.state.values import (
    NONE,
    Context,
    Function,
    Native,
    Partial,
    Sequence,
    Unknown,
    Value,
    integer,
    is_none,
    key_of,
    known,
)
from cudalint.libraries import naming, packages, pytorch_tensors, registry
from cudalint.libraries.meaning import Library
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.sites import Site


def as_stream(m: Machine, value: Value) -> Stream:
    stream = known(value)
    if isinstance(stream, Stream):
        return stream
    device = Device(objects.part_of(m, value, "device", "device"), is_named=False)
    assert isinstance(device.index, Unknown)
    device.index.origin = ""
    made = Stream(registry.DEFAULT, device, "unknown")
    if isinstance(value, Unknown) and value.role is None:
        value.role = made
        made.holder = (value.owner or value.items.get("of")) if value.label else None
    return made


def default_of(m: Machine, library: Library, device: Device) -> Stream:
    """Every library has the same default stream, under its own methods."""
    key = key_of(device.index or NONE), library.package, device.is_named, device.type
    return m.default_streams.setdefault(key, Stream(library, device, "default"))


def current(
    m: Machine, library: Library = registry.DEFAULT, device: Device | None = None
) -> Stream:
    here = m.here
    device = device or here.device
    for stream in reversed(here.streams):
        if stream.library.package == library.package and stream.device.may_be(device):
            return stream
    return default_of(m, library, device)


def side_stream(m: Machine) -> Stream | None:
    """The current stream, if the code made it. Whatever computes there does so on a GPU."""
    found = None
    for place in m.possible(m.placement):  # Paths that differ in their device may each have one.
        if not (found := _side_stream_of(place)):
            break
    return found


def _side_stream_of(place: Value) -> Stream | None:
    streams = place.streams if isinstance(place, Placement) else ()
    return streams[-1] if streams and streams[-1].kind == "new" else None


def run_on_each_side(m: Machine, body: Callable[[], object]) -> None:
    """A block whose stream is optional runs once with it, as what is assumed there differs."""
    on_the_side = FALSE
    for when, place in m.options(m.placement) if inputs.are_followed(m) else ():
        if _side_stream_of(place):
            on_the_side |= when
    if on_the_side:
        m.branch(on_the_side, body, body)
    else:
        body()


def given_or_current(m: Machine, call: Invocation) -> Stream:
    given = call.get("stream")
    if given is None or is_none(given) or integer(given) == 0:
        return current(m, call.library)
    stream = as_stream(m, given)
    is_spelled = stream.device.is_named and not getattr(stream.device.index, "is_counted", False)
    if call.library.package == pytorch_tensors.PACKAGE and is_spelled:
        node = call.node_of("stream")
        is_argument = call.meaning.roles["stream"][0] != 0
        if is_argument or not (isinstance(node, op.Call) and node.arguments):  # It names a device.
            m.observe(StreamUse(call.site, stream, node, m.here.device, Names(m), is_argument))
    return stream


def are_apart(first: Stream, second: Stream) -> bool:
    """Whether nothing orders them by itself. Two devices' default streams are another matter."""
    are_unordered = "new" in (first.kind, second.kind) or first.kind == second.kind == "blocking"
    return are_unordered and not first.may_be(second)


def remedy(m: Machine, stream: Stream, device: Device) -> Remedy:
    now = current(m, stream.library, device)
    is_current = now is stream or now.kind == stream.kind == "default"
    return Remedy(stream, device, m.here, is_current, Names(m))


def placement_for(here: Placement, stream: Stream) -> Placement:
    return replace(
        here, device=stream.device, streams=(*(s for s in here.streams if s is not stream), stream)
    )


def switch_to(m: Machine, stream: Stream, *, is_one_launch: bool = False) -> Callable[[], None]:
    if stream.kind == "new":
        inputs.notice_switch(m, stream)
        stream.entries.append(m.timeline.tick)
    return devices.switch(m, placement_for(m.here, stream), stream, is_one_launch=is_one_launch)


def order_after_everything(m: Machine) -> None:
    for _ in m.split(m.placement):
        m.timeline.order(current(m), None, m.path)


def notice_keyed(key: Value, stream: Value) -> None:
    """A table with one for each device gives the same under another name of that device."""
    is_a_device = isinstance(key, Device) or getattr(key, "label", "") == pytorch_tensors.DEVICE
    if isinstance(stream, Stream) and is_a_device and getattr(key, "literal", None) is None:
        stream.is_foreign, stream.is_local = True, False


def notice_uncalled(m: Machine, value: Value, node: op.Expression) -> None:
    """A bare `synchronize` is a fault of its own, so what follows is judged as if it had run."""
    function = value.function if isinstance(value, Partial) else value
    name = function.name if isinstance(function, Function) else getattr(value, "label", "")
    if name != naming.WAIT or packages.is_standard(getattr(value, "dotted", "")):
        return
    if not isinstance(getattr(value, "owner", None), Tensor):
        expected = exceptions.is_expected(m, m.timeline.tick)
        library, _ = registry.meaning_of(getattr(value, "dotted", "")) or (None, None)
        m.observe(UncalledWait(m.site(node), library, Names(m), expects_error=expected))
        m.timeline.assume_a_wait(m.path)


@placed_action
def make_stream(m: Machine, call: Invocation) -> Value:
    device = devices.resolve(m, call.get("device"), on_gpu=True)
    blocks = call.library.streams_block and not predicates.truth(m, call["non_blocking"])
    stream = Stream(call.library, device, "blocking" if blocks else "new", call.site)
    stream.is_local = not m.is_declaring and m.frame.depth > 0 and not m.frame.is_cached
    stream.is_foreign = m.frame.is_cached  # Another call may give the same one.
    if call.is_open or predicates.truth(m, call["existing"]):
        return Stream(call.library, unknown_device(), "unknown")
    misdirection.notice(m, call, "new stream", stream)
    return stream


@placed_action
def adopt_stream(m: Machine, call: Invocation) -> Value:
    return Stream(call.library, devices.resolve(m, call.get("device"), on_gpu=True), "unknown")


@placed_action
def current_stream(m: Machine, call: Invocation) -> Value:
    stream = current(m, call.library, devices.resolve(m, call.get("device"), on_gpu=True))
    misdirection.notice(m, call, "current stream", stream)
    return stream


@placed_action
def default_stream(m: Machine, call: Invocation) -> Value:
    stream = default_of(m, call.library, devices.resolve(m, call.get("device"), on_gpu=True))
    misdirection.notice(m, call, "current stream", stream)
    return stream


@action
def stream_context(m: Machine, call: Invocation) -> Value:
    devices.notice_dropped(m, call, "stream")
    if is_none(call["stream"]):
        return Context(lambda: (NONE, lambda: None))
    m.renew_effort(call.site)
    stream = as_stream(m, call["stream"])
    forks.notice_throwing_away(m, stream, call)
    _settle_its_kind(m, call["stream"], call.node_of("stream"))
    return Context(lambda: (NONE, _enter(m, stream, call.site)))


def enter_itself(m: Machine, given: Value) -> Callable[[], None]:
    """As in `with side:`."""
    _settle_its_kind(m, given, None)
    return switch_to(m, as_stream(m, given))


def _settle_its_kind(m: Machine, given: Value, node: op.Node | None) -> None:
    stream = as_stream(m, given)
    if stream.kind == "unknown" and _is_taken_for_a_side_stream(m, given, node):
        stream.kind, stream.is_handed = "new", given in m.handed.arguments
        stream.is_foreign = not stream.is_handed


def _enter(m: Machine, stream: Stream, site: Site) -> Callable[[], None]:
    first_gpu.notice_stream_block(m, site)
    began, outer, restore = m.timeline.tick, set(m.frame.scope.variables), switch_to(m, stream)

    def leave() -> None:
        forks.notice_end_of_block(m, site, began, outer)
        restore()

    return leave


def _is_taken_for_a_side_stream(m: Machine, given: Value, node: op.Node | None) -> bool:
    """Nobody enters the current stream, but to go back to it, or as an optional place to run."""
    if type(given) is not Unknown or not m.sight.assumes_gpu:
        return False
    stream = as_stream(m, given)
    if not side_stream(m) and follows(stream.follows, current(m), 0, surely=True):
        return True  # Nor is it told to wait for itself.
    if given in m.handed.arguments or _is_an_argument_that_is_ordered(m, given):
        is_optional = not m.path.meets(predicates.compare(m, given, "is", NONE))
        return given.default is None and not is_optional
    if m.was_made_by(given, "make_stream") or (given.is_a_result and given.label == naming.STREAM):
        return True
    if given.items.get("of") in m.handed.arguments and not given.label:
        return True
    if isinstance(node, op.Subscript) and op.dotted_name(node.owner):
        if isinstance(pool := known(m.evaluate(node.owner)), Sequence):
            members = [known(each.value) for each in pool.items if each not in pool.picked.values()]
            is_a_side_stream = {getattr(each, "kind", "") for each in members} == {"new"}
            stream.made = getattr(members[0], "made", None) if is_a_side_stream else stream.made
            return is_a_side_stream
    return not m.here.streams and _is_named_like_a_side_stream(m, given, node)


def _is_an_argument_that_is_ordered(m: Machine, given: Unknown) -> bool:
    """Whatever the callers that are not run may pass, the function takes it for another stream."""
    is_an_argument = given.origin == "caller" and not (given.owner or "of" in given.items)
    return is_an_argument and any(each.shows("order_after_stream") for each in m.running())


def _is_named_like_a_side_stream(m: Machine, given: Unknown, node: op.Node | None) -> bool:
    is_a_part = bool(given.owner or "of" in given.items)
    is_fetched = given.is_a_result and bool(naming.GIVES_A_STREAM.search(given.label))
    name = node.name if isinstance(node, op.Attribute) else given.label * (is_a_part or is_fetched)
    name = name or _kept_as(m, given.items.get("of") or given)
    if naming.ANY_STREAM.fullmatch(name):
        # One that an object must be made with is none that it would have had anyway.
        return given.origin == "caller" and not is_a_part and given.default is None
    return bool(name) and not naming.MAIN_STREAM.search(name)


def _kept_as(m: Machine, value: Value) -> str:
    """The attribute in which the running object keeps what it was handed."""
    attributes: dict[str, Value] = getattr(m.handed.receiver, "attributes", {})
    return next((name for name, each in attributes.items() if each is value), "")


@action
def set_stream(m: Machine, call: Invocation) -> Value | None:
    if not is_none(call["stream"]):
        stream = as_stream(m, call["stream"])
        if stream.follows:  # Any other may be the one that a caller had, and gets back.
            _settle_its_kind(m, call["stream"], call.node_of("stream"))
        devices.change(m, lambda here: placement_for(here, stream))
        stakes.notice(m, "stream block", call.site, stream if stream.kind != "default" else None)
    return call["stream"] if call.meaning.detail == "chains" else None


@placed_action
def order_after_stream(m: Machine, call: Invocation) -> None:
    stream, other = given_or_current(m, call), as_stream(m, call["other"])
    if stream is other and m.here.block and stream is m.here.block.stream:
        forks.notice_own_wait(m, call, stream)
    else:
        forks.notice_join(m, other)
    m.timeline.order(stream, m.timeline.possible_end_of(other), m.path)


@placed_action
def wait_for_stream(m: Machine, call: Invocation) -> None:
    stream = given_or_current(m, call)
    graphs.notice_wait(m, call.site, is_outside=not stream.may_be(current(m)))
    is_stray = misdirection.notice_wait_on(m, call.node_of("stream"))
    m.timeline.wait(None if is_stray else m.timeline.possible_end_of(stream), m.path, stream.device)


@placed_action
def wait_for_default_stream(m: Machine, call: Invocation) -> None:
    stream = default_of(m, call.library, m.here.device)
    m.timeline.wait(m.timeline.end_of(stream), m.path)


@placed_action
def poll_stream(m: Machine, call: Invocation) -> Value:
    stream = given_or_current(m, call)
    graphs.notice_wait(m, call.site, is_outside=not stream.may_be(current(m)))
    return events.poll(m, lambda: m.timeline.wait(m.timeline.possible_end_of(stream), m.path))


@action
def waiting_context(m: Machine, call: Invocation) -> Value:
    return Context(lambda: (call["stream"], lambda: wait_for_stream(m, call)))


@placed_action
def wait_for_device(m: Machine, call: Invocation) -> None:
    device = devices.resolve(m, call.get("device"), on_gpu=True)
    graphs.notice_wait(m, call.site)
    is_stray = misdirection.notice(m, call, "device wait")
    if not is_stray:
        devices.use_device(m, call)
    # A wait on the wrong device is one fault, so what it was meant for counts as done.
    until = None if is_stray or call.is_open else m.timeline.end_of_device(device)
    m.timeline.wait(until, m.path, device)


@action
def wait_for_everything(m: Machine, call: Invocation) -> Value:
    m.timeline.wait(None, m.path)
    return call.get("result") or Unknown()


@action
def may_wait(m: Machine, call: Invocation) -> None:
    m.timeline.doubt(m.path)


@action
def make_waiter(m: Machine, call: Invocation) -> Value:
    """An object whose methods, which the table lists, wait for everything in its own timer."""
    waiter = Unknown()
    for name in () if call.get("timer") else str(call.meaning.detail).split():
        waiter.attributes[name] = Native(lambda inner: wait_for_everything(m, inner) or NONE)
    return waiter


@action
def benchmark(m: Machine, call: Invocation) -> Value:
    m.timeline.assume_a_wait(m.path)  # It drops its first call, and waits before the next.
    began = m.timeline.tick
    m.call(call["function"], Invocation(call.site))
    misdirection.notice_benchmark(m, call, began)
    wait_for_everything(m, call)
    return units.of_a_benchmark(m, call)
