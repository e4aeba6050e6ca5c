"""The edits that a rule can ask for."""

from __future__ import annotations

from collections.abc import Container, Iterable

from cudalint.core.edits import Edit
from cudalint.fixes import evaluation, expressions
from cudalint.fixes.layout import Layout
from cudalint.libraries import naming
from cudalint.syntax import operations as op
from cudalint.syntax.operations import statement_of
from cudalint.syntax.program import Program


class Fixer:
    """A method gives `None` where its edit cannot be made properly, or would be in another file.

    `own_calls` are the nodes at which the project's own code may be called.
    """

    def __init__(self, program: Program, own_calls: Container[op.Node]) -> None:
        self._layout = Layout(program)
        self._own_calls = own_calls
        self._evaluation = evaluation.Evaluation(own_calls)

    def wait_before(
        self, call: op.Node, events: list[op.Expression], inert: Container[op.Node], function: str
    ) -> list[Edit] | None:
        """Waits on a line before the call if only `inert` calls come between, or else inside it.

        It calls `function` on each event, or with none, the event's own `synchronize`.
        """
        if not self._owns(call) or call in self._own_calls:
            return None
        is_plain = all(map(self._evaluation.is_pure, call.children()))
        if is_plain and self._evaluation.comes_first(call, harmless=inert):
            status = f"{self.fresh_name('_status')} = " if function else ""
            lines = [status + _wait(expressions.as_receiver(event), function) for event in events]
            return self._layout.insert_before(statement_of(call), lines)
        if any(isinstance(p, op.Field) and p.echoes for p, _ in evaluation.ancestors(call)):
            return None
        return [expressions.replace(event, self._awaited(event, function)) for event in events]

    def insert_before(
        self, node: op.Node, lines: list[str], *, after: Iterable[op.Node] = ()
    ) -> list[Edit] | None:
        """Statements that run before `node`, and after the nodes in `after`."""
        if not self._owns(node) or evaluation.runs_later(node):
            return None
        statement = statement_of(node)
        if any(statement_of(each) is statement for each in after):
            return None
        return self._layout.insert_before(statement, lines)

    def comes_first(self, call: op.Node) -> bool:
        """Whether it runs once whenever its statement starts, before any other call."""
        is_plain = all(map(self._evaluation.is_pure, call.children()))
        return is_plain and self._evaluation.comes_first(call)

    def wrap(self, node: op.Node, manager: str) -> list[Edit] | None:
        if not self._owns(node):
            return None
        return self._layout.wrap(statement_of(node), f"with {manager}:")

    def pass_to(self, node: op.Node, function: str) -> list[Edit] | None:
        start, end = node.span
        return self._if_owned(node, [Edit.insert(start, f"{function}("), Edit.insert(end, ")")])

    def scale(self, node: op.Node, operation: str) -> list[Edit] | None:
        if any(isinstance(p, op.Field) and p.echoes for p, _ in evaluation.ancestors(node)):
            return None
        text = f"{expressions.as_receiver(node)} {operation}"
        text = f"({text})" if isinstance(node.parent, op.Binary) else text  # As after a format.
        return self._if_owned(node, [expressions.replace(node, text)])

    def call_on_kept(self, node: op.Node, method: str) -> list[Edit] | None:
        """On what a statement assigns, or else on what a call adds to a list."""
        kept = node
        if not (isinstance(node.parent, op.Assign) and node.parent.value is node):
            if not isinstance(node, op.Call) or len(node.arguments) != 1 or node.arguments[0].star:
                return None
            if isinstance(node.parent, op.Comprehension):  # It keeps the call's result.
                return None
            kept = node.arguments[0].value
        text = f"{expressions.as_receiver(kept)}.{method}()"
        return self._if_owned(node, [expressions.replace(kept, text)])

    def await_dropped(self, call: op.Node) -> list[Edit] | None:
        """For a call that is a whole statement, and whose handle is lost."""
        is_dropped = isinstance(call.parent, op.Evaluate)
        return self._if_owned(call, [Edit.insert(call.span.end, ".wait()")]) if is_dropped else None

    def is_whole_statement(self, call: op.Node) -> bool:
        """Whether its statement does nothing else but pass it names and keep its result."""
        statement = statement_of(call)
        is_plain = (
            isinstance(statement, (op.Evaluate, op.Assign, op.Return)) and statement.value is call
        )
        return is_plain and self.comes_first(call)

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
        if call in self._own_calls:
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
        if not (self._evaluation.is_pure(receiver) and self._evaluation.is_pure(argument)):
            return None
        edits = [
            expressions.replace(receiver, expressions.as_receiver(argument)),
            expressions.replace(argument, receiver.text),
        ]
        return self._if_owned(receiver, edits)

    def call(self, name: op.Node, condition: str = "") -> list[Edit] | None:
        guard = self._layout.wrap(statement_of(name), f"if {condition}:") if condition else []
        return self._if_owned(name, [Edit.insert(name.span.end, "()"), *(guard or ())])

    def is_reusable(self, node: op.Node) -> bool:
        """Whether it can be written out once more, on one line."""
        return self._evaluation.is_pure(node) and "\n" not in node.text

    def fresh_name(self, name: str) -> str:
        while name in self._layout.text:
            name += "_"
        return name

    def _awaited(self, event: op.Expression, function: str) -> str:
        """An expression that waits for the event and gives it."""
        is_pure = self._evaluation.is_pure(event)
        name = expressions.as_receiver(event) if is_pure else "event"
        wait = _wait(name, function)
        text = f"({wait}, {name})[1]" if function else f"{wait} or {name}"
        if not is_pure:
            return f"(lambda event: {text})({event.text})"
        return text if function or isinstance(event.parent, op.Argument) else f"({text})"

    def _owns(self, node: op.Node) -> bool:
        return node.origin.source is self._layout.text

    def _if_owned(self, node: op.Node, edits: list[Edit]) -> list[Edit] | None:
        return edits if self._owns(node) else None


def _wait(event: str, function: str) -> str:
    return f"{function}({event})" if function else f"{event}.{naming.WAIT}()"
