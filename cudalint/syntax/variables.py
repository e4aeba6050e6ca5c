"""Which variables a function binds, and which of them it never reads again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import takewhile

from cudalint.syntax import operations as op

_ADDS = ("append", "extend")


def local_names(function: op.FunctionDef | op.Lambda) -> set[str]:
    """The names that its own body binds, which hide the outer ones from its first line on."""
    bound = {parameter.name for parameter in function.parameters}
    declared: set[str] = set()
    queue: list[op.Node] = [*function.body] if isinstance(function, op.FunctionDef) else []
    for node in queue:
        if isinstance(node, op.Declare):
            declared.update(node.names)
        bound.update(_bound_by(node))
        queue += (
            [] if isinstance(node, (op.FunctionDef, op.ClassDef, op.Lambda)) else node.children()
        )
    return bound - declared


def _bound_by(node: op.Node) -> Iterable[str]:
    if isinstance(node, (op.FunctionDef, op.ClassDef)):
        return [node.name]
    if isinstance(node, (op.Import, op.Case)):
        return node.bindings if isinstance(node, op.Import) else node.captures
    if isinstance(node, (op.Update, op.Delete, op.For, op.Handler, op.WithItem, op.Walrus)):
        return _target_names([node.target] if node.target else [])
    return _target_names(node.targets) if isinstance(node, op.Assign) else ()


def _target_names(targets: Iterable[op.Node]) -> Iterator[str]:
    for target in targets:
        if isinstance(target, op.Name):
            yield target.name
        elif isinstance(target, (op.Display, op.Starred)):
            yield from _target_names(target.children())


def is_dead(assignment: op.Assign, variables: Iterable[str] = ()) -> bool:
    """Whether it only sets its function's variables, or these, which nothing reads afterwards."""
    scope, since = op.scope_of(assignment), assignment.span.end
    for outer in takewhile(lambda each: each is not scope, op.around(assignment)):
        if isinstance(outer, op.ClassDef):
            return False
        since = outer.span.start if isinstance(outer, (op.For, op.While)) else since

    def may_be_later(name: op.Name) -> bool:
        function = op.nearest(name, op.FunctionDef, op.Lambda) or scope
        return name.span.start >= since or function is not scope

    nodes = list(scope.walk())
    targets = {each for node in nodes if isinstance(node, op.Assign) for each in node.targets}
    read = {
        e.name for e in nodes if isinstance(e, op.Name) and e not in targets and may_be_later(e)
    }
    unread = (local_names(scope) if isinstance(scope, op.FunctionDef) else set(variables)) - read
    return (
        read.isdisjoint(("locals", "globals"))
        and set(map(op.dotted_name, assignment.targets)) <= unread
    )


def is_only_collected(value: op.Node, seen: frozenset[str] = frozenset()) -> bool:
    """It ends up in variables and lists of its function's own, which nothing but adds to."""
    holder = value.parent
    if isinstance(holder, op.Display) or getattr(holder, "element", None) is value:
        return holder is not None and is_only_collected(holder, seen)
    if isinstance(holder, op.Assign) and holder.value is value:
        return all(_is_only_added_to(each, seen) for each in holder.targets)
    call = holder.parent if isinstance(holder, op.Argument) else None
    receiver = _list_added_to(call.callee) if isinstance(call, op.Call) else None
    receiver = holder.target if isinstance(holder, op.Update) else receiver
    return receiver is not None and _is_only_added_to(receiver, seen, is_a_list=True)


def _list_added_to(method: op.Node | None) -> op.Node | None:
    return method.owner if isinstance(method, op.Attribute) and method.name in _ADDS else None


def _is_only_added_to(variable: op.Node, seen: frozenset[str], *, is_a_list: bool = False) -> bool:
    scope = op.scope_of(variable)
    if not (isinstance(variable, op.Name) and isinstance(scope, op.FunctionDef)):
        return False
    name, given = variable.name, {each.name for each in scope.parameters}
    if name in seen or name not in local_names(scope) - given or "locals" in op.names_in(scope):
        return name in seen

    def is_idle(use: op.Name) -> bool:
        holder = use.parent
        if isinstance(holder, op.Assign) and use in holder.targets:
            return not is_a_list or isinstance(holder.value, op.Display)  # No one else's list.
        is_filled = use in (_list_added_to(holder), isinstance(holder, op.Update) and holder.target)
        return is_filled or is_only_collected(use, seen | {name})

    return all(is_idle(e) for e in scope.walk() if isinstance(e, op.Name) and e.name == name)
