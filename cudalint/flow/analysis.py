"""Analyses one file: runs each entry point in a machine of its own, and gathers what they saw."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from cudalint.core.triggers import Trigger
from cudalint.flow.gpu import coverage, events, memory, misdirection, unrecorded
from cudalint.flow.language.scopes import Frame
from cudalint.flow.machine import Machine
from cudalint.flow.modules import Module, Project, Vocabulary
from cudalint.flow.observations import Analysis
from cudalint.flow.starts import alone, drivers
from cudalint.flow.starts.entries import Entries
from cudalint.flow.state.conditions import TRUE, BoundError
from cudalint.flow.surroundings import Scene
from cudalint.libraries import naming
from cudalint.syntax import operations as op
from cudalint.syntax.outline import Piece

_SHARES_IN_A_LARGE_FILE = {True: 0.5, False: 0.2}
"""Of the usual budget, by whether the entry point leads to an interval between events."""
_FILE_EFFORT = 6_000
_LEAST_SHARE = 0.05
"""Past that effort for a file, the budget of each further entry point shrinks to this."""


def analyse(
    module: Module, triggers: Iterable[Trigger], vocabulary: Vocabulary, project: Project
) -> Analysis:
    analysis = Analysis(module)
    entries = Entries(
        module, triggers, project, partial(alone.is_settled, module, vocabulary, project)
    )
    functions = entries.functions()
    if functions or entries.needs_module:
        _Runner(analysis, entries, vocabulary).run_all(functions)
    if entries.was_cut:
        analysis.bounds_hit.append("callers")
    return analysis


class _Runner:
    def __init__(self, analysis: Analysis, entries: Entries, vocabulary: Vocabulary) -> None:
        self._analysis = analysis
        self._entries = entries
        self._vocabulary = vocabulary
        self._sites = frozenset(entries.seeds | entries.imported_seeds)
        self._entered: set[Piece] = set()
        self._effort = 0.0
        self._runs: list[tuple[Callable[[Machine], None], bool]] = []
        analysis.rehearse = self._rehearse

    def run_all(self, functions: list[Piece]) -> None:
        if self._entries.needs_module:
            self._run("the module", drivers.run_module, has_unseen_callers=False)
        for piece in functions:
            if piece in self._entered:
                continue
            is_called = self._entries.has_callers(piece)
            if piece.owner is None:
                targets = [piece]
                driver = partial(drivers.run_function, piece=piece)
            else:
                targets = self._siblings(piece, functions)
                waits = any(map(self._has_waiting_caller, targets))
                driver = partial(drivers.run_methods, targets=targets, callers_wait=waits)
                self._entered.update(targets)
            times_events = not self._entries.timing_events.isdisjoint(targets)
            share = _SHARES_IN_A_LARGE_FILE[times_events] if self._analysis.module.is_large else 1
            self._run(piece.name, driver, is_called, share)

    def _siblings(self, piece: Piece, functions: list[Piece]) -> list[Piece]:
        """The methods to drive together: those that no other of them calls."""
        is_called = self._entries.has_callers(piece)
        left = [p for p in functions if p.owner is piece.owner and p not in self._entered]
        code = self._analysis.module.references.code
        inner = {name for p in left for name in naming.OWN_CALL.findall(code(p)) if name != p.name}
        return [
            each
            for each in sorted(left, key=lambda each: each.start)
            if each is piece
            or (self._entries.has_callers(each) == is_called and each.name not in inner)
        ]

    def _readers(self, m: Machine) -> set[Piece]:
        code = m.module.references.code
        return {piece for piece in self._entries.seeds if naming.READS_AN_INTERVAL in code(piece)}

    def _has_waiting_caller(self, piece: Piece) -> bool:
        references = self._analysis.module.references
        callers = (user for user in references.users(piece) if user.owner is not piece.owner)
        return any(references.reaches(user, naming.WAITING_CODE) for user in callers)

    def _run(
        self,
        name: str,
        driver: Callable[[Machine], None],
        has_unseen_callers: bool,
        share: float = 1,
    ) -> None:
        m = self._machine(has_unseen_callers)
        m.share = max(_LEAST_SHARE, share * min(1, 2 - self._effort / _FILE_EFFORT))
        self._runs.append((driver, has_unseen_callers))
        try:
            driver(m)
            unrecorded.conclude(m)
            seen = len(m.observations)
            drivers.run_leftover_closures(m)
            unrecorded.conclude(m, since=seen)
        except BoundError as error:
            m.bounds_hit[str(error)] = None
            m.skipped_records = True
            unrecorded.conclude(m)
        self._effort += m.effort
        m.atoms.lift_limit()
        m.path, m.steps, m.frame = TRUE, 0, Frame(m.globals)
        misdirection.conclude(m)
        coverage.conclude(m)
        memory.conclude(m)
        m.atoms.drop_tables()
        # Where paths were given up, a function may have been entered and its read still missed.
        doubted = self._readers(m) - m.reading_pieces if "paths" in m.bounds_hit else set()
        self._entered |= m.finished_pieces - doubted
        self._analysis.own_calls |= m.own_calls
        self._analysis.observations += m.observations
        self._analysis.bounds_hit += [f"{bound}, from {name}" for bound in m.bounds_hit]

    def _rehearse(self, watched: dict[op.Node, list[Scene]]) -> None:
        acting = set()
        for driver, has_unseen_callers in self._runs:
            m = self._machine(has_unseen_callers)
            m.watched = watched
            with suppress(BoundError):
                driver(m)
                drivers.run_leftover_closures(m)
            m.atoms.lift_limit()
            m.path, m.steps, m.frame = TRUE, 0, Frame(m.globals)
            self._analysis.own_calls |= m.own_calls | events.mixed_reads(m)
            self._analysis.inert_calls |= m.is_inert.keys()
            acting |= {node for node, is_inert in m.is_inert.items() if not is_inert}
        self._analysis.inert_calls -= acting

    def _machine(self, has_unseen_callers: bool) -> Machine:
        m = Machine(self._analysis.module, self._vocabulary, self._sites, self._entries.project)
        self._analysis.machines.append(m)
        m.has_unseen_callers = has_unseen_callers
        m.checks_lifetimes = self._entries.needs_lifetimes
        return m
