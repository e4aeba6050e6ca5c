"""A file whose operations have no positions, so that nothing can be reported from it."""

from __future__ import annotations

import ast
import warnings
import weakref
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
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._origins: list[_Unplaced] = []
        """Their nodes do not keep them alive."""

    def _parse(self, piece: Piece, code: str) -> op.Block:
        if len(code) > _HARMLESS_AT_ANY_DEPTH:
            if too_deep(self.skeleton[piece.start : piece.end], code) is not None:
                raise SketchError
        opening = self._opening(piece)
        # Files have many imports in common, at none of which anything is ever reported.
        is_import = code.startswith(("import ", "from ")) and ";" not in code
        origin = (_shared_sketch if is_import else _sketch)(opening, code)
        self._origins.append(origin)
        return origin.block


def _sketch(opening: str, code: str) -> _Unplaced:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = ast.parse(f"{opening}{code}\n").body
        return _Unplaced(cast(ast.If, nodes[0]).body if opening else nodes)
    # A `LookupError` is a kind of node that is newer than the sketcher.
    except (SyntaxError, ValueError, RecursionError, MemoryError, LookupError):
        raise SketchError from None


_shared_sketch = lru_cache(maxsize=4096)(_sketch)


class _Unplaced(op.Origin):
    def __init__(self, nodes: list[ast.stmt]) -> None:
        # With no cycle, the nodes are freed as soon as their `Sketch` is.
        self.block = StatementSketcher(weakref.proxy(self)).piece(nodes)

    def locate(self, node: op.Node) -> Span:
        raise SketchError
