"""The `>>>` examples of a file's docstrings, each docstring as a program, and the way back."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator

from cudalint.core.finding import Finding
from cudalint.source import blocks
from cudalint.source.document import Document
from cudalint.source.embedded import Embedded, Row

_EXAMPLE_LINE = re.compile(r"(?m)(?:^|\"\"\"|''')[ \t]*(?:>>>|\.\.\.) (.*)")
_OPENING = re.compile(r"[rRuU]?(\"\"\"|''')")
_CHANGES_A_STRING = re.compile(r"""[\\{}%]|\"\"\"|'''""")
_RAISES = "Traceback (most recent call last)"


def all_code(text: str) -> str:
    """Enough to tell whether any example may have a fault."""
    return "\n".join(_EXAMPLE_LINE.findall(text)) if ">>> " in text else ""


class Examples(Embedded):
    """Those of one docstring, which share their variables, as under `doctest`."""

    def __init__(self, file: Document, start: int, end: int) -> None:
        first, column = file.lines.position(start)
        lines = (" " * (column - 1) + file.text[start:end]).split("\n")
        rows = []
        for block in blocks.sessions(lines):
            code = blocks.as_python(lines[block.start : block.stop])
            raises = any(_RAISES in lines[place] for place in block)
            rows += [Row(0, first + n, line, raises) for n, line in zip(block, code, strict=True)]
        Document.__init__(self, file.path, "")
        self._become({0: file}, rows)

    def in_the_file(self, finding: Finding) -> Finding:
        edits = self.outer_edits(finding.fix.edits)[0] if finding.fix else []
        is_safe = edits and not any(_CHANGES_A_STRING.search(each.text) for each in edits)
        fix = finding.fix._replace(edits=tuple(edits)) if finding.fix and is_safe else None
        return self.placed(finding)._replace(fix=fix, in_program=None, replacements=())


def examples_in(file: Document) -> Iterator[Examples]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(file.text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # The file's own analysis reports that.
    lines = file.text.split("\n")

    def offset(line: int, column: int) -> int:
        return file.lines.offset(line, len(lines[line - 1].encode()[:column].decode()) + 1)

    for string in _docstrings(tree):
        start = offset(string.lineno, string.col_offset)
        end = offset(string.end_lineno or 0, string.end_col_offset or 0)
        opening = _OPENING.match(file.text, start)
        if opening and file.text.find(opening[1], opening.end()) == end - len(opening[1]):
            yield Examples(file, opening.end(), end - len(opening[1]))


def _docstrings(tree: ast.AST) -> Iterator[ast.Constant]:
    """Also what is given to `add_docstr`, `__doc__` and the like. Any other string is data."""
    statements = [tree]
    for node in statements:
        if not isinstance(node, (ast.Expr, ast.Assign)):
            statements += [e for e in ast.iter_child_nodes(node) if not isinstance(e, ast.expr)]
            continue
        takers = [*getattr(node, "targets", ()), getattr(node.value, "func", None)]
        names = " ".join(getattr(e, "id", "") or getattr(e, "attr", "") for e in takers).lower()
        is_documentation = "docstr" in names or "__doc__" in names
        if is_documentation or (isinstance(node, ast.Expr) and type(node.value) is ast.Constant):
            parts = (each for each in ast.walk(node.value) if isinstance(each, ast.Constant))
            yield from (e for e in parts if isinstance(e.value, str) and ">>> " in e.value)
