"""What a function owes to the data that it leaves in flight, whatever its callers do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.core.signs import signs
from cudalint.flow.gpu import streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.jobs import first_gpu
from cudalint.flow.gpu.observations.of_races import LeftRunning, NeverJoined, Unjoined
from cudalint.flow.gpu.races import handles, inputs, keeping, lifetimes, memory
from cudalint.flow.gpu.state.timeline import follows
from cudalint.flow.gpu.state.values import HOST, Access, Event, Stream, Tensor
from cudalint.flow.language import objects
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import Condition
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import Instance, Unknown, Value, any_of
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation
    from cudalint.index.units import FileIndex

_HOLDS_THE_HOST = "wait_for_stream wait_for_event wait_for_device"
ORDERS = f"order_after_stream order_after_event {_HOLDS_THE_HOST}"


def notice_write(m: Machine, site: Site) -> None:
    """Into something unknown."""
    for _ in m.split(m.placement):
        if side := streams.side_stream(m):
            tick = m.timeline.enqueue(side)
            m.handed.writes.append(Access(side, tick, m.path, site, (), True, 0))


def notice_kernel(m: Machine, call: Invocation) -> None:
    """With its result dropped, it is there for its arguments. On a kept stream it may only send."""
    side = streams.side_stream(m) if inputs.are_followed(m) and not m.here.capture else None
    is_handed = any(getattr(each, "origin", "") == "caller" for each in call.values)
    if side and side.is_local and (is_handed or tensors.among(m, call.values)):
        notice_write(m, call.site)


def notice_stored(m: Machine, value: Value) -> None:
    """In an object from out of sight, whose other users will find it there."""
    for _, tensor in tensors.among(m, [value]):
        m.handed.writes += _left_on_the_side(tensor)


def notice_needed(m: Machine, result: Value) -> None:
    """PyTorch itself goes on to use it on the current stream."""
    for when, tensor in tensors.among(m, [result], 0):
        for write in _left_on_the_side(tensor):
            if m.is_evident(when & write.when & ~_is_joined(m, write)):
                m.observe(NeverJoined(write.site, write.stream))


def _left_on_the_side(tensor: Tensor) -> list[Access]:
    last = tensor.memory.accesses[-1:] if tensor.device is not HOST else ()
    return [each for each in last if each.is_write and each.stream.kind == "new"]


def notice_sent(m: Machine, call: Invocation) -> None:
    """Through a queue, whose other end takes it at once."""
    piece = piece_of(call.site.node)
    if m.timeline.work and not piece.shows(f"{ORDERS} record"):
        hand_over(m, call.values[0], call.site, is_sent=True)


def finish_returns(m: Machine, ended: op.Statement) -> None:
    """The caller gets a result only once the blocks round its `return` have been left."""
    around = op.nearest(ended, op.With, op.Try, op.FunctionDef)
    if not isinstance(around, (op.With, op.Try)):
        after, returns, m.handed.returns = m.path, m.handed.returns, []
        for when, site in returns:
            m.path = when
            hand_over(m, m.frame.result, site)
        m.path = after


def hand_over(m: Machine, result: Value, site: Site, *, is_sent: bool = False) -> None:
    """The caller will use the result, and cannot wait for a stream that it cannot name."""
    results = with_its_items(result)
    if any(isinstance(each, (Event, Stream)) for each in reach.within(results)):
        return
    for each in reach.within(results, plain=True) if m.inputs.accesses else ():
        if getattr(each, "may_be_data", False):
            inputs.in_flight(m, each, site.node)
    for _, tensor in tensors.among(m, results):
        _notice_if_never_joined(m, tensor, site)
    if not m.inputs.callers_order or _is_for_autograd(m):
        if isinstance(site.node, op.Return):
            handles.notice_return(m)
        handles.notice_leaving(m, site, results)
    if _is_for_autograd(m):
        memory.access_on_host(m, site, tensors.among(m, results), [])
    if m.has_unseen_callers and not is_sent:
        return
    has_a_wait = _offers_a_wait(m, site)
    results += _attributes_of_new_objects(m, results)
    for when, tensor in tensors.among(m, results):
        written = (each.stream for each in tensor.memory.accesses if each.is_write)
        if tensor.device is HOST:
            if tensor.memory.accesses and not has_a_wait and _is_for_strangers(m):
                memory.access_on_host(m, site, [(when, tensor)], [])
        elif any(_is_lost(m, each) for each in written):
            stream = streams.current(m, tensor.memory.library, tensor.device)
            memory.access(m, site, stream, [(when, tensor)], [])
        elif m.lifetimes.are_checked:
            lifetimes.notice_result(m, tensor, site)


def _offers_a_wait(m: Machine, site: Site) -> bool:
    """Its file has one that callers may use for a download. No stream's own wait lands that."""
    own, code = piece_of(site.node), (e for each in files_at_hand(m) for e in each.code())
    return own.shows(_HOLDS_THE_HOST) or any(e is not own and e.shows(ORDERS) for e in code)


