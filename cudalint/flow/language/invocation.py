"""A call's arguments, and the handlers for the actions that library tables name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

from cudalint.flow.state.values import NONE, Choice, Value
from cudalint.libraries import registry
from cudalint.libraries.meaning import Library, Meaning
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.flow.state.sites import Site

_NO_MEANING = Meaning("", {})


@dataclass(slots=True)
class Invocation:
    site: Site
    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    nodes: list[op.Expression | None] = field(default_factory=list)
    """The expressions of the first positional arguments."""
    is_open: bool = False
    """Whether there may be more arguments, out of sight."""
    from_outside: Callable[[op.Parameter, Value | None], Value] | None = None
    """For a caller out of sight: what it passes, given a parameter and its default."""
    is_discarded: bool = False
    is_decorating: bool = False
    is_written: bool = False
    """Whether the site is this very call, and not one that leads to it."""
    name: str = ""
    """The last name of what is called, where that is out of sight."""
    library: Library = registry.DEFAULT
    meaning: Meaning = _NO_MEANING

    @property
    def values(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]

    def get(self, role: str) -> Value | None:
        position, keyword = self.meaning.roles.get(role, (None, ""))
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(keyword)

    def __getitem__(self, role: str) -> Value:
        return self.get(role) or NONE

    def node_of(self, role: str) -> op.Expression | None:
        position, keyword = self.meaning.roles.get(role, (None, ""))
        if position is not None and position < len(self.positional):
            return self.nodes[position] if position < len(self.nodes) else None
        arguments = self.site.node.arguments if isinstance(self.site.node, op.Call) else []
        return next((each.value for each in arguments if each.keyword == keyword), None)

    def on(self, receiver: Value, method: str) -> Invocation:
        """The same call, with a method's receiver as its first argument."""
        callee = self.site.node.callee if isinstance(self.site.node, op.Call) else self.site.node
        node = callee.owner if isinstance(callee, op.Attribute) and callee.name == method else None
        return self.after([receiver], [node])

    def after(self, first: list[Value], nodes: list[op.Expression | None]) -> Invocation:
        """The same call, with some arguments put before its own."""
        call = self.copy()
        call.positional, call.nodes = first + self.positional, nodes + self.nodes
        return call

    def copy(self) -> Invocation:
        """Most calls are copied, and `dataclasses.replace` is slow."""
        return Invocation(*_FIELDS(self))


_FIELDS = attrgetter(*(each.name for each in fields(Invocation)))
ACTIONS: dict[str, Callable[[Any, Invocation], Value | None]] = {}
HandlerT = TypeVar("HandlerT", bound=Callable[[Any, Invocation], "Value | None"])


def action(handler: HandlerT) -> HandlerT:
    """Register a function under its name."""
    ACTIONS[handler.__name__.rstrip("_")] = handler
    return handler


def perform(m: Interpreter, library: Library, meaning: Meaning, call: Invocation) -> Value:
    """A handler never meets a choice among its arguments: it runs for each option."""
    handler = ACTIONS[meaning.action]
    call = call.copy()
    call.library, call.meaning = library, meaning
    values = call.values
    if not meaning.roles or not any(type(value) is Choice for value in values):
        return handler(m, call) or NONE
    count = len(call.positional)

    def with_options(options: list[Value]) -> Value:
        chosen = call.copy()
        chosen.positional = options[:count]
        chosen.keywords = dict(zip(call.keywords, options[count:], strict=False))
        return handler(m, chosen) or NONE

    return m.each_of(values, with_options)
