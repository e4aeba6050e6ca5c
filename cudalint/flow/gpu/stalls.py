"""Loops that make the host wait once for each parameter, or for each element of one tensor."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu.observations.of_calls import WaitForEach
from cudalint.flow.gpu.state.values import HOST, SURE_KINDS, Tensor
from cudalint.flow.state.values import Unknown, Value, known
from cudalint.libraries import python
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.state.sites import Site


def notice_call(m: Machine, callee: Value, call: Invocation) -> None:
    if isinstance(callee, Unknown) and callee.label in python.GIVE_A_NUMBER:
        is_a_cast = callee.owner is not None and callee.label != table.GIVES_ITS_NUMBER
        given = None if is_a_cast else callee.owner or next(iter(call.values), None)
        for value in m.possible(given) if given else ():
            _notice_number(m, known(value), call.site)


def _notice_number(m: Machine, value: Value, site: Site) -> None:
    loop = _loop_round(site.node)
    if loop is None or not op.names_in(site.node) & _of_its_round(loop):
        return
    if isinstance(value, Tensor) and value.device is HOST:
        return
    if _walks_parameters(loop) and (isinstance(value, Tensor) or _is_a_method(site.node)):
        m.observe(WaitForEach(site, "parameter"))
    elif isinstance(value, Tensor) and value.region and value.made:
        is_older = not any(e.node in loop.walk() for e in (value.made, *value.made.callers()))
        if is_older and value.kind in (*SURE_KINDS, "result"):
            m.observe(WaitForEach(site, "element"))


def _loop_round(node: op.Node) -> op.For | op.Comprehension | None:
    """`None` too if the number decides what runs next, and so cannot wait for the loop's end."""
    while (parent := node.parent) and not isinstance(parent, (op.FunctionDef, op.Lambda)):
        if getattr(parent, "test", None) is node or isinstance(parent, (op.Clause, op.While)):
            return None
        if isinstance(parent, (op.For, op.Comprehension)):
            return parent if node is not getattr(parent, "iterable", None) else None
        node = parent
    return None


def _heads(loop: op.For | op.Comprehension) -> list[op.For | op.Clause]:
    return [loop] if isinstance(loop, op.For) else [*loop.clauses]


def _of_its_round(loop: op.For | op.Comprehension) -> set[str]:
    """The variables that follow from the loop's own."""
    names = {name for head in _heads(loop) for name in op.names_in(head.target)}
    for each in loop.walk():
        if isinstance(each, op.Assign) and each.value and op.names_in(each.value) & names:
            names.update(*map(op.names_in, each.targets))
    return names


def _walks_parameters(loop: op.For | op.Comprehension) -> bool:
    parts = (part for head in _heads(loop) for part in head.iterable.walk())
    if any(isinstance(each, op.Attribute) and each.name in table.PARAMETERS for each in parts):
        return True
    gradients = {f"{name}.{table.GRADIENT}" for e in _heads(loop) for name in op.names_in(e.target)}
    return any(isinstance(e, op.Attribute) and op.dotted_name(e) in gradients for e in loop.walk())


def _is_a_method(call: op.Node) -> bool:
    """Only a tensor has `item`, while `int` may be given a size."""
    return isinstance(getattr(call, "callee", None), op.Attribute)
