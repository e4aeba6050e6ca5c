"""Asynchronous collectives: what they go on touching, and the handles that await them."""

from __future__ import annotations

from functools import partial
from itertools import chain, takewhile
from operator import attrgetter
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.gpu import events, streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.observations.of_races import DroppedHandle
from cudalint.flow.gpu.races import memory
from cudalint.flow.gpu.state.values import HOST, Event, Record, Stream, Tensor
from cudalint.flow.gpu.unseen import handed, stakes
from cudalint.flow.language import containers, sequences
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.values import Sequence, Unknown, Value, any_of, known
from cudalint.libraries import pytorch_tensors as table
from cudalint.libraries import registry
from cudalint.syntax import operations as op
from cudalint.syntax.variables import is_dead, is_only_collected

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.sites import Site


_MAY_COVER = "wait_for_device wait_for_everything barrier"


@action
def describe_transfer(m: Machine, call: Invocation) -> Value:
    return sequences.make(m, [call["function"], call["tensor"]])


def start_each(m: Machine, given: Invocation) -> Value:
    """With NCCL a batch has one handle, so each of them stands for all."""
    started: list[Value] = []

    def start_one(transfer: Value) -> None:
        for option in m.split(transfer):
            parts = containers.contents(m, option)
            name = getattr(parts[0], "label", "") if len(parts) == 2 else ""
            if name in table.ALWAYS_ASYNC and not m.here.capture:
                started.append(start(m, name, Invocation(given.site, parts[1:])))

    for batch in map(known, m.split(given.values[0])):
        for item in batch.items if isinstance(batch, Sequence) else ():
            m.branch(item.when, partial(start_one, item.value))
    return sequences.make(m, started[-1:], is_sampled=True) if started else Unknown()


def start(m: Machine, name: str, given: Invocation) -> Value:
    operands = given.positional
    count = (name in table.TAKES_A_TENSOR_FIRST) + (name in table.TAKES_TWO_TENSORS)
    for operand in (each for one in operands[:count] for each in m.possible(one)):
        handed.as_tensor(m, operand, given.site.node)
    for _, tensor in tensors.among(m, given.values)[:1]:
        if tensor.device is not HOST:
            tensors.launch(m, given.site, tensor.device, "heavy")
    memory.access_on_host(m, given.site, tensors.among(m, operands[:1]), [])
    first, rest = tensors.on_a_gpu(m, operands[:1]), tensors.on_a_gpu(m, operands[1:])
    stream = m.group.stream or Stream(registry.DEFAULT, m.here.device, "new", is_local=True)
    m.group.stream = stream
    # What is missing is a wait by the current stream, which this one then follows.
    inputs_only = [e for e in rest if all(a.stream is not stream for a in e[1].memory.accesses)]
    memory.access(m, given.site, streams.current(m), inputs_only, [])
    m.timeline.order(stream, m.timeline.end_of(streams.current(m)), m.path)
    has_a_sender = name in table.MAY_ONLY_READ
    is_read = name == table.SENDS or (
        has_a_sender and any(_may_be_the_sender_alone(given.site.node, each) for _, each in first)
    )
    memory.access(m, given.site, stream, rest + first * is_read, first * (not is_read))
    for _, tensor in first if has_a_sender and not is_read else ():
        for access in tensor.memory.accesses[-1:]:
            access.spares_the_sender = True
    handle = Event(registry.HANDLES, given.site, turn=m.turn, is_dropped=_is_dropped(given))
    if is_a_gradient := bool(first) and _is_given_a_gradient(given):
        m.group.gradients = LIMITS.callbacks.last([*m.group.gradients, (handle, first[0][1])])
    if handle.is_dropped and not is_read:
        filled = (tensor.memory for _, tensor in first if is_a_gradient or tensor.memory.is_handed)
        m.group.dropped += [access for each in filled for access in each.accesses[-1:]]
    m.group.started = LIMITS.callbacks.last([*m.group.started, handle])
    tick, moment = m.timeline.enqueue(stream), m.timeline.end_of(stream)
    stakes.notice(m, "collective", given.site, stream)
    handle.latest = Record(handle, stream, tick, m.path, given.site, moment, m.turn, False, [], 0)
    return handle


