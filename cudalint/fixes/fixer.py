"""The edits that a rule can ask for."""

from __future__ import annotations

from collections.abc import Callable

from cudalint.core.edits import Edit
from cudalint.fixes import expressions
from cudalint.fixes.layout import Layout, statement_of
from cudalint.fixes.waits import Waits
from cudalint.syntax import operations as op
from cudalint.syntax.program import Program


class Fixer:
    """A method gives `None` where its edit cannot be made properly."""

    def __init__(self, program: Program) -> None:
        self._layout = Layout(program)

    def wait_before(
        self,
        call: op.Node,
        events: list[op.Expression],
        *,
        after: list[op.Node],
        can_iterate_again: Callable[[str], bool],
    ) -> list[Edit] | None:
        """The wait must follow the nodes in `after`, which may be in the call's own statement."""
        statement = statement_of(call)
        is_inline = any(
            statement_of(node) is statement and node not in _inside(events) for node in after
        )
        return Waits(self._layout, call, can_iterate_again).edits(events, must_be_inline=is_inline)

    def wrap(self, node: op.Node, manager: str) -> list[Edit] | None:
        return self._layout.wrap(statement_of(node), f"with {manager}:")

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
        return [expressions.add_argument(call, argument)]

    def has_arguments(self, call: op.Node) -> bool:
        return isinstance(call, op.Call) and bool(call.arguments)

    def replace_constant(self, node: op.Node, text: str) -> list[Edit] | None:
        return [expressions.replace(node, text)] if isinstance(node, op.Constant) else None

    def swap(self, receiver: op.Node, argument: op.Node) -> list[Edit]:
        return [
            expressions.replace(receiver, expressions.as_receiver(argument)),
            expressions.replace(argument, receiver.text),
        ]

    def call(self, name: op.Node) -> list[Edit]:
        return [Edit.insert(name.span.end, "()")]

    def is_reusable(self, node: op.Node) -> bool:
        """Whether it can be written out once more, on one line."""
        return expressions.is_pure(node) and "\n" not in node.text

    def fresh_name(self, name: str) -> str:
        while name in self._layout.text:
            name += "_"
        return name


def _inside(nodes: list[op.Expression]) -> list[op.Node]:
    return [part for node in nodes for part in node.walk()]
