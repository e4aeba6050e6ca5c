"""A file whose operations have no positions, so that nothing can be reported from it."""

from __future__ import annotations

import ast
import warnings
from functools import lru_cache
from typing import cast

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
        # Files have many imports in common, at none of which anything is ever reported.
        is_import = code.startswith(("import ", "from ")) and ";" not in code
        return (_shared_sketch if is_import else _sketch)(opening, code)


def _sketch(opening: str, code: str) -> op.Block:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = ast.parse(f"{opening}{code}\n").body
        return _Unplaced(cast(ast.If, nodes[0]).body if opening else nodes).block
    # A `LookupError` is a kind of node that is newer than the sketcher.
    except (SyntaxError, ValueError, RecursionError, MemoryError, LookupError):
        raise SketchError from None


_shared_sketch = lru_cache(maxsize=4096)(_sketch)


class _Unplaced(op.Origin):
    def __init__(self, nodes: list[ast.stmt]) -> None:
        self.block = StatementSketcher(self).piece(nodes)

    def locate(self, node: op.Node) -> Span:
        raise SketchError
