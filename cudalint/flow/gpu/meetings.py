"""The calls that every rank of a job must make."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.gpu.state.machine import Meeting
from cudalint.flow.gpu.state.observations import LoneCollective
from cudalint.flow.language import exceptions, predicates
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import NONE, Const, Unknown, Value, is_none, key_of
from cudalint.libraries import frameworks
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.scopes import Frame
    from cudalint.flow.state.sites import Site
    from cudalint.index.units import Unit

_MAY_MEET_ALONE = "may_meet_alone meets_in_a_group"


def conclude(m: Machine) -> None:
    """The other ranks may meet it in any call of their own, or in a function like this one."""
    if not m.group.meetings or m.group.may_meet_unseen:
        return
    job = _is_a_job(m)
    for when, site, is_first, is_optional in m.group.meetings:
        side = is_first if when.implies(is_first) else ~is_first
        units = (each for each in site.module.index.runnable() if each.shows(_MAY_MEET_ALONE))
        visits = (each.when for each in m.group.meetings if each.site.node is site.node)
        # One that some paths of this side skip may be the partner, under another test of rank.
        rivals = (each.when for each in m.group.meetings if not when.implies(each.when))
        is_shared = site.node in m.group.in_smaller_groups
        if is_shared or any(each.meets(~side) for each in (*visits, *rivals)):
            continue
        has_a_partner = any(_is_only_for(each & job, ~side) for each in m.group.calls) or any(
            _may_be_a_partner(each, site) for each in units
        )
        if is_first and when.implies(side) and not has_a_partner:
            m.observe(LoneCollective(site, side is is_first, is_optional))


def _may_be_a_partner(function: Unit, meeting: Site) -> bool:
    """It asks for the rank too, or its object may have kept the answer."""
    home = cast("Unit", meeting.node.origin.piece)
    is_a_sibling = function.owner is not None and function.owner is home.owner
    asks = function.shows("rank named_rank")
    return function.kind == "def" and function is not home and (is_a_sibling or asks)


def _is_only_for(paths: Condition, side: Condition) -> bool:
    return bool(paths) and paths.implies(side)


def notice_rank(m: Machine, value: Value) -> None:
    if type(value) is Unknown:
        m.group.ranks[value.key] = value


def notice_question(m: Machine, owner: Value, attribute: str) -> None:
    """An object out of sight is asked about the rank."""
    if methods := frameworks.MEETINGS_OF_ITS_OWNER.get(attribute):
        m.group.meeting_methods[_whole(owner)] = methods


def notice_method(m: Machine, owner: Value, name: str, call: Invocation) -> None:
    """Of an object out of sight."""
    flags = call.keywords
    is_shared = predicates.certainty(m, flags.get(frameworks.LOGS_TOGETHER, NONE)) is TRUE
    is_shared = is_shared and frameworks.LOGS_ALONE not in flags and not call.is_open
    is_its_own = name in m.group.meeting_methods.get(_whole(owner), ())
    has_a_group = any(each.endswith("group") for each in flags)
    if (name in frameworks.MEETINGS or is_shared or is_its_own) and not has_a_group:
        notice_meeting(m, call)


def _whole(part: Value) -> Value:
    while isinstance(part, Unknown) and part.owner and part.label in frameworks.PARTS_OF_A_TRAINER:
        part = part.owner
    return part


def notice_unfollowed(m: Machine, helper: Unit) -> None:
    """One that asks for the rank may be where the other ranks meet."""
    if m.goal & signs(_MAY_MEET_ALONE) and not m.group.may_meet_unseen:
        near = m.sight.uses.summary(helper, LIMITS.helper_depth.value)
        asks = near & signs("rank named_rank")
        m.group.may_meet_unseen = bool(asks and near & signs(_MAY_MEET_ALONE))


def notice_call(m: Machine, name: str, call: Invocation) -> None:
    """A smaller group may be just the ranks that pass a test, unless it is of their rank there."""
    place = table.MEETINGS.get(name, table.WITH_A_ROOT.get(name))
    if place is not None and not call.is_open:
        group = call.keywords.get("group") or next(iter(call.positional[place:]), NONE)
        if group is NONE or m.group.asked == {key_of(group)}:
            notice_meeting(m, call)
        else:
            m.group.in_smaller_groups.add(call.site.node)


def notice_meeting(m: Machine, call: Invocation) -> None:
    """Every rank of the job must make this call."""
    has_every_path = bool(m.group.ranks) and m.group.has_every_path
    if has_every_path and not exceptions.is_expected(m, m.timeline.tick + 1):
        job = _is_a_job(m)
        if when := m.path & job:
            # What is only called a rank may be a matrix's, whose being 0 turns something off.
            is_first = next(filter(when.implies, tests_for_the_first_rank(m)), m.group.is_first)
            is_first = is_first or FALSE
            is_optional = _is_optional(m, job, is_first)
            m.group.meetings.append(Meeting(when, call.site, is_first, is_optional))


def tests_for_the_first_rank(m: Machine) -> list[Condition]:
    return [predicates.compare(m, each, "==", Const(0)) for each in m.group.ranks.values()]


def _is_a_job(m: Machine) -> Condition:
    """A process that is in none often has the rank -1."""
    several = predicates.compare(m, _size_of_the_job(m), ">", Const(1))
    for rank in m.group.ranks.values():
        several &= predicates.compare(m, rank, ">=", Const(0))
    return several & m.symbols.fact("started") & m.symbols.fact("can start")


def _is_optional(m: Machine, job: Condition, is_first: Condition) -> bool:
    """Whether a helper that only some ranks call has a test of its own, which may spare them."""
    frame: Frame | None = m.frame
    entered = m.path & job
    others = job & (~is_first if entered.meets(is_first) else is_first)
    while frame and not frame.scope.born.meets(others):
        entered, frame = frame.scope.born & job, frame.caller
    return not entered.implies(m.path)


def _size_of_the_job(m: Machine) -> Unknown:
    size = Unknown(key=m.symbols.key("size of the job"))
    size.is_count = True
    return size


@action
def meet(m: Machine, call: Invocation) -> Value:
    if not (call.get("group") or call.get("alone") or call.is_open):
        notice_meeting(m, call)
    m.timeline.assume_a_wait(m.path)
    return Unknown()


@action
def count_ranks(m: Machine, call: Invocation) -> Value:
    return _size_of_the_job(m) if is_none(call["group"]) else Unknown()


@action
def can_start(m: Machine, call: Invocation) -> Value:
    return boolean(m.symbols.fact("can start"))


@action
def leave_the_job(m: Machine, call: Invocation) -> None:
    m.timeline.wait(None, m.path)
    m.group.has_left |= m.path if is_none(call["group"]) else FALSE
