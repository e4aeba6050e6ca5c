"""The calls that every rank of a job must make."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.signs import signs
from cudalint.flow.gpu.jobs import partners, ranks
from cudalint.flow.gpu.observations.of_ranks import GroupOfMembers, LoneCollective, Side
from cudalint.flow.gpu.state.machine import Meeting
from cudalint.flow.language import exceptions, predicates
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import NONE, Unknown, Value, is_none, key_of
from cudalint.libraries import frameworks
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.scopes import Frame
    from cudalint.index.units import Unit


def conclude(m: Machine) -> None:
    for place, meeting in enumerate(m.group.meetings):
        # The others may have been given up later, on their way here.
        is_first, setting = meeting.is_first, meeting.setting & m.group.even
        when = meeting.when & setting
        side = is_first if when.implies(is_first) else ~is_first
        is_lone = is_first and when and when.implies(side)
        is_lone = is_lone and not (meeting.is_by_another_test and m.has_given_up_paths)
        if is_lone and not partners.may_have_one(m, place, ~side & setting):
            who: Side = "first" if side is is_first else "others"
            who = "some" if meeting.is_by_another_test else who
            m.observe(LoneCollective(meeting.site, who, meeting.is_optional))


def notice_any_call(m: Machine, callee: Value, call: Invocation) -> None:
    if "__call__" in m.group.meeting_methods.get(callee, ()):
        notice_meeting(m, call)
    partners.notice_call(m, callee, call)


def notice_rank(m: Machine, value: Value) -> None:
    if type(value) is Unknown:
        m.group.ranks[value.key] = value


def notice_question(m: Machine, owner: Value, attribute: str) -> None:
    """An object out of sight is asked about the rank."""
    if methods := frameworks.MEETINGS_OF_ITS_OWNER.get(attribute):
        m.group.meeting_methods[_whole(owner)] = methods


def notice_method(m: Machine, owner: Value, name: str, call: Invocation) -> None:
    """Of an object out of sight."""
    for model in call.values[:1] if name == frameworks.GATHERS_ITS_SHARDS else ():
        m.group.meeting_methods.pop(model, None)  # One rank can then use it alone.
    if not m.group.ranks:
        return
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


def may_be_met_alone(m: Machine, helper: Unit) -> bool:
    """Only rank 0 calls it, and it may make a collective, however far down."""
    if not (m.group.ranks and m.group.has_every_rank and m.goal & signs(ranks.MAY_MEET_ALONE)):
        return False
    is_alone = any(map((m.path & ranks.is_a_job(m)).implies, ranks.tests_for_the_first_rank(m)))
    return is_alone and m.sight.uses.may(helper, "meets make_metric")


def is_the_job(group: Value) -> bool:
    return is_none(group) or getattr(group, "dotted", "").endswith(table.THE_WHOLE_JOB)


def notice_call(m: Machine, name: str, call: Invocation) -> None:
    """A smaller group may be just the ranks that pass a test, unless it is of their rank there."""
    place = table.MEETINGS.get(name, table.WITH_A_ROOT.get(name))
    if place is not None and not call.is_open:
        group = call.keywords.get("group") or next(iter(call.positional[place:]), NONE)
        if is_the_job(group) or m.group.asked == {key_of(group)}:
            notice_meeting(m, call, name)
        else:
            m.group.in_smaller_groups.add(call.site.node)


@action
def make_group(m: Machine, call: Invocation) -> Value:
    """Groups are numbered as they are made, so of several, every rank must make each."""
    if m.repetition > 1 and not (call.get("alone") or call.is_open):
        members = (predicates.compare(m, e, "in", call["ranks"]) for e in m.group.ranks.values())
        if any(each is not TRUE and m.path.implies(each) for each in members):
            m.observe(GroupOfMembers(call.site))
    return Unknown()


def notice_meeting(m: Machine, call: Invocation, name: str = "") -> None:
    """Every rank of the job must make this call."""
    has_every_rank = bool(m.group.ranks) and m.group.has_every_rank
    if has_every_rank and not exceptions.is_expected(m, m.timeline.tick + 1):
        job = ranks.is_a_job(m)
        if when := m.path & job:
            is_first = ranks.first_on(m, when)
            setting = ranks.where_the_first_is_alone(m, job, is_first)
            is_on_a_side = (when & setting).implies(is_first) or when.implies(~is_first)
            other = FALSE if is_first and is_on_a_side else ranks.other_test_on(m, when)
            is_first = other or is_first
            is_optional = _is_optional(m, job, is_first)
            m.group.meetings.append(
                Meeting(when, call.site, name, is_first, is_optional, setting, bool(other))
            )
            m.group.steps_together.append((when, call.site))


def _is_optional(m: Machine, job: Condition, is_first: Condition) -> bool:
    """Whether a helper that only some ranks call has a test of its own, which may spare them."""
    frame: Frame | None = m.frame
    entered = m.path & job
    others = job & (~is_first if entered.meets(is_first) else is_first)
    while frame and not frame.scope.born.meets(others):
        entered, frame = frame.scope.born & job, frame.caller
    return not entered.implies(m.path)


@action
def meet(m: Machine, call: Invocation) -> Value:
    if not (call.get("group") or call.get("alone") or call.is_open):
        notice_meeting(m, call)
    m.timeline.assume_a_wait(m.path)
    return Unknown()


@action
def count_ranks(m: Machine, call: Invocation) -> Value:
    return ranks.size_of_the_job(m) if is_none(call["group"]) else Unknown()


@action
def can_start(m: Machine, call: Invocation) -> Value:
    return boolean(m.symbols.fact("can start"))


@action
def leave_the_job(m: Machine, call: Invocation) -> None:
    m.timeline.wait(None, m.path)
    m.group.has_left |= m.path if is_none(call["group"]) else FALSE
