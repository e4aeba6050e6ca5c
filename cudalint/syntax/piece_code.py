"""What the text of one piece says, with no parse: its size, its words, and what it binds."""

from __future__ import annotations

import keyword
import re
from collections import defaultdict
from collections.abc import Iterable

from cudalint.syntax.masking import STRING, with_format_strings
from cudalint.syntax.outline import Piece
from cudalint.syntax.program import Program

_WORD = re.compile(r"[^\W\d]\w*")
_IMPORTED = re.compile(r"import(?<!\wimport)\b[ \t]*(\([^)]*|(?:\\\n|[^\n;])*)")
_ASSIGNED = re.compile(r"(?m)(?:^|[;:])([ \t\w,()*]+)(?::[^=\n]+)?=(?!=)((?:[ \t\w,]+=(?!=))*)")
_BOUND_BY_CLAUSE = re.compile(r"\b(?:for|as)[ \t]+([\w, ()]+?)(?:[ \t]in\b|[:,])")
_IMPORT = re.compile(r"(?:import|from)\b[^;]*\Z")
_NO_CODE = f" \n\t\f{STRING}".encode()


class PieceCode:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._code: dict[Piece, str] = {}
        self._sizes: dict[Piece, int] = {}
        self._having: dict[re.Pattern[str], dict[Piece, bool]] = defaultdict(dict)
        self._matches: dict[re.Pattern[str], dict[Piece, list[str]]] = defaultdict(dict)
        self._bound: dict[Piece, set[str]] = {}

    def code(self, piece: Piece) -> str:
        """A piece's own text, without its children, comments and plain strings."""
        if piece not in self._code:
            masked, text = self.program.masked, self.program.text
            parts = (with_format_strings(masked, text, *span) for span in _own_spans(piece))
            self._code[piece] = "\n".join(parts)
        return self._code[piece]

    def size(self, piece: Piece) -> int:
        """Its characters of code, whatever its spacing and comments."""
        if piece not in self._sizes:
            self._sizes[piece] = code_size(self.code(piece))
        return self._sizes[piece]

    def has(self, piece: Piece, pattern: re.Pattern[str]) -> bool:
        """Whether the pattern is in the piece's own code."""
        known = self._having[pattern]
        if piece not in known:
            known[piece] = pattern.search(self.code(piece)) is not None
        return known[piece]

    def matches(self, piece: Piece, pattern: re.Pattern[str]) -> list[str]:
        known = self._matches[pattern]
        if piece not in known:
            known[piece] = pattern.findall(self.code(piece))
        return known[piece]

    def is_import(self, piece: Piece) -> bool:
        return _IMPORT.match(self.program.skeleton, piece.start, piece.end) is not None

    def bound_by(self, piece: Piece) -> set[str]:
        """The names that a piece may bind in the module or class that holds it."""
        if piece.kind != "statement":
            return {piece.name}
        if piece not in self._bound:
            code = "\n".join(self.program.skeleton[a:b] for a, b in _own_spans(piece))
            targets = _IMPORTED.findall(code)
            words = {"*"} if any(target.strip() == "*" for target in targets) else set()
            if not self.is_import(piece):
                code = _without_call_arguments(code)
                targets += map(" ".join, _ASSIGNED.findall(code))
                targets += _BOUND_BY_CLAUSE.findall(code)
            words.update(_WORD.findall(" ".join(targets)), (c.name for c in piece.children))
            self._bound[piece] = {word for word in words if not keyword.iskeyword(word)}
        return self._bound[piece]


def code_size(masked: str) -> int:
    """In characters, less spacing, comments and plain strings."""
    return len(masked.encode("ascii", "replace").translate(None, _NO_CODE))


def _own_spans(piece: Piece) -> Iterable[tuple[int, int]]:
    if piece.kind == "class":
        return [(piece.start, piece.body_start)]
    edges = [piece.start, *(e for c in piece.children for e in (c.start, c.end)), piece.end]
    return zip(edges[::2], edges[1::2], strict=True)


def _without_call_arguments(skeleton: str) -> str:
    """Keyword arguments look like assignments."""
    parts, depth, done = [], 0, 0
    for bracket in re.finditer(r"[()]", skeleton):
        if bracket.group() == ")":
            if depth:
                depth, done = depth - 1, bracket.end()
        elif depth:
            depth += 1
        elif skeleton[bracket.start() - 1 : bracket.start()] not in ("", " ", "\t", "\n", "("):
            parts.append(skeleton[done : bracket.start()] + "?")
            depth = 1
    return "".join(parts) + skeleton[done:]
