"""Chooses where to start: at the callers of the code that the triggers found."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from cudalint.core.triggers import Clue, Trigger
from cudalint.syntax.outline import Piece

if TYPE_CHECKING:
    from cudalint.flow.state.modules import Helper, Module, Project

MAX_CLIMB = 4
MAX_CALLERS = 24
MAX_RUN_ALONE = 16
MAX_CALLING_CODE = 16_000
"""The characters of a site's callers that are started from."""
NEARBY_CODE, NEARBY_CALLS = 7_000, 2
"""For a common trigger: that limit, and how many calls away its evidence may be. A large file has
half of each."""
_ALIAS = re.compile(r"\w+\s*=\s*[\w.]+")


class Entries:
    def __init__(
        self,
        module: Module,
        triggers: Iterable[Trigger],
        project: Project,
        is_settled: Callable[[Piece, str], bool],
    ) -> None:
        self._is_settled = is_settled
        self._run_alone = 0
        self.project = project
        self._module = module
        self._references = module.references
        self._heights: dict[Piece, int] = {}
        self.seeds: set[Piece] = set()
        self.timing_events: set[Piece] = set()
        """The starts that lead to the read of an interval between events."""
        self.imported_seeds: set[Piece] = set()
        """The pieces of other files that hold a site."""
        self.was_cut = self.needs_lifetimes = False
        for trigger in triggers:
            self._add(trigger)
            self.needs_lifetimes |= trigger.needs_lifetimes

    @property
    def needs_module(self) -> bool:
        return any(piece.kind == "statement" and not piece.owner for piece in self._heights)

    def functions(self) -> list[Piece]:
        """Callers come first: a function that they enter is judged only through them."""
        found = [piece for piece in self._heights if piece.kind == "def"]
        return sorted(found, key=lambda p: (self.has_callers(p), -self._heights[p], p.start))

    def has_callers(self, piece: Piece) -> bool:
        return bool(self._callers(piece))

    def _callers(self, piece: Piece) -> list[Piece]:
        users = self._references.users(piece)
        return [u for u in users if u.kind != "class" and not self._references.is_import(u)]

    def _add(self, trigger: Trigger) -> None:
        seeds = self._module.holding(trigger.sites, in_code=True)
        if trigger.accepts:
            seeds = [seed for seed in seeds if trigger.accepts(self._references.code(seed))]
        seeds += [user for seed in seeds if self._is_alias(seed) for user in self._callers(seed)]
        borrowed = self._borrowing(trigger, trigger.sites, in_code=True)
        evidence = [
            frozenset(
                (*self._module.holding(group, in_code=False), *self._borrowing(trigger, group))
            )
            for group in (trigger.evidence if seeds or borrowed else ())
        ]
        for seed in dict.fromkeys((*seeds, *borrowed)) if all(evidence) else ():
            if self._references.is_import(seed):
                continue
            heights = self._climb(seed, trigger.is_common) if trigger.needs_callers else {seed: 0}
            starts = {
                piece: height
                for piece, height in heights.items()
                if trigger.is_file_wide
                or all(self._reaches(piece, group, trigger.is_common) for group in evidence)
            }
            if not starts:
                continue
            self.seeds.add(seed)
            self.imported_seeds |= borrowed.get(seed, frozenset())
            is_costly = len(heights) > 1 or seed.owner is not None
            if trigger.settled_by and seed.kind == "def" and is_costly and seed not in borrowed:
                self._run_alone += 1
                if self._run_alone <= MAX_RUN_ALONE and self._is_settled(seed, trigger.settled_by):
                    continue
            for piece, height in starts.items():
                if not (trigger.needs_first_device and self._starts_on_any_device(piece)):
                    self.timing_events.update([piece] * (trigger.settled_by == "events"))
                    self._heights[piece] = max(height, self._heights.get(piece, 0))

    def _is_alias(self, piece: Piece) -> bool:
        """Whether a statement of the module only gives something another name."""
        is_plain = piece.kind == "statement" and not piece.owner
        skeleton = self._module.program.skeleton
        return is_plain and (
            self._references.is_import(piece)
            or bool(_ALIAS.fullmatch(skeleton, piece.start, piece.end))
        )

    def _starts_on_any_device(self, piece: Piece) -> bool:
        return piece.kind == "def" and self.has_callers(piece) and self._module.switches_devices

    def _borrowing(
        self, trigger: Trigger, clues: tuple[Clue, ...], *, in_code: bool = False
    ) -> dict[Piece, frozenset[Piece]]:
        """The pieces that use a helper in another file, each with the clues' pieces there."""
        found: dict[Piece, frozenset[Piece]] = {}
        for helper in self.project.helpers(clues) if trigger.needs_callers else ():
            holders = frozenset(helper.module.holding(clues, in_code=in_code))
            names, methods = _mentions(helper, holders)
            users = [user for name in names for user in self._references.naming(name)]
            users = [user for user in users if not self._references.is_import(user)]
            # An object may be kept by a class or by the module, and used elsewhere in it.
            keepers = {user.owner for user in users if user.owner or user.kind != "def"}
            users += (
                user
                for method in (methods if keepers else ())
                for user in self._references.naming(method)
                if None in keepers or user.owner in keepers
            )
            for user in users:
                found[user] = holders | found.get(user, frozenset())
        return found

    def _climb(self, seed: Piece, nearby: bool) -> dict[Piece, int]:
        heights, queue = {seed: 0}, [seed]
        left = (NEARBY_CODE if nearby else MAX_CALLING_CODE) // (1 + self._module.is_large)
        for piece in queue:
            if piece.kind == "def" and heights[piece] < MAX_CLIMB:
                for caller in self._callers(piece):
                    if caller not in heights and len(heights) <= MAX_CALLERS and left > 0:
                        left -= self._references.size(caller)
                        if left > 0 or len(heights) == 1:
                            heights[caller] = heights[piece] + 1
                            queue.append(caller)
                    self.was_cut |= caller not in heights
        return heights

    def _reaches(self, piece: Piece, evidence: frozenset[Piece], nearby: bool) -> bool:
        """A method shares its object with the constructor, and a statement its module."""
        related = [piece]
        if piece.owner:
            related += [p for p in piece.owner.children if p.name in ("__init__", "")]
        elif piece.kind == "statement":
            related = [p for p in self._module.program.pieces if p.kind == "statement"]
        if nearby:
            hops = NEARBY_CALLS - self._module.is_large
            return any(self._references.is_near(each, evidence, hops) for each in related)
        return any(self._references.reaches(each, evidence) for each in related)


def _mentions(helper: Helper, holders: frozenset[Piece]) -> tuple[list[str], list[str]]:
    """The names, and the methods, by which the importer would use what reaches the holders."""
    references = helper.module.references
    names: list[str] = []
    methods: list[str] = []
    pieces = references.binders(None, helper.name) if helper.name else helper.module.program.pieces
    for piece in pieces if holders else ():
        if references.is_import(piece):
            continue
        own = [
            each.name
            for each in _methods(helper.module, piece)
            if each.name and references.reaches(each, holders)
        ]
        if own or references.reaches(piece, holders):
            dot = "" if helper.local_name == "*" else "."
            bound = [dot + name for name in sorted(references.bound_by(piece))]
            names += [helper.local_name] if helper.name else bound
            methods += (f".{name}" for name in own if not name.startswith("_"))
    return names, methods


def _methods(module: Module, piece: Piece) -> list[Piece]:
    """Of a class, and of its bases in the same file."""
    references, classes = module.references, [piece] if piece.kind == "class" else []
    for each in classes:
        bases = references.used_by(references.mentions(each))
        classes += [base for base in bases if base.kind == "class" and base not in classes]
    return [method for each in classes for method in each.children]