def _is_for_autograd(m: Machine) -> bool:
    """It adds up the gradients that a `backward` gives, and waits for no download."""
    method = m.frame.function
    of = method.owner if method and method.name == table.BACKWARD else None
    return of is not None and objects.derives_from(of, table.FUNCTION)


def _attributes_of_new_objects(m: Machine, results: list[Value]) -> list[Value]:
    made = (e for each in results for e in any_of(each) if isinstance(e, Instance) and not e.origin)
    return [value for each in made for value in each.attributes.values()]


def with_its_items(value: Value) -> list[Value]:
    """What was stored in a list or a table from out of sight goes where that goes."""
    holders = (each for each in any_of(value) if type(each) is Unknown)
    return [value, *(item for each in holders for item in each.items.values())]


def _notice_if_never_joined(m: Machine, tensor: Tensor, site: Site) -> None:
    """A generator's own stream is there to overlap with its caller, who so will not wait."""
    piece = piece_of(site.node)
    is_a_prefetch = not isinstance(site.node, op.Return) and not piece.shows(f"{ORDERS} record")
    nobody_waits = m.has_unseen_callers and not m.inputs.callers_order
    for write in tensor.memory.accesses if tensor.device is not HOST else ():
        if not write.is_write or write.stream.kind != "new" or write.stream is m.group.stream:
            continue
        is_left = is_a_prefetch or (nobody_waits and not _is_marked(m, write))
        if (is_left and write.stream.is_local) or _is_never_joined(m, write):
            if m.is_evident(write.when & ~_is_joined(m, write)):
                m.observe(NeverJoined(write.site, write.stream))
                return


def leave(m: Machine, result: Value) -> None:
    """A function has slipped if it joins an idle stream, or drops the one that it wrote on."""
    handles.leave(m)
    writes, m.handed.writes = m.handed.writes, []
    kept_writes = list(_left_for_another_method(m)) if m.path else []
    writes += kept_writes if kept_writes and not _is_used_elsewhere(m) else ()
    if not writes or not m.path:
        return
    current = streams.current(m)
    busy = {work.stream for work in m.timeline.work if not work.is_record}
    busy.update(filter(None, (m.group.stream, *(each.stream for each in writes))))
    for write in writes:
        clocks = current.follows.values()
        lanes = (lane for clock in clocks for lane in clock.lanes_past(write.tick))
        idle = (e for e in lanes if isinstance(e, Stream) and e.kind == "new" and e not in busy)
        is_unordered = ~_is_joined(m, write)
        joins_another = next(idle, None) is not None
        is_dropped = not joins_another and _is_dropped(m, write, result)
        is_kept = not joins_another and not is_dropped and _is_never_joined(m, write)
        if (joins_another or is_dropped or is_kept) and m.is_evident(write.when & is_unordered):
            left = (NeverJoined if is_kept else LeftRunning)(write.site, write.stream)
            m.observe(Unjoined(write.site) if joins_another else left)
            return


