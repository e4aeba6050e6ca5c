"""A file whose operations have no positions, so that nothing can be reported from it."""

from __future__ import annotations

import ast
import warnings

from cudalint.core.edits import Span
from cudalint.syntax import operations as op
from cudalint.syntax.depth import too_deep
from cudalint.syntax.outline import Piece
from cudalint.syntax.program import Program
from cudalint.syntax.sketch.statements import StatementSketcher

_HARMLESS_AT_ANY_DEPTH = 50_000
"""So many characters cannot nest deeply enough to overflow the stack of Python's parser."""


class SketchError(Exception):
    """A position is needed, or the running Python cannot read a piece. Start again with LibCST."""


class Sketch(Program):
    def _parse(self, piece: Piece, code: str) -> op.Block:
        if len(code) > _HARMLESS_AT_ANY_DEPTH:
            if too_deep(self.skeleton[piece.start : piece.end], code) is not None:
                raise SketchError
        opening = self._opening(piece)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                nodes = ast.parse(f"{opening}{code}\n").body
            return _Unplaced(nodes[0].body if opening else nodes).block  # type: ignore[attr-defined]
        # A `LookupError` is a kind of node that is newer than the sketcher.
        except (SyntaxError, ValueError, RecursionError, MemoryError, LookupError):
            raise SketchError from None


class _Unplaced(op.Origin):
    def __init__(self, nodes: list[ast.stmt]) -> None:
        self.block = StatementSketcher(self).piece(nodes)

    def locate(self, node: op.Node) -> Span:
        raise SketchError
