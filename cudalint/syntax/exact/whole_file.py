"""The whole file in one parse: for when the outline is in doubt, and to name a syntax error."""

from __future__ import annotations

import re
from collections.abc import Iterator

import libcst as cst

from cudalint.core.errors import NotAnalysedError
from cudalint.syntax.exact.fragment import Fragment
from cudalint.syntax.exact.tree import PARSE_ERRORS, Tree
from cudalint.syntax.outline import Piece
from cudalint.syntax.python_check import python_error


def parse(text: str) -> Tree:
    try:
        return Tree(text)
    except PARSE_ERRORS as error:
        cause = re.sub(r"\s+", " ", getattr(error, "message", str(error)))
        refusal = NotAnalysedError(
            f"LibCST cannot parse the file: {cause}", getattr(error, "raw_line", 1)
        )
        raise python_error(text) or refusal from None


class TreeOutline:
    """The pieces that `outline` would find, taken from a parse."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tree = parse(text)
        self._nodes: dict[Piece, cst.CSTNode] = {}
        self.pieces = [self._piece(node, None) for node in self._tree.module.body]

    def fragment(self, piece: Piece) -> Fragment:
        node = self._nodes[piece]
        return Fragment(self._text, node, lambda: (self._tree, node))

    def _piece(self, node: cst.CSTNode, parent: Piece | None) -> Piece:
        start, end = self._tree.locate(node)
        if isinstance(node, (cst.FunctionDef, cst.ClassDef)) and node.decorators:
            start = self._tree.locate(node.decorators[0]).start
        if isinstance(node, cst.FunctionDef):
            piece = Piece("def", node.name.value, start, end, parent)
        elif isinstance(node, cst.ClassDef):
            piece = Piece("class", node.name.value, start, end, parent)
            piece.children = [self._piece(child, piece) for child in node.body.body]
            piece.body_start = piece.children[0].start
        else:
            piece = Piece("statement", "", start, end, parent)
            piece.children = [self._piece(child, piece) for child in _definitions_within(node)]
        self._nodes[piece] = node
        return piece


def _definitions_within(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    for child in node.children:
        if isinstance(child, (cst.FunctionDef, cst.ClassDef)):
            yield child
        elif not isinstance(child, (cst.BaseExpression, cst.BaseSmallStatement)):
            yield from _definitions_within(child)
