"""What one piece of syntax shows by its shape alone. `reading.py` describes the tokens."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Container
from typing import Any

from cudalint.index import meanings
from cudalint.libraries import frameworks, naming
from cudalint.libraries import pytorch_tensors as table

MAPPED = "!  "
"""A load is told where its tensors go."""
TELLING = {
    table.GIVES_THE_RANK,
    *table.RUNS_A_MODEL,
    *table.PARAMETERS,
    *meanings.MEETINGS,
    *table.ALWAYS_ASYNC,
}
"""The calls that give a sign by their last name."""
_PLACES = (table.DEVICE, table.LOADS_ONTO)
_COUNTS = ("range", "enumerate", "int")
_BY_IDENTITY = (ast.Is, ast.IsNot, ast.In, ast.NotIn)
_PASS_DATA_ON = {
    *(ast.Compare, ast.BoolOp, ast.UnaryOp, ast.BinOp),
    *(ast.Subscript, ast.Slice, ast.Tuple),
}


def of_keyword(
    keyword: ast.keyword, callee: str, call: ast.Call, *, is_conditional: bool
) -> list[str]:
    name, value = keyword.arg or "", keyword.value
    if name in (table.DEVICE, frameworks.PLACES_A_MODEL):
        return of_device(value)
    if name == table.LOADS_ONTO:
        return [MAPPED] if _is_the_host(value) else [MAPPED, "!place"]
    if name in (table.NON_BLOCKING, table.PIN) and getattr(value, "value", True):
        return ["!pin" if name == table.PIN else "!async_copy"]
    if name.endswith(table.HIDES_DEVICES):
        return ["!hides_devices"]
    if name == naming.BLOCKS and callee in ("get", "asnumpy"):
        return ["!queue_copy"]
    if name == frameworks.LOGS_TOGETHER and _is_true(value):
        return ["!" + _of_a_meeting(call, is_conditional=is_conditional)]
    return ["!async_collective"] if name == table.ASYNC and _is_true(value) else []


def makes_it_on_the_host(keyword: ast.keyword, callee: str, call: ast.Call) -> bool:
    """Only a copy can be a download."""
    return keyword.arg in _PLACES and _is_the_host(keyword.value) and not _is_a_move(callee, call)


def of_call(name: str, call: ast.Call, *, is_conditional: bool) -> str:
    if name in meanings.MEETINGS:
        return _of_a_meeting(call, is_conditional=is_conditional)
    if name == table.GIVES_THE_RANK:
        return "rank_in_a_group" * bool(call.args or call.keywords)
    if name in table.ALWAYS_ASYNC:
        return "async_collective"
    return "walks_parameters" if name in table.PARAMETERS else "runs_a_model"


def _of_a_meeting(call: ast.Call, *, is_conditional: bool) -> str:
    groups = (ast.unparse(each.value) for each in call.keywords if each.arg == "group")
    if any(each != "None" and not each.endswith(table.THE_WHOLE_JOB) for each in groups):
        return "meets_in_a_group" * is_conditional
    return "meets" + " may_meet_alone" * is_conditional


def of_device(node: Any) -> list[str]:
    if type(node) is ast.Name:
        return ["#" + node.id]
    if type(node) is ast.Constant:
        is_index = type(node.value) is int
        return ["!place" + " gpu" * is_index + " other_gpu" * (is_index and node.value != 0)]
    if type(node) is not ast.Attribute:
        return ["!place chooses"]
    if naming.DTYPE_NAME.search(node.attr):
        return []
    owner = getattr(node.value, "id", "")
    return [f"#{owner}.{node.attr}" if owner else "!place chooses"]


def may_be_data(node: Any, results: Container[str], *, as_an_index: bool = False) -> bool:
    """`results` are the variables that may hold some."""
    kind = type(node)
    if kind is ast.Name:
        return node.id in results
    if kind is ast.Call:
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        is_plain = type(node.func) is ast.Name and hasattr(builtins, name)
        return not (is_plain or name in table.METADATA or name.startswith("is_"))
    if kind is ast.Compare and (as_an_index or type(node.ops[0]) in _BY_IDENTITY):
        return as_an_index
    if kind in _PASS_DATA_ON:
        parts = ast.iter_child_nodes(node)
        return any(may_be_data(each, results, as_an_index=as_an_index) for each in parts)
    return False


def _is_the_host(node: ast.expr) -> bool:
    return type(node) is ast.Constant and node.value == table.HOST_TYPE


def _is_a_move(name: str, call: ast.Call) -> bool:
    return name == table.MOVE or any(each.arg == table.NON_BLOCKING for each in call.keywords)


def _is_true(node: ast.expr) -> bool:
    """A name may be a constant, or a parameter."""
    operand = node.operand if type(node) is ast.UnaryOp else node
    return type(operand) is ast.Name or getattr(node, "value", None) is True


def is_negated(node: Any) -> bool:
    """As in `spent = -clock()`, to which a later read is added."""
    is_minus = type(node) is ast.UnaryOp and type(node.op) is ast.USub
    return is_minus and type(node.operand) is ast.Call


def makes_launches_block(target: Any, value: Any) -> bool:
    name = getattr(target.slice, "value", None) if type(target) is ast.Subscript else None
    return (name, getattr(value, "value", None)) in table.LEAVE_NOTHING_QUEUED


def gives_numbers(node: Any) -> bool:
    if type(node) is ast.Call:
        return getattr(node.func, "id", "") in _COUNTS
    items = getattr(node, "elts", [node])
    return any(type(each) is ast.Constant and type(each.value) is int for each in items)
