"""A stretch of a file that LibCST has parsed, and where its nodes lie in the file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import cast

import libcst as cst
from libcst.metadata import CodePosition, CodeRange, MetadataWrapper, PositionProvider

from cudalint.core.edits import Span
from cudalint.core.lines import LineIndex
from cudalint.syntax import operations as op
from cudalint.syntax.lower_statements import StatementVisitor


class Fragment:
    """`parsed[n]` stands for `source[n + shift]`. Raises what LibCST raises."""

    def __init__(self, source: str, parsed: str, shift: int) -> None:
        self.source = source
        self.module = cst.parse_module(parsed)
        self._parsed = parsed
        self._shift = shift
        self._unlinked: list[op.Node] = []
        self._parents: dict[op.Node, op.Node] = {}

    def lower(self, node: cst.CSTNode) -> op.Block:
        visitor = StatementVisitor(self)
        if isinstance(node, (cst.FunctionDef, cst.ClassDef)):
            block = [visitor.definition(node)]
        else:
            block = visitor.statements([node])
        self._unlinked += block
        return block

    def lower_only_statement(self, *, indented: bool) -> op.Block:
        """An indented statement was parsed as the body of an `if`."""
        statement: cst.CSTNode = self.module.body[0]
        if indented:
            statement = cast(cst.If, statement).body.body[0]
        return self.lower(statement)

    def locate(self, concrete: object) -> Span:
        where = self._positions[cast(cst.CSTNode, concrete)]
        start, end = self._offset(where.start), self._offset(where.end)
        # The last character is mapped, not what follows it, which may lie past lost spaces.
        last = self._as_parsed(max(start, end - 1))
        return Span(self._as_parsed(start) + self._shift, last + (end > start) + self._shift)

    def parent_of(self, node: op.Node) -> op.Node | None:
        while self._unlinked:
            for parent in self._unlinked.pop().walk():
                self._parents.update(dict.fromkeys(parent.children(), parent))
        return self._parents.get(node)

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
