"""A file as the analysis sees it, and what a project tells the analysis about its own names."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple, Protocol

from cudalint.core.search import Search
from cudalint.core.triggers import Clue
from cudalint.libraries import naming, pytorch_tensors
from cudalint.syntax import places
from cudalint.syntax.outline import Piece
from cudalint.syntax.piece_code import code_size
from cudalint.syntax.program import Program
from cudalint.syntax.references import References

LARGE_MODULE = 14_000
"""In characters of code, whatever its spacing, comments and strings."""
_MAIN_GUARD = re.compile(r"if\s+__name__")


class Vocabulary(NamedTuple):
    sync_functions: tuple[str, ...] = ()
    device_setters: tuple[str, ...] = ()
    device_contexts: tuple[str, ...] = ()


def references_in(program: Program) -> References:
    return References(program, pytorch_tensors.FORWARD)


class Module:
    def __init__(
        self, path: str, references: References, search: Search, *, is_imported: bool = False
    ) -> None:
        self.path = path
        self.is_imported = is_imported
        self.program = references.program
        self.references = references
        self._search = search

    def holding(self, clues: tuple[Clue, ...], *, in_code: bool) -> list[Piece]:
        """The pieces with one of the clues in code, or unless `in_code`, in a short string."""
        counts = places.is_code if in_code else places.is_code_or_name
        offsets = sorted(offset for clue in clues for offset in self._search.offsets(clue))
        wanted = (offset for offset in offsets if counts(self.program, offset))
        return list(dict.fromkeys(filter(None, map(self.references.piece_at, wanted))))

    @cached_property
    def is_large(self) -> bool:
        """Then it is a library, whose faults lie near their sites if they are in sight at all."""
        skeleton = self.program.skeleton
        middle = 8 * LARGE_MODULE  # Its start is often enough to tell.
        size = code_size(skeleton[:middle])
        return size > LARGE_MODULE or size + code_size(skeleton[middle:]) > LARGE_MODULE

    @cached_property
    def switches_devices(self) -> bool:
        """If so, a caller that the analysis could not follow may have changed what is current."""
        return naming.SWITCHING_CODE.are_in(self.program.skeleton)

    @cached_property
    def sets_a_device_on_import(self) -> bool:
        skeleton = self.program.skeleton
        return naming.SETS_DEVICE_WORD in skeleton and any(
            piece.kind == "statement"
            and not _MAIN_GUARD.match(skeleton, piece.start)
            and self.references.reaches(piece, naming.DEVICE_SETTING_CODE)
            for piece in self.program.pieces
        )

    @cached_property
    def may_have_blocking_collectives(self) -> bool:
        return pytorch_tensors.BLOCKING_BACK_END in self.program.text

    @cached_property
    def speaks_of_gpu_events(self) -> bool:
        return naming.ABOUT_GPU_EVENTS.search(self.program.skeleton) is not None

    @cached_property
    def rebound_globals(self) -> set[str]:
        declared = re.findall(r"global(?<!\wglobal)[ \t]+([\w, \t]+)", self.program.skeleton)
        return set(" ".join(declared).replace(",", " ").split())


class Helper(NamedTuple):
    """An import whose file holds some trigger's clue."""

    local_name: str
    module: Module
    name: str
    """Empty if the whole module is imported."""


class Project(Protocol):
    """The other files, which the engine finds and reads."""

    def locate(self, importer: Module, dotted: str) -> tuple[Module, tuple[str, ...]] | None:
        """The file that an imported path leads into, and the names that are left of the path."""

    def helpers(self, clues: tuple[Clue, ...], *, thorough: bool = False) -> list[Helper]:
        """With `thorough`, a large file's imports are looked at whatever they are called."""
