"""The edits that a rule can ask for."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from cudalint.core.edits import Edit
from cudalint.fixes import expressions
from cudalint.fixes.layout import Layout, statement_of
from cudalint.fixes.waits import Waits
from cudalint.syntax import operations as op
from cudalint.syntax.program import Program

_RUNS_LATER = (op.Lambda, op.While, op.Handler, op.Case, op.FunctionDef, op.ClassDef)


class Fixer:
    """A method gives `None` where its edit cannot be made properly, or would be in another file."""

    def __init__(self, program: Program) -> None:
        self._layout = Layout(program)

    def wait_before(
        self,
        call: op.Node,
        events: list[op.Expression],
        *,
        after: list[op.Node],
        can_iterate_again: Callable[[str], bool],
        function: str = "",
    ) -> list[Edit] | None:
        """The wait must follow the nodes in `after`, which may be in the call's own statement.

        It calls `function` on each event, or else the event's own `synchronize`.
        """
        if not self._owns(call):
            return None
        statement = statement_of(call)
        is_inline = any(
            statement_of(node) is statement and node not in _inside(events) for node in after
        )
        waits = Waits(self._layout, call, can_iterate_again, function)
        return waits.edits(events, must_be_inline=is_inline)

    def insert_before(
        self, node: op.Node, lines: list[str], *, after: Iterable[op.Node] = ()
    ) -> list[Edit] | None:
        """Statements that run before `node`, and after the nodes in `after`."""
        if not self._owns(node):
            return None
        statement = statement_of(node)
        if any(statement_of(each) is statement for each in after):
            return None
        while node is not statement and node.parent:
            node = node.parent
            if isinstance(node, _RUNS_LATER):
                return None
        return self._layout.insert_before(statement, lines)

    def is_unconditional(self, node: op.Node) -> bool:
        """Whether it runs exactly once whenever its statement starts, before any other call."""
        statement, inner = statement_of(node), set(node.walk())
        if not isinstance(statement, (op.Evaluate, op.Assign, op.Update, op.Return)):
            return False
        branches = (op.Conditional, op.ShortCircuit, op.Comprehension, op.Lambda, op.Walrus)
        return not any(
            isinstance(part, branches)
            or (
                isinstance(part, op.Call) and part not in inner and part.span.end <= node.span.start
            )
            for part in statement.walk()
        )

    def wrap(self, node: op.Node, manager: str) -> list[Edit] | None:
        if not self._owns(node):
            return None
        return self._layout.wrap(statement_of(node), f"with {manager}:")

    def pass_to(self, node: op.Node, function: str) -> list[Edit] | None:
        start, end = node.span
        return self._if_owned(node, [Edit.insert(start, f"{function}("), Edit.insert(end, ")")])

    def is_whole_statement(self, call: op.Node) -> bool:
        """Whether its statement does nothing else but pass it names and keep its result."""
        statement = statement_of(call)
        others = (part for part in call.children() for part in part.walk())
        is_plain = (
            isinstance(statement, (op.Evaluate, op.Assign, op.Return)) and statement.value is call
        )
        return is_plain and all(map(expressions.is_pure, others))

    def repeat(self, call: op.Node, heading: str, argument: str) -> list[Edit] | None:
        """Run a call once for each round of a new loop."""
        statement = statement_of(call)
        added = self.add_argument(call, argument)
        if not isinstance(statement, op.Evaluate) or statement.value is not call or added is None:
            return None
        wrapped = self._layout.wrap(statement, heading)
        return wrapped and wrapped + added

    def add_argument(self, call: op.Node, argument: str) -> list[Edit] | None:
        if not isinstance(call, op.Call) or any(each.star for each in call.arguments):
            return None
        return self._if_owned(call, [expressions.add_argument(call, argument)])

    def has_arguments(self, call: op.Node) -> bool:
        return isinstance(call, op.Call) and bool(call.arguments)

    def keyword_value(self, call: op.Node, keyword: str) -> op.Node | None:
        arguments = call.arguments if isinstance(call, op.Call) else []
        return next((each.value for each in arguments if each.keyword == keyword), None)

    def replace_constant(self, node: op.Node | None, text: str) -> list[Edit] | None:
        if not isinstance(node, op.Constant):
            return None
        return self._if_owned(node, [expressions.replace(node, text)])

    def swap(self, receiver: op.Node, argument: op.Node) -> list[Edit] | None:
        edits = [
            expressions.replace(receiver, expressions.as_receiver(argument)),
            expressions.replace(argument, receiver.text),
        ]
        return self._if_owned(receiver, edits)

    def call(self, name: op.Node) -> list[Edit] | None:
        return self._if_owned(name, [Edit.insert(name.span.end, "()")])

    def is_reusable(self, node: op.Node) -> bool:
        """Whether it can be written out once more, on one line."""
        return expressions.is_pure(node) and "\n" not in node.text

    def fresh_name(self, name: str) -> str:
        while name in self._layout.text:
            name += "_"
        return name

    def _owns(self, node: op.Node) -> bool:
        return node.origin.source is self._layout.text

    def _if_owned(self, node: op.Node, edits: list[Edit]) -> list[Edit] | None:
        return edits if self._owns(node) else None


def _inside(nodes: list[op.Expression]) -> list[op.Node]:
    return [part for node in nodes for part in node.walk()]
