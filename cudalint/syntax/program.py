"""One file's code: outlined at once, and parsed a piece at a time, on demand."""

from __future__ import annotations

from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, cast

from cudalint.core.errors import NotAnalysedError
from cudalint.core.lines import LineIndex
from cudalint.syntax import depth
from cudalint.syntax.exact.condensing import condense
from cudalint.syntax.masking import UnclosedError, mask
from cudalint.syntax.outline import Piece, outline, skeleton_of
from cudalint.syntax.python_check import python_error

if TYPE_CHECKING:
    from cudalint.syntax import operations as op
    from cudalint.syntax.exact.fragment import Parsed
    from cudalint.syntax.exact.whole_file import TreeOutline

_OPENS_A_BLOCK = "if 1:\n"
_LARGEST_PARSE = 500_000
_STUB = "def _():0"


class SliceError(Exception):
    """A piece does not parse by itself. Start again with `Program(text, sliced=False)`."""


class Program:
    """Its pieces are lowered from LibCST, which the first parse imports."""

    def __init__(self, text: str, *, sliced: bool = True) -> None:
        self.text = text
        self._lowered: dict[Piece, op.Block] = {}
        self._decorators: dict[Piece, list[op.Expression]] = {}
        self._tree: TreeOutline | None = None
        self.masked = self.skeleton = text
        try:
            self.masked = mask(text)
            self.skeleton = skeleton_of(self.masked)
            self.pieces = outline(self.skeleton) if sliced else self._parse_whole()
        except UnclosedError:
            self.pieces = self._parse_whole()

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    def lower(self, piece: Piece) -> op.Block:
        """A class comes without its body, which is the piece's children."""
        if piece not in self._lowered:
            tree = self._tree
            if tree is None:
                self._lowered[piece] = self._parse(piece, self._without_children(piece))
            else:
                self._lowered[piece] = tree.fragment(piece).block
        return self._lowered[piece]

    def decorators(self, function: Piece) -> list[op.Expression]:
        """They are parsed without the function, which may never be needed."""
        if self.text[function.start] != "@":
            return []
        if function not in self._decorators:
            head = self.text[function.start : function.header_start] + _STUB
            whole = self._tree or function in self._lowered
            definition = (self.lower(function) if whole else self._parse(function, head))[0]
            self._decorators[function] = cast("op.FunctionDef", definition).decorators
        return self._decorators[function]

    def check_syntax(self) -> None:
        """Raise `NotAnalysedError` if any part of the file is not Python."""
        if self._tree is not None:
            return
        self._check_depth(0, len(self.text))
        # A parse takes 200 times the text's size in memory, so a huge file goes a part at a time.
        starts = [0]
        for piece in self.pieces:
            if piece.start > starts[-1] + _LARGEST_PARSE and self.text[piece.start - 1] == "\n":
                starts.append(piece.start)
        for start, end in pairwise([*starts, len(self.text)]):
            if error := python_error(self.text[start:end]):
                try:
                    self._parse_as_newer_python(start, end, error)
                except NotAnalysedError as refusal:
                    refusal.line += self.text.count("\n", 0, start)
                    raise

    def _parse_as_newer_python(self, start: int, end: int, error: NotAnalysedError) -> None:
        from cudalint.syntax.exact import whole_file

        if end - start > 3 * _LARGEST_PARSE:
            raise error
        whole_file.parse(self.text[start:end])

    def _parse_whole(self) -> list[Piece]:
        from cudalint.syntax.exact import whole_file

        self._check_depth(0, len(self.text))
        if len(self.text) > 3 * _LARGEST_PARSE:
            too_large = "the file is too large to parse whole, and cannot be taken apart"
            raise python_error(self.text) or NotAnalysedError(too_large)
        self._tree = whole_file.TreeOutline(self.text)
        return self._tree.pieces

    def _check_depth(self, start: int, end: int) -> None:
        offset = depth.too_deep(self.skeleton[start:end], self.text[start:end])
        if offset is not None:
            cause = f"the code is nested more than {depth.MAX_DEPTH:,} deep, which is the limit"
            raise NotAnalysedError(cause, *self.lines.position(start + offset))

    def _parse(self, piece: Piece, code: str) -> op.Block:
        from cudalint.syntax.exact.fragment import Fragment

        opening = self._opening(piece)
        parse = partial(_parse_slice, shift=piece.start - len(opening), is_indented=bool(opening))
        whole = f"{opening}{code}\n"
        condensed = condense(whole)
        if depth.may_be_too_deep(*condensed):
            self._check_depth(piece.start, piece.start + len(code))
        _, statement = parse(condensed.code)
        return Fragment(self.text, statement, partial(parse, whole)).block

    def _opening(self, piece: Piece) -> str:
        """What must stand before an indented piece for it to parse alone."""
        lead = self.text[self.skeleton.rfind("\n", 0, piece.start) + 1 : piece.start]
        if lead.strip():
            lead = " "  # The body of a class that is written on one line.
        return _OPENS_A_BLOCK + lead if lead else ""

    def _without_children(self, piece: Piece) -> str:
        """Each definition inside gives way to a stub of its length, so that offsets hold."""
        if piece.kind == "class":
            return self.text[piece.start : piece.body_start] + "0"
        parts, done = [], piece.start
        for child in piece.children:
            parts += [self.text[done : child.start], _STUB.ljust(child.end - child.start)]
            done = child.end
        return "".join(parts) + self.text[done : piece.end]


def _parse_slice(code: str, shift: int, *, is_indented: bool) -> Parsed:
    from cudalint.syntax.exact.fragment import parse_alone
    from cudalint.syntax.exact.tree import PARSE_ERRORS

    try:
        return parse_alone(code, shift, is_indented=is_indented)
    except PARSE_ERRORS:
        raise SliceError from None
