"""Waits for events just before a call, under exactly the conditions that the call runs under."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import chain, count

from cudalint.core.edits import Edit
from cudalint.fixes import expressions
from cudalint.fixes.layout import Layout, statement_of
from cudalint.libraries import naming
from cudalint.syntax import operations as op

_REWRAPS = ("zip", "enumerate", "reversed", "range", "len", "pairwise")
_VIEWS = ("items", "values", "keys")


class _NotBeforeError(Exception):
    """No statement before this one runs under the call's own conditions."""


class Waits:
    def __init__(
        self, layout: Layout, call: op.Node, can_iterate_again: Callable[[str], bool], function: str
    ) -> None:
        self._function = function
        self._layout = layout
        self._call = call
        self._statement = statement_of(call)
        self._can_iterate_again = can_iterate_again
        self._renames: dict[str, str] = {}

    def edits(self, events: list[op.Expression], *, must_be_inline: bool) -> list[Edit] | None:
        try:
            if not must_be_inline:
                return self._before_statement(events)
        except _NotBeforeError:
            pass
        if self._function:
            return None
        if any(isinstance(each, op.Field) and each.echoes for each, _ in self._ancestors()):
            return None
        return [self._inline(event) for event in events]

    def _before_statement(self, events: list[op.Expression]) -> list[Edit]:
        steps = [step for parent, child in self._ancestors() for step in self._steps(parent, child)]
        steps.reverse()
        if any(isinstance(part, op.Walrus) for part in self._header()):
            raise _NotBeforeError
        if not all(map(expressions.is_pure, events)):
            return self._hoisted(events, steps)
        clauses = [step for step, _ in steps if isinstance(step, op.Clause)]
        if len(steps) == len(clauses) == 1 and (lines := self._over_columns(clauses[0], events)):
            return self._layout.insert_before(self._statement, lines)
        self._rename_targets(
            clauses, [*events, *(s.iterable if isinstance(s, op.Clause) else s for s, _ in steps)]
        )
        lines = ["\t" * depth + self._heading(*step) for depth, step in enumerate(steps)]
        receivers = (expressions.as_receiver(event, self._renames) for event in events)
        lines += ["\t" * len(steps) + self._wait(receiver) for receiver in receivers]
        return self._layout.insert_before(self._statement, lines)

    def _wait(self, event: str) -> str:
        return f"{self._function}({event})" if self._function else f"{event}.{naming.WAIT}()"

    def _ancestors(self) -> Iterator[tuple[op.Node, op.Node]]:
        child = self._call
        while child is not self._statement and child.parent is not None:
            yield child.parent, child
            child = child.parent

    def _header(self) -> Iterator[op.Node]:
        """The statement's own expressions, without the blocks that it holds."""
        for child in self._statement.children():
            if not isinstance(child, (op.Statement, op.Handler, op.Case)):
                yield from child.walk()

    def _steps(self, parent: op.Node, child: op.Node) -> list[tuple[op.Node, bool]]:
        """The loops and tests between a parent and its child, innermost first."""
        steps: list[tuple[op.Node, bool]] = []
        if isinstance(parent, op.Conditional) and child is not parent.test:
            steps = [(parent.test, child is parent.then)]
        elif isinstance(parent, op.ShortCircuit) and child is parent.right:
            steps = [(parent.left, parent.operator == "and")]
        elif isinstance(parent, op.Comprehension):
            steps = self._comprehension_steps(parent)
        elif not _is_evaluated_at_once(parent, child):
            raise _NotBeforeError
        for step, _ in steps:
            if not (
                self._is_reusable(step.iterable)
                if isinstance(step, op.Clause)
                else expressions.is_pure(step)
            ):
                raise _NotBeforeError
        return steps

    def _comprehension_steps(self, node: op.Comprehension) -> list[tuple[op.Node, bool]]:
        steps: list[tuple[op.Node, bool]] = []
        for clause in node.clauses:
            for part in (clause.iterable, *clause.filters):
                if self._call in part.walk():
                    return steps[::-1]
                steps.append((clause if part is clause.iterable else part, True))
        if node.kind == "generator" and not isinstance(node.parent, (op.Argument, op.Starred)):
            raise _NotBeforeError  # It runs later, if at all.
        return steps[::-1]

    def _is_reusable(self, iterable: op.Expression) -> bool:
        if isinstance(iterable, op.Call):
            callee, name = iterable.callee, op.dotted_name(iterable.callee).rpartition(".")[2]
            if isinstance(callee, op.Attribute) and name in _VIEWS:
                return expressions.is_pure(callee.owner) and not iterable.arguments
            values = [argument.value for argument in iterable.arguments]
            check = self._is_count if name in ("range", "len") else self._is_reusable
            return name in _REWRAPS and all(isinstance(v, op.Constant) or check(v) for v in values)
        if isinstance(iterable, op.Subscript) and isinstance(iterable.index, op.Slice):
            return expressions.is_pure(iterable)
        if isinstance(iterable, op.Display):
            return expressions.is_pure(iterable) and op.Starred not in map(type, iterable.items)
        return self._can_iterate_again(op.dotted_name(iterable))

    def _is_count(self, node: op.Expression) -> bool:
        if isinstance(node, op.Binary):
            return self._is_count(node.left) and self._is_count(node.right)
        is_length = isinstance(node, op.Call) and op.dotted_name(node.callee) == "len"
        return self._is_reusable(node) if is_length else expressions.is_pure(node)

    def _over_columns(self, clause: op.Clause, events: list[op.Expression]) -> list[str]:
        """`for event in ends`, in place of the whole of `for s, e in zip(starts, ends)`."""
        target, source = clause.target, clause.iterable
        if not (isinstance(source, op.Call) and isinstance(target, op.Display)):
            return []
        columns = dict(zip(map(op.dotted_name, target.items), source.arguments, strict=False))
        names = [event.name for event in events if isinstance(event, op.Name)]
        if op.dotted_name(source.callee) != "zip" or any(each.star for each in source.arguments):
            return []
        if len(names) < len(events) or not columns.keys() >= set(names):
            return []
        variable = self._fresh("event")
        headings = (f"for {variable} in {expressions.copied(columns[n].value)}:" for n in names)
        return [line for each in headings for line in (each, "\t" + self._wait(variable))]

    def _rename_targets(self, clauses: list[op.Clause], users: list[op.Node]) -> None:
        """A `for` statement, unlike a comprehension, would overwrite the function's variables."""
        used = set().union(*map(op.names_in, users))
        spare = (
            "_"
            if not re.search(r"(?<![\w.])_\s*[(.\[]", self._layout.skeleton)
            else self._fresh("_unused")
        )
        for name in sorted(set().union(*(op.names_in(clause.target) for clause in clauses))):
            if any(name in op.names_in(clause.iterable) for clause in clauses[:1]):
                raise _NotBeforeError
            self._renames[name] = self._fresh(name, may_keep=True) if name in used else spare

    def _heading(self, step: op.Node, holds: bool) -> str:
        if isinstance(step, op.Clause):
            target = expressions.copied(step.target, self._renames)
            return f"for {target} in {expressions.copied(step.iterable, self._renames)}:"
        if holds:
            return f"if {expressions.copied(step, self._renames)}:"
        if isinstance(step, op.Unary) and step.operator == "not":
            return f"if {expressions.copied(step.operand, self._renames)}:"
        return f"if not {expressions.as_receiver(step, self._renames)}:"

    def _hoisted(
        self, events: list[op.Expression], steps: list[tuple[op.Node, bool]]
    ) -> list[Edit]:
        """An event that a call returns gets a name, if no other call would come before it."""
        event = events[0]
        calls = (part for part in self._header() if isinstance(part, op.Call))
        if steps or len(events) > 1 or any(call.span.end <= event.span.start for call in calls):
            raise _NotBeforeError
        name = self._fresh("event")
        lines = [f"{name} = {expressions.copied(event)}", self._wait(name)]
        return [
            *self._layout.insert_before(self._statement, lines),
            expressions.replace(event, name),
        ]

    def _inline(self, event: op.Expression) -> Edit:
        if not expressions.is_pure(event):
            waiting = "(lambda event: event.synchronize() or event)"
            return expressions.replace(event, f"{waiting}({event.text})")
        receiver = expressions.as_receiver(event)
        text = f"{receiver}.synchronize() or {receiver}"
        return expressions.replace(
            event, text if isinstance(event.parent, op.Argument) else f"({text})"
        )

    def _fresh(self, name: str, *, may_keep: bool = False) -> str:
        """A name that the function, or else the file, does not use.

        With `may_keep`, `name` is a comprehension's variable, and its uses there do not count.
        """
        scope: op.Node | None = self._statement
        while scope and not (isinstance(scope, op.FunctionDef) and scope.parent is None):
            scope = scope.parent
        code = scope.text if scope else self._layout.text
        if may_keep:
            outermost = [
                each for each, _ in self._ancestors() if isinstance(each, op.Comprehension)
            ]
            if not _mentions(code.replace(outermost[-1].text, "", 1), name):
                return name
        candidates = chain((name, f"each_{name}"), (f"{name}_{number}" for number in count(2)))
        taken = self._renames.values()
        return next(each for each in candidates if each not in taken and not _mentions(code, each))


def _mentions(code: str, name: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(name)}\b", code) is not None


def _is_evaluated_at_once(parent: op.Node, child: op.Node) -> bool:
    if isinstance(parent, op.Compare):
        return child in parent.operands[:2]
    if isinstance(parent, op.Assert):
        return child is parent.test
    if isinstance(parent, op.With):
        return child is parent.items[0]
    later = (op.Lambda, op.While, op.Handler, op.Case, op.FunctionDef, op.ClassDef)
    return not isinstance(parent, later)
