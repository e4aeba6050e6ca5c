"""Lines and indentation: putting statements before, or round, another statement."""

from __future__ import annotations

import re
from functools import cached_property

from cudalint.core.edits import Edit
from cudalint.syntax import operations as op
from cudalint.syntax.program import Program

_BLANK = " \t\f"
_SIMPLE = (op.Evaluate, op.Assign, op.Update, op.Return, op.Assert, op.Raise, op.Delete)


class Layout:
    """In new lines, each leading tab stands for one level of the file's own indentation."""

    def __init__(self, program: Program) -> None:
        self.text = program.text
        self.skeleton = program.skeleton

    @cached_property
    def unit(self) -> str:
        first = re.search(
            r"(?m)^(?:def|class|if|for|with|try|async)\b.*: *\n\s*?^([ \t]+)\S", self.skeleton
        )
        return first.group(1) if first else "\t" if "\n\t" in self.skeleton else "    "

    def insert_before(self, statement: op.Statement, lines: list[str]) -> list[Edit]:
        start = statement.span.start
        if isinstance(statement, op.If) and statement.keyword == "elif":
            return self._insert_before_elif(statement, lines)
        if self._mark_before(start) == ";" and not any(line.endswith(":") for line in lines):
            return [Edit.insert(start, "".join(f"{line}; " for line in lines))]
        edits, indent = self._own_line(statement)
        new = self._render(lines, indent)
        if edits:
            return [*edits, Edit.insert(start, new.removeprefix(indent) + indent)]
        return [Edit.insert(self._line_start(start), new)]

    def wrap(self, statement: op.Statement, header: str) -> list[Edit] | None:
        """`None` for a compound statement: its body would be moved too."""
        if not isinstance(statement, _SIMPLE):
            return None
        start, end = statement.span
        edits, indent = self._own_line(statement)
        edits.append(Edit.insert(start, f"{header}\n{indent}{self.unit}"))
        edits += self._indent_lines(start, end, indent)
        if following := re.compile(r"[ \t]*;[ \t]*(?=\S)").match(self.skeleton, end):
            edits.append(Edit(end, following.end(), "\n" + indent))
        return edits

    def _insert_before_elif(self, branch: op.If, lines: list[str]) -> list[Edit]:
        start, end = branch.span
        indent = self._indent_at(start)
        inner = indent + self.unit
        opening = f"else:\n{self._render(lines, inner)}{inner}if"
        return [Edit(start, start + len("elif"), opening), *self._indent_lines(start, end, indent)]

    def _own_line(self, statement: op.Statement) -> tuple[list[Edit], str]:
        """The edits that make a statement start a line, and that line's indentation."""
        start = first = statement.span.start
        if self._mark_before(start) == "\n":
            return [], self._indent_at(start)
        parent, edits = statement.parent, []
        siblings = (
            [child for child in parent.children() if isinstance(child, op.Statement)]
            if parent
            else []
        )
        for sibling in reversed(siblings):
            if sibling.span.start < first and self._mark_before(first) == ";":
                first = sibling.span.start
        if parent and self._mark_before(first) == ":":
            indent = self._indent_at(parent.span.start) + self.unit
            edits.append(Edit(self._end_of_code_before(first), first, "\n" + indent))
        else:
            indent = self._indent_at(first) if parent else self._logical_indent(start)
        if self._mark_before(start) == ";":
            end = self._end_of_code_before(self._end_of_code_before(start) - 1)
            edits.append(Edit(end, start, "\n" + indent))
        return edits, indent

    def _indent_lines(self, start: int, end: int, indent: str) -> list[Edit]:
        """Every line after the first. The skeleton has no line breaks inside strings."""
        breaks = re.compile(r"\n").finditer(self.skeleton, start, end)
        starts = (each.end() for each in breaks if self.text[each.start()] == "\n")
        return [
            Edit.insert(offset + len(indent) * self.text.startswith(indent, offset), self.unit)
            for offset in (self._past_form_feeds(each) for each in starts)
            if not re.compile(r"[ \t]*\n").match(self.text, offset)
        ]

    def _past_form_feeds(self, line_start: int) -> int:
        feeds = re.compile(r"[ \t\f]*\f").match(self.text, line_start)
        return feeds.end() if feeds else line_start

    def _render(self, lines: list[str], indent: str) -> str:
        levels = (len(line) - len(line.lstrip("\t")) for line in lines)
        return "".join(
            f"{indent}{self.unit * level}{line[level:]}\n"
            for line, level in zip(lines, levels, strict=True)
        )

    def _line_start(self, offset: int) -> int:
        return self._past_form_feeds(self.text.rfind("\n", 0, offset) + 1)

    def _indent_at(self, offset: int) -> str:
        line = self.text[self._line_start(offset) : offset]
        return line[: len(line) - len(line.lstrip(_BLANK))]

    def _logical_indent(self, offset: int) -> str:
        start = self.skeleton.rfind("\n", 0, offset) + 1
        while start and (
            self.skeleton.count("(", start, offset) < self.skeleton.count(")", start, offset)
            or self.skeleton[start - 2 : start] == "\\\n"
        ):
            start = self.skeleton.rfind("\n", 0, start - 1) + 1
        return self._indent_at(
            start + len(self.text[start:offset]) - len(self.text[start:offset].lstrip(_BLANK))
        )

    def _end_of_code_before(self, offset: int) -> int:
        """Spaces and continued lines are passed over."""
        while offset:
            if self.text[offset - 1] in _BLANK:
                offset -= 1
            elif self.skeleton[max(offset - 2, 0) : offset] == "\\\n":
                offset -= 2
            else:
                break
        return offset

    def _mark_before(self, offset: int) -> str:
        """A line feed if the code at `offset` starts its logical line."""
        end = self._end_of_code_before(offset)
        return self.text[end - 1] if end else "\n"
