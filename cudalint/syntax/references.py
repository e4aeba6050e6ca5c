"""Which pieces of a file may use which, judged by names alone. It errs towards too many."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter

from cudalint.core.phrases import Phrases
from cudalint.syntax import places
from cudalint.syntax.outline import Piece
from cudalint.syntax.piece_code import PieceCode
from cudalint.syntax.program import Program

_ONLY_WORDS = bytes(c if c > 127 or chr(c).isalnum() or c in b"._" else 32 for c in range(256))
_MOST_NAMESAKES = 3
_START = attrgetter("start")

Goal = Phrases | frozenset[Piece]
"""A phrase in a piece's code, or being one of some pieces."""


class References(PieceCode):
    def __init__(self, program: Program, call_method: str) -> None:
        """`call_method` is one that, like `__call__`, runs when its object is called."""
        super().__init__(program)
        self._call_method = call_method
        self._mentions: dict[Piece, set[str]] = {}
        self._used: dict[Piece, set[Piece]] = {}
        self._users: dict[str, list[Piece]] = {}
        self._reaching: dict[Goal, dict[Piece, bool]] = defaultdict(dict)
        self._binders: dict[Piece | None, dict[str, list[Piece]]] = {}

    def piece_at(self, offset: int) -> Piece | None:
        """The innermost piece that holds `offset`."""
        found = None
        pieces: Sequence[Piece] = self.program.pieces
        while index := bisect_right(pieces, offset, key=_START):
            if offset >= pieces[index - 1].end:
                break
            found = pieces[index - 1]
            pieces = found.children
        return found

    def mentions(self, piece: Piece) -> set[str]:
        """Those of its words that this file defines. An attribute comes with its dot."""
        if piece not in self._mentions:
            code = self.code(piece).encode(errors="replace").translate(_ONLY_WORDS).decode()
            self._mentions[piece] = self._definitions.keys() & code.replace(".", " .").split()
        return self._mentions[piece]

    def binders(self, owner: Piece | None, name: str) -> list[Piece]:
        """The statements of a class, or of the module, that may bind `name`."""
        if owner not in self._binders:
            self._binders[owner] = defaultdict(list)
            for piece in owner.children if owner else self.program.pieces:
                for bound in self.bound_by(piece):
                    self._binders[owner][bound].append(piece)
        return self._binders[owner].get(name, [])

    def users(self, piece: Piece) -> list[Piece]:
        """The other pieces that name this one. Special methods are named through their class."""
        owner = piece.owner
        if owner is None:
            names = sorted(self.bound_by(piece))
        elif piece.name == self._call_method:
            names = [owner.name, "." + piece.name]
        elif _is_special(piece):
            names = [owner.name]
        else:
            names = ["." + name for name in sorted(self.bound_by(piece))]
        found = (user for name in names for user in self.naming(name) if user is not piece)
        return list(dict.fromkeys(found))

    def naming(self, mention: str) -> list[Piece]:
        """The pieces with this word in their code, other than where it is defined."""
        if mention not in self._users:
            found = map(self.piece_at, self._offsets(mention))
            self._users[mention] = list(dict.fromkeys(filter(None, found)))
        return self._users[mention]

    def reaches(self, piece: Piece, goal: Goal) -> bool:
        """Whether this piece, or any that it may use, meets the goal."""
        known = self._reaching[goal]
        if piece not in known and goal:
            seen, queue = {piece}, [piece]
            for each in queue:
                if known.get(each) is False:
                    continue
                if each in known or self._meets(each, goal):
                    known[piece] = known[each] = True
                    return True
                if fresh := self._uses(each) - seen:
                    seen |= fresh
                    queue += fresh
            known.update(dict.fromkeys(seen, False))
        return known.get(piece, False)

    def is_near(self, piece: Piece, goal: frozenset[Piece], hops: int) -> bool:
        """As `reaches`, within some uses. A method counts only if its name is not too common."""
        level = seen = {piece}
        for _ in range(hops):
            if not goal.isdisjoint(level):
                return True
            words = set().union(*map(self.mentions, level))
            rare = (w for w in words if w[0] != "." or len(self._definitions[w]) <= _MOST_NAMESAKES)
            level = set(self.used_by(rare)) - seen
            seen |= level
        return not goal.isdisjoint(level)

    def _meets(self, piece: Piece, goal: Goal) -> bool:
        return piece in goal if isinstance(goal, frozenset) else self.has(piece, goal)

    def _uses(self, piece: Piece) -> set[Piece]:
        if piece not in self._used:
            self._used[piece] = set(self.used_by(self.mentions(piece)))
        return self._used[piece]

    def used_by(self, mentions: Iterable[str]) -> Iterator[Piece]:
        return chain.from_iterable(map(self._definitions.__getitem__, mentions))

    @cached_property
    def _definitions(self) -> dict[str, list[Piece]]:
        """From each mention to the pieces that it may set running."""
        definitions = defaultdict(list)
        for piece in walk(self.program.pieces):
            owner = piece.owner
            if owner is None:
                if piece.kind != "statement" or not self.is_import(piece) or self._renames(piece):
                    for name in self.bound_by(piece):
                        definitions[name].append(piece)
            elif piece.kind == "def":
                is_implicit = piece.name == self._call_method or _is_special(piece)
                definitions[owner.name if is_implicit else "." + piece.name].append(piece)
        return definitions

    def _renames(self, piece: Piece) -> bool:
        return " as " in self.program.skeleton[piece.start : piece.end]

    def _offsets(self, mention: str) -> Iterator[int]:
        text = self.program.text
        start = -1
        while (start := text.find(mention, start + 1)) >= 0:
            lead, end = text[max(0, start - 6) : start], start + len(mention)
            is_part = _is_in_a_word(text[end : end + 1]) or (
                mention[0] != "." and (_is_in_a_word(lead[-1:]) or lead.endswith("."))
            )
            if (
                not is_part
                and not lead.endswith(("def ", "class "))
                and places.may_be_code(self.program, start)
            ):
                yield start


def _is_in_a_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def walk(pieces: Sequence[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        yield piece
        if piece.children:
            yield from walk(piece.children)


def _is_special(piece: Piece) -> bool:
    return piece.name.startswith("__") and piece.name.endswith("__")
