"""The operations of one piece of a file."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import cast

import libcst as cst

from cudalint.core.edits import Span
from cudalint.syntax import operations as op
from cudalint.syntax.lowering.lower_statements import StatementVisitor
from cudalint.syntax.lowering.tree import Tree
from cudalint.syntax.pieces import Piece

Parsed = tuple[Tree, cst.CSTNode]
"""A tree, and the piece's statement in it."""


def parse_alone(code: str, shift: int, *, is_indented: bool) -> Parsed:
    """An indented statement comes as the body of an `if`."""
    tree = Tree(code, shift)
    statement = tree.module.body[0]
    return tree, cast(cst.If, statement).body.body[0] if is_indented else statement


class Fragment(op.Origin):
    """It keeps no tree, which is many times its size, but parses again if a position is needed."""

    def __init__(
        self, source: str, piece: Piece, statement: cst.CSTNode, parse: Callable[[], Parsed]
    ) -> None:
        self.piece = piece
        self.source = source
        self.block = StatementVisitor(self).piece(statement)
        self._parse = parse

    def locate(self, node: op.Node) -> Span:
        tree, anchors = self._anchors
        return tree.locate(anchors[node.anchor])

    @cached_property
    def _anchors(self) -> tuple[Tree, list[cst.CSTNode]]:
        tree, statement = self._parse()
        visitor = StatementVisitor(self)
        visitor.piece(statement)
        return tree, visitor.anchors
