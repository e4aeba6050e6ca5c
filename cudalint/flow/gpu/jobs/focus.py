"""A second run, for lone collectives alone, which passes over what has no bearing on the ranks.

A long function has too many paths to keep rank 0's and the others' alike. This run keeps them all.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.gpu.jobs import partners, rank_guards, ranks
from cudalint.flow.language import scopes
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.values import Choice, Unknown, any_of
from cudalint.index import meanings
from cudalint.libraries import frameworks
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.index.units import Unit

_MEETS_OR_JOINS = "meets meet start_process leave_the_job shard_model"
_RANKS = "rank named_rank rank_variable"
_BLOCKS = (op.If, op.For, op.While, op.Try, op.With)
_DEFINITIONS = (op.Import, op.FunctionDef, op.ClassDef, op.Outlined)
_MEETINGS = {*meanings.MEETINGS, *table.OLDER_NAMES}.union(
    *frameworks.MEETINGS_OF_ITS_OWNER.values()
)


def is_due(m: Machine) -> bool:
    """The run has given up a side of a test, or was cut short, in code that may meet alone."""
    is_lopsided = not m.group.has_every_rank or m.trail.is_cut
    entered = (m.root, *m.trail.entered_pieces)
    is_at_stake = any(each and each.shows(ranks.MAY_MEET_ALONE) for each in entered)
    return is_lopsided and is_at_stake and ranks.are_told_apart(m)


def follows(m: Machine, helper: Unit) -> bool:
    """It may meet or join the job, or its result or its object may tell the rank."""
    uses = m.sight.uses
    given = (uses.values(each) for each in (helper.result, *helper.stores.values()) if each)
    near = uses.summary(helper, LIMITS.helper_depth.value)
    return bool(near & signs(_MEETS_OR_JOINS)) or any(each & signs(_RANKS) for each in given)


def passes_over(m: Machine, statement: op.Statement) -> bool:
    """What such a block assigns is unknown from then on, and any call in it may be a partner."""
    nodes = list(statement.walk()) if isinstance(statement, _BLOCKS) and not m.is_declaring else []
    if not nodes or any(_has_a_bearing(m, each) for each in nodes):
        return False
    m.atoms.spend(len(nodes))
    if any(isinstance(each, op.Call) for each in nodes):
        partners.notice_one(m)
    for node in nodes:
        for target in getattr(node, "targets", None) or [getattr(node, "target", None)]:
            for part in filter(op.dotted_name, getattr(target, "items", [target] * bool(target))):
                m.assign(part, Unknown())
    return True


def _has_a_bearing(m: Machine, node: op.Node) -> bool:
    if isinstance(node, op.Call) and _may_meet(m, node):
        return True
    is_named = rank_guards.is_the_rank(m, node) or isinstance(node, _DEFINITIONS)
    return is_named or _depends_on_the_rank(m, node)


def _may_meet(m: Machine, call: op.Call) -> bool:
    name = getattr(call.callee, "name", "")
    is_shared = any(each.keyword == frameworks.LOGS_TOGETHER for each in call.arguments)
    is_sharded = (
        scopes.peek(m, getattr(call.callee, "owner", call.callee)) in m.group.meeting_methods
    )
    helpers = (each for each in m.sight.uses.used(piece_of(call)) if each.name == name)
    return name in _MEETINGS or is_shared or is_sharded or any(follows(m, e) for e in helpers)


def _depends_on_the_rank(m: Machine, node: op.Node) -> bool:
    """A variable that holds it, or whose value differs between rank 0 and the others."""
    value = scopes.peek(m, node)
    if value is None:
        return False
    conditions = [when for when, _ in value.options] if isinstance(value, Choice) else []
    tests = ranks.tests_for_the_first_rank(m) if conditions else []
    is_split = any(when.given(test) is not when for when in conditions for test in tests)
    return is_split or any(getattr(each, "key", None) in m.group.ranks for each in any_of(value))
