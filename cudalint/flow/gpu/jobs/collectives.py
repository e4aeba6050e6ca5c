"""What ranks do together: collectives and barriers."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cudalint.flow.gpu import graphs, streams
from cudalint.flow.gpu.data import models, tensors
from cudalint.flow.gpu.jobs import first_gpu, meetings
from cudalint.flow.gpu.races import handles, inputs, memory, outputs, overwrites
from cudalint.flow.gpu.state.values import Tensor
from cudalint.flow.gpu.unseen import stakes
from cudalint.flow.language import predicates
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.values import (
    NO,
    NONE,
    Item,
    Native,
    Sequence,
    Unknown,
    Value,
    is_none,
    known,
)
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


def call(m: Machine, name: str, given: Invocation) -> Value | None:
    """Any function of `torch.distributed` that no table lists."""
    name = table.OLDER_NAMES.get(name, name)
    meetings.notice_call(m, name, given)
    if name == table.BATCH and given.values:
        return handles.start_each(m, given)
    if not table.COLLECTIVE.fullmatch(name):
        return _guess(m, given)
    m.group.knows_its_gpu = True
    is_async = FALSE if m.here.capture else _is_async(m, name, given)
    if m.module.may_have_blocking_collectives and is_async is not TRUE:
        memory.access_on_host(m, given.site, tensors.among(m, given.values), [])
        _follow_those_started(m)
        return _guess(m, given)
    keywords = dict(given.keywords)
    named = [keywords.pop(key) for key in table.OPERANDS if key in keywords]
    given = replace(given, positional=[*given.positional, *named], keywords=keywords)
    first = given.values[0] if given.values else NONE
    operands = given.positional[: 1 if name in table.TAKES_ONE_TENSOR else 2] or [first]
    if name not in table.ONLY_RECEIVE and (name in table.TAKES_ONE_TENSOR or operands[1:]):
        inputs.notice_change(m, operands[-1])
    for operand in operands:
        inputs.notice_use(m, operand, given.site.node)
    if is_async is TRUE:
        return handles.start(m, name, given)
    queue = partial(_queue, m, name, given)
    if is_async is FALSE:
        return queue()
    return m.branch(is_async, partial(handles.start, m, name, given), queue)


def _guess(m: Machine, given: Invocation) -> Value | None:
    has_data = tensors.among(m, given.values)
    return models.guess(m, given, given.values) and Unknown() if has_data else None


def _follow_those_started(m: Machine) -> None:
    if m.group.stream:
        m.timeline.order(streams.current(m), m.timeline.end_of(m.group.stream), m.path)


def _is_async(m: Machine, name: str, given: Invocation) -> Condition:
    """A caller that says nothing gets the flag's default."""
    flag = given.keywords.get(table.ASYNC) or NO
    if name in table.ALWAYS_ASYNC or predicates.certainty(m, flag) is TRUE:
        return TRUE
    default = flag.default if isinstance(flag, Unknown) and flag.origin == "caller" else None
    return predicates.truth(m, flag) if default and predicates.certainty(m, default) else FALSE


def _queue(m: Machine, name: str, given: Invocation) -> Value | None:
    first = given.values[0] if given.values else NONE
    stake = stakes.notice(m, "collective", given.site)
    stake.may_be_async = table.ASYNC in given.keywords and given.keywords[table.ASYNC] is not NO
    _follow_those_started(m)
    results = [_run(m, name, given, known(each)) for each in m.split(first)]
    return Unknown() if any(results) else None


def _run(m: Machine, name: str, given: Invocation, first: Value) -> Value | None:
    is_filled = name not in table.MAY_ONLY_READ
    target = first if isinstance(first, Tensor) and is_filled else None
    done = tensors.compute(m, given.site, given.values, "heavy", otherwise=Unknown(), target=target)
    if name in table.FILL_A_LIST:
        outputs.write(m, given.site, tensors.on_a_gpu(m, [first]))
    if type(first) is Unknown and is_filled and name in table.TAKES_A_TENSOR_FIRST:
        overwrites.notice(m, first, given.site.node)
    return done


@action
def barrier(m: Machine, call: Invocation) -> Value:
    def wait(_: Invocation) -> Value:
        may_be_on_the_host = m.group.is_on_the_host or m.module.may_have_blocking_collectives
        if not (may_be_on_the_host or call.get("group")):
            graphs.notice_wait(m, call.site)
        if not m.group.is_on_the_host or call.get("group"):
            m.timeline.wait(None, m.path)
        else:
            _follow_those_started(m)
        return Unknown()

    meetings.notice_call(m, "barrier", call)
    if not m.group.is_bound:
        m.group.barriers[call.site] = not (m.group.knows_its_gpu or m.group.has_replicas)
        _use_the_current_device(m, call)
    stakes.notice(m, "collective", call.site)
    if predicates.certainty(m, call["async_op"]) is not TRUE:
        return wait(call)
    handle = Unknown()
    handle.attributes["wait"] = Native(wait)
    return handle


@action
def share_objects(m: Machine, call: Invocation) -> Value:
    meetings.notice_call(m, call.name, call)
    for places in map(known, call.values):
        if isinstance(places, Sequence):  # What the other ranks sent takes the place of its items.
            places.items = [Item(each.when, Unknown()) for each in places.items]
    if not call.meaning.detail:
        _use_the_current_device(m, call)
    m.timeline.wait(None, m.path)
    return Unknown()


def _use_the_current_device(m: Machine, call: Invocation) -> None:
    """With NCCL, a collective that is given no tensor makes one there."""
    if meetings.is_the_job(call["group"]) and is_none(call["devices"]) and not call.is_open:
        may_be_on_the_host = m.group.is_on_the_host or m.module.may_have_blocking_collectives
        with_nccl = m.group.has_nccl if may_be_on_the_host else TRUE
        m.branch(with_nccl, partial(first_gpu.notice_use, m, call.site))
