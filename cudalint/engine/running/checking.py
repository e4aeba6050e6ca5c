"""Analyses a triggered document and asks the rules. Importing this is what costs time."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from cudalint.core.finding import Finding, Note
from cudalint.engine.project import ProjectFiles, sketched
from cudalint.engine.running.lint import Linted
from cudalint.engine.screening import Screened
from cudalint.engine.settings.options import FileOptions
from cudalint.fixes.fixer import Fixer
from cudalint.flow.analysis import analyse
from cudalint.flow.state.modules import Module, Vocabulary, references_in
from cudalint.rules.common.catalogue import all_rules
from cudalint.rules.common.declaration import Report, Rule
from cudalint.source.document import Document
from cudalint.syntax.program import Program, SliceError
from cudalint.syntax.references import References
from cudalint.syntax.sketch.program import SketchError

_LONGEST_SOURCE = 4000
_ALWAYS_PARSED = 12_000
"""Up to this many characters, a triggered file is checked for syntax errors as a whole."""


def check(document: Document, screened: Screened, options: FileOptions) -> Linted:
    """A sketch can only clear a file. What is reported always comes from LibCST's trees."""
    if options.sliced:
        with suppress(SketchError):
            return _check(document, sketched(document.path, document.text), screened, options)
        with suppress(SliceError):
            return _check(document, references_in(Program(document.text)), screened, options)
    whole = Program(document.text, sliced=False)
    return _check(document, references_in(whole), screened, options)


def _check(
    document: Document, references: References, screened: Screened, options: FileOptions
) -> Linted:
    rules, program = screened.rules, references.program
    # The default rules' entry points are always run, so that selecting fewer changes no verdict.
    active = [rule for rule in all_rules().values() if not rule.is_strict or rule in rules]
    declared = dict.fromkeys(trigger for rule in active for trigger in rule.triggers)
    triggers = list(filter(screened.fires, declared))
    vocabulary = Vocabulary(options.sync_functions, options.device_setters, options.device_contexts)
    home = Module(document.path, references, screened.search)
    project = ProjectFiles(home, screened.neighbours, options)
    analysis = project.attempt(partial(analyse, home, triggers, vocabulary))
    analysis.is_strict = options.strict
    fixer = Fixer(program, analysis.own_calls)
    findings = [
        _finding(document, rule, report)
        for rule in rules
        for report in (rule.check(analysis, fixer) if rule.check else ())
        if _is_ours(report)
    ]
    if findings or len(document.text) <= _ALWAYS_PARSED:
        program.check_syntax()
    distinct = {finding[:4]: finding for finding in reversed(findings)}
    return Linted(list(distinct.values()), tuple(dict.fromkeys(analysis.bounds_hit)))


def _is_ours(report: Report) -> bool:
    """A fault that lies wholly inside one call into another file is that file's own."""
    home = report.site.at_home
    if home is report.site:
        return not home.module.is_imported
    way_in = {site.node for site in report.site.callers()}
    causes = (site for site, _ in report.notes if site.node not in way_in)
    return any(not site.module.is_imported or site.at_home.node is not home.node for site in causes)


def _finding(document: Document, rule: Rule, report: Report) -> Finding:
    site, noted = report.site.at_home, list(report.notes)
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
        rule.severity,
        report.message,
        tuple(Note(*place, source) for place, source in notes.items()),
        report.fix,
    )