def notice_published(m: Machine, statement: op.Assign) -> None:
    """What a thread puts in its object may be taken at once, whatever the thread does next."""
    is_stored = any(isinstance(each, op.Attribute) for each in statement.targets)
    if is_stored and first_gpu.is_in_a_thread(m) and not streams.side_stream(m):
        for write in _left_for_another_method(m):
            if m.is_evident(write.when & ~_is_joined(m, write)):
                m.observe(NeverJoined(write.site, write.stream))


def _left_for_another_method(m: Machine) -> Iterator[Access]:
    """In an attribute of the running object, by a stream that it keeps."""
    attributes = getattr(m.handed.receiver, "attributes", {}) if inputs.are_followed(m) else {}
    for name, value in attributes.items():
        writes = (w for _, each in tensors.among(m, [value]) for w in _left_on_the_side(each))
        for write in (each for each in writes if each.turn == m.turn):
            kept = keeping.of(m, write.stream)
            if kept and kept.has_a_user_beside_it(name) and not _is_marked(m, write):
                if not kept.may_be_joined():
                    yield replace(write, site=_in_its_block(write.site))


def _is_used_elsewhere(m: Machine) -> bool:
    """The running object's class, by another file, which then reports the race itself."""
    keeper = m.handed.receiver
    of = keeper.of.scope.piece if isinstance(keeper, Instance) else None
    return of is not None and m.sight.project.callers.is_used_elsewhere(of)


def _in_its_block(site: Site) -> Site:
    way = (site, *site.callers())
    return next((e for e in way if piece_of(e.node).shows("stream_context")), site)


def _is_never_joined(m: Machine, write: Access) -> bool:
    """Its object keeps the stream, and no event marks the write."""
    kept = None if _is_marked(m, write) else keeping.of(m, write.stream)
    return kept is not None and not kept.may_be_joined()


def _is_marked(m: Machine, write: Access) -> bool:
    records = m.timeline.records
    return any(each.stream is write.stream and each.tick > write.tick for each in records)


def _is_dropped(m: Machine, write: Access, result: Value) -> bool:
    """Only a wait for the whole device could cover it, and no caller is there to make one."""
    stream = write.stream
    is_returned = stream in reach.within([result], closures=True)
    is_own = stream.is_local and stream is not m.group.stream
    return is_own and not (_is_marked(m, write) or is_returned or m.inputs.may_be_awaited)


def _is_for_strangers(m: Machine) -> bool:
    piece = m.frame.function.piece if m.frame.function else None
    return piece is not None and not m.sight.project.callers.is_named_elsewhere(piece)


def _is_joined(m: Machine, write: Access) -> Condition:
    """A function that enters a stream was not called on it."""
    current = streams.current(m)
    if not current.is_ambient:
        return m.timeline.may_precede(write.stream, write.tick, current)
    joined = follows(current.follows, write.stream, write.tick, surely=False)
    return joined | m.timeline.may_be_finished(write.stream, write.tick)


def _is_lost(m: Machine, stream: Stream) -> bool:
    if stream.kind != "new" or stream.is_handed or stream.is_foreign or stream is m.group.stream:
        return False
    outer = [value for scope in [*m.frame.scope.chain()][1:] for value in scope.variables.values()]
    is_named = stream in reach.held(m, [m.frame.receiver, *outer])
    return not is_named or not any(each.signs & signs(ORDERS) for each in files_at_hand(m))


def files_at_hand(m: Machine) -> list[FileIndex]:
    """The running function's, and those of the classes that its object derives from."""
    keeper = m.handed.receiver
    classes = objects.lineage(keeper.of) if isinstance(keeper, Instance) else []
    return [m.frame.scope.module.index, *(each.scope.module.index for each in classes)]