@action
def await_collective(m: Machine, call: Invocation) -> Value:
    """A loop over handles may be sampled, so one stands for all that are like it."""
    handle = known(call["event"])
    assert isinstance(handle, Event) and isinstance(handle.latest, Record)
    is_exact = not m.sampling_depth
    moment = handle.latest.moment if is_exact else m.timeline.end_of(handle.latest.stream)
    for _ in m.split(m.placement):
        m.timeline.order(streams.current(m), moment, m.path)
    if m.module.may_have_blocking_collectives or m.group.is_on_the_host:
        m.timeline.doubt(m.path)
    return Unknown()


@action
def poll_collective(m: Machine, call: Invocation) -> Value:
    return events.poll(m, lambda: await_collective(m, call))


def notice_leaving(m: Machine, site: Site, values: list[Value]) -> None:
    """Whoever is given a tensor whose handle was dropped will use it, and cannot wait for it."""
    # A wait for a later handle covers those before it.
    dropped = [each.made for each in takewhile(attrgetter("is_dropped"), m.group.started[::-1])]
    for when, tensor in tensors.among(m, values) if dropped else ():
        if any(each.is_write and each.site in dropped for each in tensor.memory.accesses):
            memory.access(m, site, streams.current(m), [(when, tensor)], [])


def use_gradients(m: Machine, site: Site, *, may_wait: bool = True) -> None:
    """An optimizer may wait for a handle that it can get at, and no other."""
    reduced, m.group.gradients = m.group.gradients, []
    own = [(TRUE, each) for h, each in reduced if not (h.is_shared or (may_wait and h.is_kept))]
    memory.access(m, site, streams.current(m), own, [])


def notice_return(m: Machine) -> None:
    """The handles that only the function's own variables hold are dropped with them."""
    if m.group.started and not any(each.is_shared or each.is_kept for each in m.group.started):
        own, *outer = (each.variables.values() for each in m.frame.scope.chain())
        objects = (each for value in own for each in any_of(value) if isinstance(each, Unknown))
        roots = [m.frame.result, *objects, *chain.from_iterable(outer)]
        held = reach.held(m, roots)
        methods_of = {each.owner for each in held if isinstance(each, Unknown)}
        if (held | methods_of).isdisjoint(m.group.started):
            for each in m.group.started:
                each.is_dropped = True


def leave(m: Machine) -> None:
    """Once its function has ended, only a wait for the device or a later collective covers one."""
    dropped, m.group.dropped = m.group.dropped, []
    if not dropped or m.inputs.callers_order or m.module.index.signs & signs(_MAY_COVER):
        return
    if all(each.is_dropped for each in m.group.started[-1:]):
        write, current = dropped[-1], streams.current(m)
        ordered = m.timeline.may_precede(write.stream, write.tick, current)
        if m.path.meets(write.when) and not ordered.meets(write.when):
            m.observe(DroppedHandle(write.site))


def _is_given_a_gradient(call: Invocation) -> bool:
    """The attribute may hold what the function has just computed."""
    names = (getattr(each, "name", "") for each in call.nodes[:1] if isinstance(each, op.Attribute))
    return table.GRADIENT in (getattr(call.values[0], "label", ""), *names)


def _is_dropped(call: Invocation) -> bool:
    """It is thrown away, or put in a variable or a list that its function never reads."""
    node = call.site.node
    is_unread = isinstance(node.parent, op.Assign) and is_dead(node.parent)
    return call.is_discarded or is_unread or is_only_collected(node)


def _may_be_the_sender_alone(call: op.Node, tensor: Tensor) -> bool:
    """Every rank runs a call that is under no test, and only a receiver passes an empty tensor."""
    node = op.nearest(call, op.If, op.Conditional, op.FunctionDef)
    made = getattr(getattr(tensor.made and tensor.made.node, "callee", None), "name", "")
    is_empty = made in table.ALLOCATIONS and not tensor.memory.accesses
    return isinstance(node, (op.If, op.Conditional)) and not is_empty
