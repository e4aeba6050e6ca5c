"""One file's code, parsed a piece at a time, on demand."""

from __future__ import annotations

import re
from functools import cached_property, partial
from typing import cast

from cudalint.core.errors import NotAnalysedError
from cudalint.core.lines import LineIndex
from cudalint.core.recent import Recent
from cudalint.syntax import depth
from cudalint.syntax import operations as op
from cudalint.syntax.lowering.condensing import condense
from cudalint.syntax.masking import skeleton_of
from cudalint.syntax.pieces import Piece

_OPENS_A_BLOCK = "if 1:\n"
_STUB = "def _():0"
_INDENT_WITH_A_TAB = re.compile(r"(?m)^ *\t[ \t]*")
"""Python's blocks are the same if a tab is one column. LibCST wants each to extend its parent's."""

RECENT: Recent[Program] = Recent(5_000_000)
"""By characters. A helper is often needed again, and is then parsed only once."""


class UnparsedError(NotAnalysedError):
    """LibCST refuses a piece that Python took."""

    program: Program


class Program:
    """Its pieces are lowered from LibCST, which the first parse imports."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._lowered: dict[Piece, op.Block] = {}
        self._decorators: dict[Piece, list[op.Expression]] = {}

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    @cached_property
    def skeleton(self) -> str:
        return skeleton_of(self.text)

    def lower(self, piece: Piece) -> op.Block:
        """It comes without its children."""
        if piece not in self._lowered:
            self._lowered[piece] = self._parse(piece, self._without_children(piece))
        return self._lowered[piece]

    def decorators(self, function: Piece) -> list[op.Expression]:
        """They are parsed without the function, which may never be needed."""
        if function.first == function.header:
            return []
        if function not in self._decorators:
            head = self.text[self._start(function.first) : self._code_start(function.header)]
            definition = self._parse(function, head + _STUB)[0]
            self._decorators[function] = cast("op.FunctionDef", definition).decorators
        return self._decorators[function]

    def _parse(self, piece: Piece, code: str) -> op.Block:
        from cudalint.syntax.lowering.fragment import Fragment, parse_alone

        opening, start = _OPENS_A_BLOCK * piece.is_nested, self._start(piece.first)
        parse = partial(parse_alone, shift=start - len(opening), is_indented=piece.is_nested)
        spaced = _INDENT_WITH_A_TAB.sub(lambda indent: " " * len(indent[0]), code)
        whole = f"{opening}{spaced}\n\n"
        condensed = condense(whole)
        try:
            if depth.may_be_too_deep(*condensed):
                depth.check(code)
            return Fragment(self.text, piece, parse(condensed.code)[1], partial(parse, whole)).block
        except NotAnalysedError as error:
            refusal = UnparsedError(error.cause, piece.first + error.line - 1, error.column)
            refusal.program = self
            raise refusal from None

    def _without_children(self, piece: Piece) -> str:
        """Each definition inside gives way to a stub of its length, so that offsets hold."""
        parts, done = [], self._start(piece.first)
        if piece.kind == "class" and piece.children:
            return self.text[done : self._code_start(piece.children[0].first)] + "pass"
        for child in piece.children:
            start, end = self._code_start(child.first), self._end(child.last)
            parts += [self.text[done:start], _STUB.ljust(end - start)]
            done = end
        return "".join(parts) + self.text[done : self._end(piece.last)]

    def _start(self, line: int) -> int:
        return self.lines.offset(line, 1)

    def _code_start(self, line: int) -> int:
        end = self._end(line)
        return end - len(self.text[self._start(line) : end].lstrip())

    def _end(self, line: int) -> int:
        end = self.text.find("\n", self._start(line))
        return len(self.text) if end < 0 else end
