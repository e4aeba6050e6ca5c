"""The operations of code that a program keeps in a string, as for `timeit`."""

from __future__ import annotations

from textwrap import dedent, indent

from cudalint.core.edits import Span
from cudalint.core.errors import NotAnalysedError
from cudalint.syntax import depth
from cudalint.syntax import operations as op
from cudalint.syntax.lowering.fragment import parse_alone
from cudalint.syntax.lowering.lower_statements import StatementVisitor


class _Quoted(op.Origin):
    """All of it lies at the expression that gave the string."""

    def __init__(self, code: str, place: op.Node) -> None:
        self.piece, self.source, self._place = place.origin.piece, place.origin.source, place
        self.block = StatementVisitor(self).piece(parse_alone(code, 0, is_indented=False)[1])

    def locate(self, node: op.Node) -> Span:
        return self._place.span


def lower(text: str, place: op.Node) -> op.Block | None:
    """`None` if it is not Python."""
    code = f"if 1:\n{indent(dedent(text), ' ')}\n pass\n"
    try:
        depth.check(code)
        return _Quoted(code, place).block
    except NotAnalysedError:
        return None
