"""A place in the code, with the calls that led there."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.state.modules import Module


@dataclass(slots=True, eq=False)
class Site:
    node: op.Node
    module: Module
    caller: Site | None

    @property
    def line(self) -> int:
        return self.module.program.lines.position(self.node.span.start)[0]

    @property
    def at_home(self) -> Site:
        """The call in the file being linted that leads here, if this is in another file."""
        chain = (self, *self.callers())
        return next((site for site in chain if not site.module.is_imported), self)

    @property
    def block(self) -> op.Node | None:
        """What holds its statement."""
        return op.statement_of(self.node).parent

    @property
    def is_context_manager(self) -> bool:
        return isinstance(self.node.parent, op.WithItem)

    @property
    def calls(self) -> tuple[op.Node, ...]:
        """Those that led here. Unlike the callers' sites, they are equal for two visits."""
        return tuple(each.node for each in self.callers())

    def as_seen_in(self, call: Site | None) -> Site:
        """The place on the way here in the function that `call` entered, or else this one."""
        return next((each for each in (self, *self.callers()) if each.caller is call), self)

    def holders(self) -> Iterator[op.Node]:
        return op.around(self.node)

    def callers(self) -> Iterator[Site]:
        site = self.caller
        while site:
            yield site
            site = site.caller
