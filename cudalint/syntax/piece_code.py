"""What the text of one piece says, with no parse: its size, its words, and what it binds."""

from __future__ import annotations

import keyword
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from cudalint.core.phrases import Phrases
from cudalint.syntax.masking import STRING, with_format_strings
from cudalint.syntax.outline import Piece
from cudalint.syntax.program import Program

_WORD = re.compile(r"[^\W\d]\w*")
_IMPORTED = re.compile(r"import(?<!\wimport)\b[ \t]*(\([^)]*|(?:\\\n|[^\n;])*)")
_ASSIGNED = re.compile(r"(?m)(?:^|[;:])([ \t\w,()*]+)(?::[^=\n]+)?=(?!=)((?:[ \t\w,]+=(?!=))*)")
_SIMPLE_ASSIGNMENT = re.compile(r"(?!try\b)(\w+)(?::[^=\n]+| *)=(?![ \t\w,]*=)")
_KEYWORDS = frozenset(keyword.kwlist)
_BOUND_BY_CLAUSE = re.compile(r"\b(?:for|as)[ \t]+([\w, ()]+?)(?:[ \t]in\b|[:,])")
_IMPORT = re.compile(r"(?:import|from)\b[^;]*\Z")
_NO_CODE = f" \n\t\f{STRING}".encode()


class PieceCode:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._code: dict[Piece, str] = {}
        self._sizes: dict[Piece, int] = {}
        self._having: dict[Phrases, dict[Piece, bool]] = defaultdict(dict)
        # By a pattern's text, since the hash of a pattern is worked out each time.
        self._matches: dict[str, dict[Piece, list[str]]] = defaultdict(dict)
        self._bound: dict[Piece, frozenset[str]] = {}

    def code(self, piece: Piece) -> str:
        """A piece's own text, without its children, comments and plain strings."""
        if piece not in self._code:
            masked, text = self.program.masked, self.program.text
            parts = [with_format_strings(masked, text, *span) for span in _own_spans(piece)]
            self._code[piece] = "\n".join(parts)
        return self._code[piece]

    def size(self, piece: Piece) -> int:
        """Its characters of code, whatever its spacing and comments."""
        if piece not in self._sizes:
            self._sizes[piece] = code_size(self.code(piece))
        return self._sizes[piece]

    def has(self, piece: Piece, phrases: Phrases) -> bool:
        """Whether one is in the piece's own code."""
        known = self._having[phrases]
        if piece not in known:
            known[piece] = phrases.are_in(self.code(piece))
        return known[piece]

    def matches(self, piece: Piece, pattern: re.Pattern[str]) -> list[str]:
        known = self._matches[pattern.pattern]
        if piece not in known:
            known[piece] = pattern.findall(self.code(piece))
        return known[piece]

    def is_import(self, piece: Piece) -> bool:
        return _IMPORT.match(self.program.skeleton, piece.start, piece.end) is not None

    def bound_by(self, piece: Piece) -> frozenset[str]:
        """The names that a piece may bind in the module or class that holds it."""
        if piece not in self._bound:
            skeleton = self.program.skeleton
            if piece.kind != "statement":
                bound = frozenset((piece.name,))
            elif piece.children:
                code = "\n".join(skeleton[start:end] for start, end in _own_spans(piece))
                bound = _bound_in(code).union(child.name for child in piece.children)
            else:
                code = skeleton[piece.start : piece.end]
                bound = _imported_in(code) if _IMPORT.match(code) else _bound_in(code)
            self._bound[piece] = bound
        return self._bound[piece]


@lru_cache(maxsize=4096)
def _imported_in(code: str) -> frozenset[str]:
    targets = _IMPORTED.findall(code)
    star = ["*"] if "*" in map(str.strip, targets) else []
    return frozenset(_WORD.findall(" ".join(targets)) + star) - _KEYWORDS


def _bound_in(code: str) -> frozenset[str]:
    if (simple := _SIMPLE_ASSIGNMENT.match(code)) and ";" not in code:
        return frozenset((simple[1],))
    imported = _imported_in(code) if "import" in code else frozenset()
    code = _without_call_arguments(code)
    targets = [*map(" ".join, _ASSIGNED.findall(code)), *_BOUND_BY_CLAUSE.findall(code)]
    return imported.union(_WORD.findall(" ".join(targets))) - _KEYWORDS


def code_size(masked: str) -> int:
    """In characters, less spacing, comments and plain strings."""
    return len(masked.encode("ascii", "replace").translate(None, _NO_CODE))


def _own_spans(piece: Piece) -> Iterable[tuple[int, int]]:
    if piece.kind == "class":
        return [(piece.start, piece.body_start)]
    if not piece.children:
        return [(piece.start, piece.end)]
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
