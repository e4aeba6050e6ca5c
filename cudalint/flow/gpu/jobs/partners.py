"""Where the other ranks may meet a collective that only some ranks are seen to make."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.gpu.jobs import rank_guards, ranks
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.values import Function, Partial, Unknown, Value
from cudalint.libraries import frameworks, naming, packages
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine, Meeting
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.state.conditions import Condition
    from cudalint.flow.state.sites import Site
    from cudalint.index.units import Unit

_COLLECTIVES = {*table.MEETINGS, *table.WITH_A_ROOT}
_OF_A_TENSOR = table.METADATA.union(
    *(table.VIEWS, table.OF_ANY_TENSOR, table.CASTS, table.LIKE_ITS_OWNER, table.OVERWRITE),
    *(table.LIGHT, table.COMMON - _COLLECTIVES, table.GPU_TYPES),
)
_MAY_HIDE_A_BARRIER = "meets meet blocks calls_value lose_device"


def notice_call(m: Machine, callee: Value, call: Invocation) -> None:
    """A function of the project's counts only if it is not followed."""
    function = callee.function if isinstance(callee, Partial) else callee
    if not isinstance(function, Function) and not _is_plain(callee):
        is_bare = call.is_discarded and not call.values
        notice_one(m, may_be_a_barrier=is_bare or _may_hide_a_barrier(m, callee))


def _is_plain(callee: Value) -> bool:
    """Python's functions make no collective, nor do a logger's, NumPy's or most of PyTorch's."""
    if not isinstance(callee, Unknown):
        return False
    module, _, name = callee.dotted.rpartition(".")
    is_a_question = f"{module}." == table.COLLECTIVES and name.startswith(table.QUESTIONS)
    return (
        packages.is_standard(callee.dotted)
        or callee.label in naming.LOGGING
        or callee.dotted.startswith(frameworks.NEVER_SET_THE_DEVICE)
        or module == table.PACKAGE
        or is_a_question
        or (callee.owner is not None and not callee.dotted and callee.label in _OF_A_TENSOR)
    )


def _may_hide_a_barrier(m: Machine, callee: Value) -> bool:
    """Other packages make many collectives, but barriers only where they set up, save or wait."""
    if type(callee) is not Unknown or not callee.label or callee.is_a_result:
        return True
    name, callers = callee.label, m.sight.project.callers
    return naming.may_meet(name) or callers.has_a_method_that_meets(m.module.index, name)


def notice_unfollowed(m: Machine, helper: Unit | None) -> None:
    """One that asks for the rank may be where the other ranks meet. A closure has no unit."""
    if m.group.ranks:
        is_open = helper is None or m.sight.uses.may(helper, _MAY_HIDE_A_BARRIER)
        called = helper.attributes.split() if helper else ()
        notice_one(m, may_be_a_barrier=is_open or any(map(naming.may_meet, called)))
    if helper and m.goal & signs(ranks.MAY_MEET_ALONE):
        near = m.sight.uses.summary(helper, LIMITS.helper_depth.value)
        if near & signs("rank named_rank") and near & signs(ranks.MAY_MEET_ALONE):
            m.group.unfollowed.add(len(m.group.meetings))


def notice_one(m: Machine, *, may_be_a_barrier: bool = True) -> None:
    m.group.calls.setdefault(len(m.group.meetings), set()).add((m.path, may_be_a_barrier))


def may_have_one(m: Machine, place: int, others: Condition) -> bool:
    """Ranks pair their collectives in order, so it lies between the same two that all make."""
    meetings, job = m.group.meetings, ranks.is_a_job(m)
    lone = meetings[place]
    theirs = {n: each for n, each in enumerate(meetings) if each.when.meets(others)}
    shared = [n for n in theirs if (lone.when & lone.setting).implies(theirs[n].when)]
    visits = (n not in shared and theirs[n].site.node is lone.site.node for n in theirs)
    if lone.site.node in m.group.in_smaller_groups or any(visits):
        return True
    before = max((n for n in shared if n < place), default=-1)
    after = min((n for n in shared if n > place), default=len(meetings))
    near = range(before + 1, after + 1)
    # A test that the run could not decide may be one of rank too.
    rivals = (
        each
        for n, each in theirs.items()
        if n not in shared
        if each.when.implies(others) or (n in near and _has_a_test_of_its_own(each, lone))
    )
    hidden = (each for n in near for each in m.group.calls.get(n, ()))
    calls = (when & job for when, is_any in hidden if is_any or lone.name != table.BARRIER)
    is_open = before < 0 or after == len(meetings)
    return (
        any(_may_pair(lone.name, each.name) for each in rivals)
        or any(each and each.implies(others) for each in calls)
        or not m.group.unfollowed.isdisjoint(near)
        or (is_open and any(_may_be_a_half(m, e, lone) for e in lone.site.module.index.runnable()))
    )


def _has_a_test_of_its_own(rival: Meeting, lone: Meeting) -> bool:
    """With none, every rank that gets as far makes it."""

    def tests(site: Site) -> set[tuple[str, bool]]:
        way = (rank_guards.tests_before(each.node) for each in (site, *site.callers()))
        return {(test.text, answer) for tests in way for test, answer in tests}

    return not tests(rival.site) <= tests(lone.site)


def _may_pair(first: str, second: str) -> bool:
    return first == second or not (first and second)


def _may_be_a_half(m: Machine, function: Unit, lone: Meeting) -> bool:
    """It asks for the rank too, its object may have kept the answer, or it serves the root."""
    home = piece_of(lone.site.node)
    if function.kind != "def" or function is home:
        return False
    is_a_sibling = function.owner is not None and function.owner is home.owner
    asks = function.shows(ranks.MAY_MEET_ALONE) and (
        is_a_sibling or function.shows("rank named_rank")
    )
    serves = lone.name in table.WITH_A_ROOT and function.shows("meets")
    if not (asks or serves) or (function in m.trail.judged and lone.site.caller is None):
        return False
    calls = [each for each in m.sight.nodes(function) if isinstance(each, op.Call)]
    names = [getattr(each.callee, "name", "") for each in calls]
    if not lone.name or _COLLECTIVES.isdisjoint(names):
        return True
    same = [each for each, name in zip(calls, names, strict=True) if name == lone.name]
    if serves or is_a_sibling:
        return bool(same)
    guarded = [each for each in same if rank_guards.is_under_a_test_of_the_rank(m, each)]
    return len(guarded) % 2 == 1  # Two are each other's partners.
