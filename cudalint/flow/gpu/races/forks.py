"""Side streams that begin their work without having waited for the stream that fed them."""

from __future__ import annotations

import builtins
import math
from typing import TYPE_CHECKING

from cudalint.flow.gpu import streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.observations.of_races import NeverWaited, OnlyJoined, OwnWait, ThrownAway
from cudalint.flow.gpu.races import inputs, protocols
from cudalint.flow.gpu.state.timeline import between
from cudalint.flow.gpu.state.values import Stream
from cudalint.flow.state.conditions import FALSE
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.sites import Site
from cudalint.libraries import naming
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation

_NO_WORK = {*table.METADATA, *naming.LOGGING, *naming.METHODS_OF_A_STREAM, *naming.MAY_WAIT}
_NO_WORK.update((naming.RECORD, table.RECORD_STREAM))


def notice_unseen_work(m: Machine, call: Invocation, side: Stream, *, computes: bool) -> None:
    """Code that is not run is handed data from outside, on a side stream that has not waited."""
    if m.here.capture or m.timeline.may_be_finished(*m.inputs.entry or (side, 0)).meets(m.path):
        return
    is_on_a_gpu = bool(tensors.on_a_gpu(m, call.values))
    is_handed = any(getattr(each, "origin", "") == "caller" for each in call.values)
    is_unordered = side.is_foreign or side.is_handed or inputs.never_waits(m, side)
    if (is_on_a_gpu or is_handed) and is_unordered:
        m.observe(NeverWaited(call.site, side))
    if computes and not side.is_handed and (is_handed or (call.is_open and not call.values)):
        place = call.site.as_seen_in(m.inputs.state[side].site.caller)
        m.inputs.unordered.setdefault(side, (m.path, place))


def notice_end_of_block(m: Machine, entered: Site, began: int, outer: set[str]) -> None:
    """Whatever it did with its function's variables, unless it uploads, cannot be proven safe."""
    side, block, log = inputs.stream_with_no_wait(m), op.statement_of(entered.node), m.timeline
    if not (side and m.inputs.entry and isinstance(block, op.With)) or m.here.capture:
        return
    is_busy = any(
        each >= began for each in (*log.unknown_work[-1:], *(e.tick for e in log.work[-1:]))
    )
    copies = any(each.kind in ("copy", "staging") for each in between(log.work, began, math.inf))
    if not is_busy or copies or m.path.meets(log.may_be_finished(*m.inputs.entry, until=began + 1)):
        return
    calls = [part for each in block.body for part in each.walk() if isinstance(part, op.Call)]
    if not any(map(_may_upload, calls)):
        for use in [each for each in calls if _may_compute_on(each, outer)][:1]:
            m.observe(NeverWaited(m.site(use), side))


def _may_upload(call: op.Call) -> bool:
    is_async = any(each.keyword == table.NON_BLOCKING for each in call.arguments)
    return is_async or getattr(call.callee, "name", "") == "next"


def _may_compute_on(call: op.Call, variables: set[str]) -> bool:
    name = getattr(call.callee, "name", "")
    is_plain = hasattr(builtins, name) if isinstance(call.callee, op.Name) else name in _NO_WORK
    may_compute = naming.may_compute(name) and not naming.says_it_waits(name) and not is_plain
    return may_compute and not variables.isdisjoint(op.names_in(call))


def notice_join(m: Machine, side: Stream) -> None:
    """Its author knows that nothing orders the two streams, and has done one half of it."""
    if side in m.inputs.own_joins:
        m.inputs.own_joins.pop(side).is_made_up_for = True
    when, site = m.inputs.unordered.pop(side, (FALSE, None))
    if site and (side.is_local or site.caller is m.frame.call_site) and m.is_evident(when):
        m.observe(OnlyJoined(site.as_seen_in(side.made.caller) if side.made else site))


def notice_own_wait(m: Machine, call: Invocation, side: Stream) -> None:
    """Inside a stream's own block, `current_stream()` is that stream, which its author forgot."""
    node = call.site.node
    assert isinstance(node, op.Call)
    block = op.nearest(node, op.With, op.FunctionDef, op.Lambda)
    if not isinstance(block, op.With):
        return
    operands = [getattr(node.callee, "owner", node.callee), *(e.value for e in node.arguments)]
    entered = {part.text for item in block.items for part in item.manager.walk()}
    asked = {
        target.text
        for each in block.body
        if isinstance(each, op.Assign) and isinstance(each.value, op.Call)
        for target in each.targets
    }
    named = [each.text for each in operands if not isinstance(each, op.Call)]
    if len(kept := set(named) - asked) == 1 and kept <= entered:
        m.observe(seen := OwnWait(call.site))
        if operands[-1].text in kept:
            m.inputs.own_joins[side] = seen
        if getattr(op.scope_of(block), "is_generator", False):  # Its users are not at fault.
            streams.order_after_everything(m)


def notice_throwing_away(m: Machine, stream: Stream, call: Invocation) -> None:
    """A stream with no name can neither wait nor be joined, unless its block asks for it."""
    piece, node = piece_of(call.site.node), call.node_of("stream")
    is_nameless = stream.made is not None and stream.made.node is node and stream.kind == "new"
    if is_nameless and not piece.shows(f"{protocols.ORDERS} blocks current_stream begin_capture"):
        item = call.site.node.parent
        if isinstance(item, op.WithItem) and not (
            m.inputs.callers_order or _wraps_a_model(m, item)
        ):
            m.observe(ThrownAway(call.site))


def _wraps_a_model(m: Machine, item: op.WithItem) -> bool:
    """PyTorch asks that DDP be made on a side stream, if it is to be captured."""
    assert isinstance(item.parent, op.With)
    values = (getattr(each, "value", None) for each in item.parent.body)
    callees = [getattr(each, "callee", None) for each in values]
    named = (m.evaluate(each) for each in callees if each and op.dotted_name(each))
    return any(getattr(each, "label", "") == table.DATA_PARALLEL for each in named)
