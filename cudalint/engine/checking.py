"""Analyses a triggered document and asks the rules. Importing this is what costs time."""

from __future__ import annotations

from cudalint.core.finding import Finding, Note
from cudalint.engine.lint import Linted
from cudalint.engine.options import FileOptions
from cudalint.fixes.fixer import Fixer
from cudalint.flow.analysis import analyse
from cudalint.flow.modules import Module, Vocabulary
from cudalint.rules.common.catalogue import all_rules
from cudalint.rules.common.declaration import Report, Rule
from cudalint.source.document import Document
from cudalint.syntax.program import Program, SliceError

_ALWAYS_PARSED = 12_000
"""Up to this many characters, a triggered file is checked for syntax errors as a whole."""


def check(document: Document, rules: list[Rule], options: FileOptions) -> Linted:
    try:
        return _check(document, Program(document.text, sliced=options.sliced), rules, options)
    except SliceError:
        return _check(document, Program(document.text, sliced=False), rules, options)


def _check(document: Document, program: Program, rules: list[Rule], options: FileOptions) -> Linted:
    # The default rules' entry points are always run, so that selecting fewer changes no verdict.
    active = [rule for rule in all_rules().values() if not rule.is_strict or rule in rules]
    triggers = dict.fromkeys(trigger for rule in active for trigger in rule.triggers)
    vocabulary = Vocabulary(options.sync_functions, options.device_setters, options.device_contexts)
    analysis = analyse(Module(document.path, program), triggers, vocabulary)
    fixer = Fixer(program)
    findings = [
        _finding(document, rule, report)
        for rule in rules
        for report in (rule.check(analysis, fixer) if rule.check else ())
    ]
    if findings or len(document.text) <= _ALWAYS_PARSED:
        program.check_syntax()
    return Linted(findings, tuple(dict.fromkeys(analysis.bounds_hit)))


def _finding(document: Document, rule: Rule, report: Report) -> Finding:
    start, end = map(document.lines.position, report.site.node.span)
    notes = dict.fromkeys(Note(site.module.path, site.line, text) for site, text in report.notes)
    return Finding(
        document.path,
        *start,
        rule.code,
        *end,
        rule.name,
        rule.severity,
        report.message,
        tuple(notes),
        report.fix,
    )
