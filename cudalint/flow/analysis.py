"""Analyses one file: runs each entry point in a machine of its own, and gathers what they saw."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from cudalint.core.limits import LIMITS, BoundError
from cudalint.core.triggers import Trigger
from cudalint.flow.gpu import coverage, events, memory, misdirection, unrecorded
from cudalint.flow.gpu.bridge import Bridge
from cudalint.flow.gpu.remedies.surroundings import Scene
from cudalint.flow.gpu.state.machine import Machine
from cudalint.flow.language.scopes import Frame
from cudalint.flow.outcome import Analysis
from cudalint.flow.starts import alone, drivers
from cudalint.flow.starts.entries import Entries
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.modules import Module, Project, Vocabulary
from cudalint.libraries import naming
from cudalint.syntax import operations as op
from cudalint.syntax.outline import Piece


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
        self._runs: list[tuple[Callable[[Machine], None], bool]] = []
        analysis.rehearse = self._rehearse

    def run_all(self, functions: list[Piece]) -> None:
        if self._entries.needs_module:
            with LIMITS.watched() as hits:
                self._run(drivers.run_module, has_unseen_callers=False)
            self._analysis.bounds_hit += [f"{each.name}, from the module" for each in hits]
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
            with LIMITS.watched() as hits:
                self._run(driver, is_called)
            self._analysis.bounds_hit += [f"{each.name}, from {piece.name}" for each in hits]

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

    def _has_waiting_caller(self, piece: Piece) -> bool:
        references = self._analysis.module.references
        callers = (user for user in references.users(piece) if user.owner is not piece.owner)
        return any(references.reaches(user, naming.WAITING_CODE) for user in callers)

    def _run(self, driver: Callable[[Machine], None], has_unseen_callers: bool) -> None:
        m = self._machine(has_unseen_callers)
        self._runs.append((driver, has_unseen_callers))
        try:
            driver(m)
            unrecorded.conclude(m)
            seen = len(m.observations)
            drivers.run_leftover_closures(m)
            unrecorded.conclude(m, since=seen)
        except BoundError:
            m.trail.has_gaps = True
            unrecorded.conclude(m)
        m.atoms.lift_limit()
        m.path, m.steps, m.frame = TRUE, 0, Frame(m.globals)
        misdirection.conclude(m)
        coverage.conclude(m)
        memory.conclude(m)
        self._entered |= set() if LIMITS.paths in LIMITS.hits else m.trail.finished_pieces
        self._analysis.own_calls |= m.trail.own_calls
        self._analysis.observations += m.observations

    def _rehearse(self, watched: dict[op.Node, list[Scene]]) -> None:
        acting = set()
        for driver, has_unseen_callers in self._runs:
            m = self._machine(has_unseen_callers)
            m.rehearsal.watched, m.is_wary = watched, True
            with LIMITS.watched(), suppress(BoundError):
                driver(m)
                drivers.run_leftover_closures(m)
            m.atoms.lift_limit()
            m.path, m.steps, m.frame = TRUE, 0, Frame(m.globals)
            self._analysis.own_calls |= m.trail.own_calls | events.mixed_reads(m)
            self._analysis.inert_calls |= m.rehearsal.is_inert.keys()
            acting |= {node for node, is_inert in m.rehearsal.is_inert.items() if not is_inert}
        self._analysis.inert_calls -= acting

    def _machine(self, has_unseen_callers: bool) -> Machine:
        m = Machine(
            self._analysis.module, self._entries.project, self._vocabulary, sites=self._sites
        )
        m.gpu = Bridge(m)
        m.has_unseen_callers = has_unseen_callers
        m.lifetimes.are_checked = self._entries.needs_lifetimes
        return m
