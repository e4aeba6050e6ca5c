"""LibCST's tree of a stretch of a file, and where its nodes lie in the file."""

from __future__ import annotations

import io
import tokenize
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from itertools import pairwise

import libcst as cst
from libcst.metadata import CodePosition, CodeRange, MetadataWrapper, PositionProvider

from cudalint.core.edits import Span
from cudalint.core.errors import NotAnalysedError
from cudalint.core.lines import LineIndex


def parse(text: str) -> cst.Module:
    try:
        try:
            return cst.parse_module(text)
        except (cst.CSTValidationError, TypeError):  # Its check of a lambda raises the second.
            return cst.parse_module(_spaced(text))
    except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError, ValueError) as error:
        cause = " ".join(getattr(error, "message", str(error)).split())
        raise NotAnalysedError(f"LibCST cannot parse the file: {cause}") from None


def _spaced(text: str) -> str:
    """LibCST refuses a conditional or a lambda whose bracket touches a word: `return(a if b...`."""
    lines = io.StringIO(text).readlines()
    tokens = list(tokenize.generate_tokens(iter(lines).__next__))
    for left, right in reversed(list(pairwise(tokens))):
        opens = left.type == tokenize.NAME and right.string == "("
        closes = left.string == ")" and right.type == tokenize.NAME
        if left.end == right.start and (opens or closes):
            row, column = right.start
            lines[row - 1] = f"{lines[row - 1][:column]} {lines[row - 1][column:]}"
    return "".join(lines)


_A_LINE = 80
_parse_line = lru_cache(maxsize=2048)(parse)
"""Decorators, headers of classes and the like come again and again."""


class Tree:
    """`parsed[n]` stands for the file's character `n + shift`."""

    def __init__(self, parsed: str, shift: int = 0) -> None:
        self.module = _parse_line(parsed) if len(parsed) < _A_LINE else parse(parsed)
        self._parsed = parsed
        self._shift = shift

    def locate(self, concrete: cst.CSTNode) -> Span:
        where = self._positions[concrete]
        start, end = self._offset(where.start), self._offset(where.end)
        # The last character is mapped, not what follows it, which may lie past lost spaces.
        last = self._as_parsed(max(start, end - 1))
        return Span(self._as_parsed(start) + self._shift, last + (end > start) + self._shift)

    @cached_property
    def _positions(self) -> Mapping[cst.CSTNode, CodeRange]:
        return MetadataWrapper(self.module, unsafe_skip_copy=True).resolve(PositionProvider)

    @cached_property
    def _printed(self) -> str:
        return self.module.code

    @cached_property
    def _printed_lines(self) -> LineIndex:
        return LineIndex(self._printed)

    def _offset(self, position: CodePosition) -> int:
        return self._printed_lines.offset(position.line, position.column + 1)

    @cached_property
    def _as_parsed(self) -> Callable[[int], int]:
        """Positions describe the text as LibCST prints it, which loses or changes some spaces."""
        printed, parsed = self._printed, self._parsed
        if printed == parsed:
            return lambda offset: offset
        offsets, there = [], 0
        for character in printed:
            if not _is_spacing(character):
                while there < len(parsed) and parsed[there] != character:
                    there += 1
            offsets.append(there)
            there += parsed[there : there + 1] == character
        offsets.append(len(parsed))
        return lambda offset: offsets[min(offset, len(printed))]


def _is_spacing(character: str) -> bool:
    return character.isspace() or character == "\\"
