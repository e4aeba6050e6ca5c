"""All that the language knows of the GPU. An answer of `None` leaves the matter to Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.state.conditions import Condition
    from cudalint.flow.state.sites import Site
    from cudalint.flow.state.values import Function, Unknown, Value
    from cudalint.syntax import operations as op


class Gpu(Protocol):
    def now(self) -> int:
        """A tick that grows with all that is queued, awaited or timed."""

    def may_overlap(self) -> bool:
        """Whether the run is a search for races, so that a round may race with the next."""

    def is_idle(self) -> bool:
        """Whether nothing has been queued yet."""

    def intercept(self, callee: Value, call: Invocation) -> Value | None:
        """A call that is written out, before it is made."""

    def call(self, callee: Value, call: Invocation) -> Value:
        """A call of something that is no function or class in sight."""

    def wants(self, function: Function, call: Invocation) -> bool:
        """Whether a call is worth following."""

    def watch(self, function: Function, call: Invocation, follow: Callable[[], Value]) -> Value:
        """A call that is followed."""

    def summarise(self, function: Function, call: Invocation) -> Value:
        """A call that is not followed."""

    def attribute(self, owner: Value, name: str, node: op.Node) -> Value | None: ...

    def item(self, owner: Value, index: Value, node: op.Node | None) -> Value | None: ...

    def store(self, owner: Value, index: Value, value: Value, node: op.Node) -> bool: ...

    def operate(self, symbol: str, operands: list[Value], node: op.Node) -> Value | None:
        """An operator, or else `abs`, `int`, `update`, `reduce` or `next`."""

    def join(self, parts: list[Value]) -> Value | None:
        """A string is built."""

    def test(
        self, question: Literal["==", "in", "isinstance"], left: Value, right: Value
    ) -> Condition | None: ...

    def notice_computed(self, result: Unknown, operands: list[Value], node: op.Node) -> None:
        """By an operator, from unknowns that differ by path and are not worked out on each."""

    def notice_compared(self, left: Value, symbol: str, right: Value, node: op.Node) -> None: ...

    def read(self, value: Value, node: op.Node, *, is_number: bool = False) -> None:
        """It is printed or converted, or with `is_number`, only tested or used as a bound."""

    def enter(self, manager: Value) -> Callable[[], object]:
        """`with`. Returns what ends the block."""

    def run_block(self, body: Callable[[], object]) -> None:
        """That of a `with`, whose manager has been entered."""

    def notice_entry(self, site: Site) -> None:
        """A `with` block has just been entered."""

    def notice_collected(self, element: Value, node: op.Node, holder: Value | None = None) -> None:
        """A loop keeps it under a key of its own or, with no holder, a list comprehension does."""

    def notice_formatted(self, template: Value, call: Invocation) -> None:
        """Its `format` is called."""

    def notice_shown(self, values: list[Value], node: op.Node) -> None:
        """They are put side by side in a text, or the first is a template for the rest."""

    def notice_keyed(self, key: Value, value: Value, node: op.Node) -> None:
        """An entry of a dict is written out."""

    def notice_assigned(self, value: Value, statement: op.Assign) -> None: ...

    def notice_declared(self, argument: Unknown, annotation: str) -> None:
        """It is given to a parameter, whose annotation has this path."""

    def notice_stored(self, value: Value) -> None:
        """In an attribute of an object that is out of sight."""

    def notice_yielded(self, value: Value, node: op.Node) -> None: ...

    def begin_loop(self, source: Value | None) -> Callable[[bool, bool], None]:
        """Over `source`. Returns what is told at its end whether it was sampled, and was cut."""

    def checkpoint(self) -> Callable[[], None]:
        """Returns what undoes, on the paths of a handler, the contexts entered since."""

    def set_aside(self) -> Callable[[], None]:
        """What runs next ran long ago, and queues nothing now. Returns what goes back."""

    def passes_over(self, statement: op.Statement) -> bool:
        """In a focused run. If so, it has allowed for what the statement may do."""

    def lose_track(self) -> None:
        """The analysis has gone wrong somewhere, so nothing is known to be pending any more."""

    def begin_statement(self, statement: op.Statement) -> None: ...

    def end_statement(self, statement: op.Statement, dropped: Value | None) -> None:
        """`dropped` is the value of a statement that is only a name."""
