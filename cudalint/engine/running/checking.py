"""Analyses a document that has seeds, and asks the rules. Importing this is what costs time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import TYPE_CHECKING

from cudalint.core.coverage import Covered
from cudalint.core.finding import Finding, Note
from cudalint.core.limits import LIMITS, Limit
from cudalint.engine.cache.results import Checked, End
from cudalint.engine.running import covering
from cudalint.engine.settings.options import FileOptions
from cudalint.fixes.fixer import Fixer
from cudalint.flow.analysis import analyse
from cudalint.flow.outcome import Analysis
from cudalint.flow.state.modules import Module, Sight, Vocabulary
from cudalint.flow.state.sites import Site
from cudalint.index.units import FileIndex, Unit
from cudalint.project.seeds import Project, Seed
from cudalint.rules.common.declaration import Report, Rule
from cudalint.source import noqa
from cudalint.source.document import Document
from cudalint.syntax.program import UnparsedError

if TYPE_CHECKING:
    from cudalint.engine.running.planning import Plan

_LONGEST_SOURCE = 4000


class Checker:
    def __init__(self, project: Project, options: FileOptions) -> None:
        self._project = project
        self._options = options
        self._hits: dict[tuple[Limit, Unit | None], None] = {}
        self._others: dict[tuple[FileIndex, str], list[tuple[Rule, Report]]] = {}

    def check(
        self, document: Document, index: FileIndex, planned: list[tuple[Plan, list[Seed]]]
    ) -> Checked:
        home = Module(document.path, index, document.text, is_imported=False)
        found: dict[tuple[object, ...], tuple[Finding, list[End]]] = {}
        for plan, seeds in planned:
            for rule, report in self._reports(home, plan, seeds, self._hits):
                ends = list(_other_ends(report.site))
                if not any(self._is_settled_at(end, report, rule, plan) for end in ends):
                    finding = _finding(document, rule, report)
                    found.setdefault(finding[:4], (finding, [_as_text(end) for end in ends]))
        bounds = [
            limit.name + (f", from {unit.title}" if unit else "") for limit, unit in self._hits
        ]
        cut_short = {unit for limit, unit in self._hits if limit.cuts_short}
        return Checked(list(found.values()), bounds, len(cut_short))

    def cover(self, document: Document, index: FileIndex, plans: list[Plan]) -> list[Covered]:
        """Its runs are its own, so that it changes no finding. The default rules' plan is first."""
        home = Module(document.path, index, document.text, is_imported=False)
        reports = [
            each
            for plan in plans
            for each in self._reports(home, plan, self._project.seeds(index, plan.concerns), {})
        ]
        seeds = covering.seeds(self._project, index, plans[0].concerns)
        analysis, _ = self._analysed(home, plans[0], seeds, explains=True)
        return covering.entries(index, analysis, reports)

    def uses_by_other_files(
        self, index: FileIndex, units: list[Unit], plans: list[Plan]
    ) -> Iterator[tuple[int, str]]:
        """The comments that silence a finding of the units' callers, or of what they call."""
        project = self._project
        linked = [route.caller for unit in units for route in project.above(unit)]
        for _ in range(LIMITS.caller_depth.value):
            units = list(dict.fromkeys(each for unit in units for each in project.uses.used(unit)))
            linked += units
        for other, plan in product(dict.fromkeys(each.file for each in linked), plans):
            for rule, report in self._reports_of(other, plan) if other is not index else ():
                for end in (e for e in _other_ends(report.site) if e.module.index is index):
                    comments = noqa.comments_in(end.module.program.text)
                    if silence := comments.silence(rule.code, end.line, rule.name):
                        yield silence.line, rule.code

    def _reports_of(self, other: FileIndex, plan: Plan) -> list[tuple[Rule, Report]]:
        key, project = (other, plan.rules[0].code), self._project
        if key not in self._others:
            self._others[key] = []
            seeds = project.may_have_seeds(other.path, plan.concerns) and project.seeds(
                other, plan.concerns
            )
            if seeds and (text := project.tracer.files.text(other.path)):
                with suppress(UnparsedError):
                    home = Module(other.path, other, text, is_imported=False)
                    self._others[key] = self._reports(home, plan, seeds, {})
        return self._others[key]

    def _reports(
        self,
        home: Module,
        plan: Plan,
        seeds: list[Seed],
        hits: dict[tuple[Limit, Unit | None], None],
    ) -> list[tuple[Rule, Report]]:
        analysis, reports = self._analysed(home, plan, seeds)
        hits.update(dict.fromkeys(analysis.hits))
        return reports

    def _analysed(
        self, home: Module, plan: Plan, seeds: list[Seed], *, explains: bool = False
    ) -> tuple[Analysis, list[tuple[Rule, Report]]]:
        options = self._options
        names = Vocabulary(options.sync_functions, options.device_setters, options.device_contexts)
        sight = Sight(self._project, home, names, assumes_gpu=options.assumes_gpu)
        sight.explains = explains
        lifetimes = any(rule.needs_lifetimes for rule in plan.rules)
        while True:
            try:
                analysis = analyse(
                    sight,
                    seeds,
                    plan.concerns,
                    is_strict=plan.rules[0].is_strict,
                    checks_lifetimes=lifetimes,
                )
                analysis.is_strict = options.strict
                fixer = Fixer(home.program, analysis.own_calls)
                reports = [
                    (r, each) for r in plan.rules if r.check for each in r.check(analysis, fixer)
                ]
            except UnparsedError as error:
                if error.program is home.program:
                    raise
                sight.lose(error.program)
            else:
                return analysis, reports

    def _is_settled_at(self, end: Site, report: Report, rule: Rule, plan: Plan) -> bool:
        """Whether the other file silences the fault, or is nearer to it and reports it itself."""
        there = end.module
        if noqa.is_silenced(rule.code, end.line, there.program.text, rule.name):
            return True
        if end in report.site.at_home.callers():
            return False
        return any(
            (other.code, each.site.at_home.node.span.start) == (rule.code, end.node.span.start)
            for other, each in self._reports_of(there.index, plan)
        )


def _other_ends(site: Site) -> Iterator[Site]:
    """The innermost place in each other file on the way to it."""
    seen = set()
    for each in (site, *site.callers()):
        if each.module.is_imported and each.module not in seen:
            seen.add(each.module)
            yield each


def _as_text(end: Site) -> End:
    return end.module.index.path, end.module.program.text.split("\n")[end.line - 1]


def _finding(document: Document, rule: Rule, report: Report) -> Finding:
    site, noted = report.site.at_home, list(report.notes)
    named = {each.node for each, _ in noted}
    noted += [(e, "called from here") for e in _other_ends(site) if e.node not in named]
    if site is not report.site:
        noted = [each for each in noted if each[0].node is not site.node]
        noted.append((report.site, "the fault is completed here"))
    start, end = map(document.lines.position, site.node.span)
    notes = {
        (each.module.path, each.line, text): each.node.text[:_LONGEST_SOURCE]
        for each, text in noted
    }
    return Finding(
        document.path,
        *start,
        rule.code,
        *end,
        rule.name,
        "warning" if report.assumption else rule.severity,
        report.message + f" (if {report.assumption})" * bool(report.assumption),
        tuple(Note(*place, source) for place, source in notes.items()),
        report.fix,
    )
