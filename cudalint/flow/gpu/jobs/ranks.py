"""The two sides of a test for rank 0, which a search for lone collectives must keep even."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import and_, invert
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.language import operators, predicates
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.values import NONE, Const, Unknown, Value, integer, key_of
from cudalint.libraries import frameworks, naming

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


MAY_MEET_ALONE = "may_meet_alone meets_in_a_group"
_NEED_BOTH_SIDES = f"{MAY_MEET_ALONE} meets replicates"


def are_told_apart(m: Machine) -> bool:
    return bool(m.goal & signs(_NEED_BOTH_SIDES))


def bound_evenly(m: Machine, bound: Callable[[], None]) -> None:
    """Paths are given up for rank 0 and the others alike, or each meeting would seem missed."""
    before, group = m.path, m.group
    if before.ways <= m.most_ways:
        return
    sides = _sides(m) if group.ranks and group.has_every_rank and are_told_apart(m) else []
    present = [each for each in sides if before.meets(each)]
    if present and (common := _on_each(before, present)) and m.is_usual(common):
        LIMITS.paths.hit()
        m.path = common
        bound()
        m.path = before & m.path or before
        if m.path.ways <= m.most_ways and all(map(m.path.meets, present)):
            # A side that was not here will come back with all of its paths.
            dropped = before & ~m.path
            group.even &= _on_each(dropped, sides) | _on_each(~dropped, sides)
            return
    if group.has_every_rank:
        notice_cut(m)
    bound()
    group.has_every_rank &= not group.ranks


def notice_cut(m: Machine) -> None:
    """A search that ends on one side of a test of the rank has not seen where the two meet."""
    if not m.group.blocks:
        return
    last = m.group.blocks[-1] & is_a_job(m)
    if any(last.implies(each) or last.implies(~each) for each in tests_for_the_first_rank(m)):
        m.group.unfollowed.add(len(m.group.meetings))


def _sides(m: Machine) -> list[Condition]:
    tests, job = tests_for_the_first_rank(m), is_a_job(m)
    return [job & reduce(and_, each) for each in (tests, map(invert, tests))]


def _on_each(paths: Condition, sides: list[Condition]) -> Condition:
    """What else than the rank decides that all of the sides take them."""
    return reduce(and_, map(paths.given, sides))


def notice_statement(m: Machine) -> None:
    blocks = m.group.blocks
    if not blocks or blocks[-1] is not m.path:
        blocks[:] = [*(e for e in blocks if e is not m.path and m.path.implies(e)), m.path]


def where_the_first_is_alone(m: Machine, job: Condition, is_first: Condition) -> Condition:
    """Straight under a test such as `rank == 0 or not distributed`.

    A further test may be of the same thing as that flag, under another name.
    """

    def sides(paths: Condition) -> list[Condition]:
        return [paths.given(job & side) for side in (is_first, ~is_first)]

    when = m.path & job
    outer = next((each for each in reversed(m.group.blocks) if each & job is not when), None)
    if not (is_first and outer) or when.implies(is_first) or not when.meets(is_first):
        return TRUE
    (first, others), (before, others_before) = sides(m.path), sides(outer)
    alone = when & ~others
    is_the_test = first is before is others_before
    return ~others if is_the_test and alone.implies(is_first) and m.is_evident(alone) else TRUE


def tests_for_the_first_rank(m: Machine) -> list[Condition]:
    return [predicates.compare(m, each, "==", Const(0)) for each in m.group.ranks.values()]


def first_on(m: Machine, paths: Condition) -> Condition:
    """The test for rank 0 that tells most of these paths.

    What is only called a rank may be a matrix's, whose being 0 turns something off.
    """
    named = (each for each in m.group.ranks.values() if each.label in frameworks.IS_A_PROCESS_RANK)
    others = (predicates.compare(m, each, "==", Const(0)) for each in named)
    passed = filter(paths.implies, tests_for_the_first_rank(m))
    return next(passed, m.group.is_first) or next(others, FALSE)


def notice_test(m: Machine, left: Value, symbol: str, right: Value) -> None:
    """Against another number than 0, which leaves some ranks out."""
    sides = [(a, b) for a, b in ((left, right), (right, left)) if _is_of_the_rank(m, a)]
    if len(sides) == 1 and symbol[0] in "<>=!" and _divides_the_job(m, sides[0][1]):
        is_a_rank = predicates.compare(m, sides[0][1], ">=", Const(0))
        m.group.tests[predicates.compare(m, left, symbol, right)] = is_a_rank


def _is_of_the_rank(m: Machine, value: Value) -> bool:
    """It is what `get_rank()` gives, or the remainder of that."""
    if type(value) is not Unknown:
        return False
    key, divisor = value.remainder or (value.key, 0)
    return key == m.symbols.key("rank") and divisor != 1 and not m.group.asked - {key_of(NONE)}


def _divides_the_job(m: Machine, number: Value) -> bool:
    """Not its size, nor a rank's own, nor one of several that each have their turn."""
    if type(number) is not Unknown:
        return type(number) is Const and not number.is_counted and (integer(number) or 0) >= 0
    is_in_turn = number.origin == "loop" or number.from_last is not None or "of" in number.items
    is_the_size = number.key == size_of_the_job(m).key or naming.SIZE_NAME.search(number.label)
    return not (is_in_turn or is_the_size or number.key in m.group.ranks)


def other_test_on(m: Machine, paths: Condition) -> Condition:
    """One that these paths pass or fail. No bound keeps its two sides even."""
    tests = () if m.has_given_up_paths else m.group.tests.items()
    sides = (side for each, holds in tests if paths.meets(holds) for side in (each, ~each))
    return next((each for each in sides if paths.implies(each) and is_a_job(m).meets(~each)), FALSE)


def is_a_job(m: Machine) -> Condition:
    """A process that is in none often has the rank -1."""
    size = size_of_the_job(m)
    several, last = predicates.compare(m, size, ">", Const(1)), operators.shifted(size, -1)
    for rank in m.group.ranks.values():
        several &= predicates.compare(m, rank, ">=", Const(0))
        several &= ~predicates.compare(m, rank, "==", last) | predicates.compare(
            m, rank, ">", Const(0)
        )
    return several & m.symbols.fact("started") & m.symbols.fact("can start")


def size_of_the_job(m: Machine) -> Unknown:
    size = Unknown(key=m.symbols.key("size of the job"))
    size.is_count = True
    return size
