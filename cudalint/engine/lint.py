"""Lints one document, if any rule's trigger fires on it."""

from __future__ import annotations

from typing import NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import Finding
from cudalint.engine.options import FileOptions
from cudalint.rules.common.catalogue import NOT_ANALYSED, all_rules
from cudalint.rules.common.declaration import Rule
from cudalint.source.document import Document


class Linted(NamedTuple):
    findings: list[Finding]
    bounds_hit: tuple[str, ...] = ()


def triggered(text: str, options: FileOptions) -> list[Rule]:
    rules = [rule for code, rule in all_rules().items() if code in options.codes]
    fired = {t for t in {t for rule in rules for t in rule.triggers} if t.fires_on(text)}
    return [rule for rule in rules if fired.intersection(rule.triggers)]


def lint_document(document: Document, options: FileOptions) -> Linted:
    """Never raises for what is in the document: that becomes CUD900."""
    rules = triggered(document.text, options)
    if not rules:
        return Linted([])
    from cudalint.engine import checking, deep_stack
    from cudalint.source import noqa

    try:
        linted = deep_stack.run(lambda: checking.check(document, rules, options))
    except NotAnalysedError as error:
        linted = Linted(not_analysed(document.path, error, options))
    except Exception as error:
        cause = f"cannot analyse the file: internal error ({type(error).__name__}: {error})"
        linted = Linted(not_analysed(document.path, NotAnalysedError(cause), options))
    findings = sorted(linted.findings, key=lambda finding: finding[:4])
    if options.obeys_noqa:
        findings = noqa.unsilenced(findings, document.text)
    return Linted(findings, linted.bounds_hit)


def not_analysed(path: str, error: NotAnalysedError, options: FileOptions) -> list[Finding]:
    rule, place = all_rules()[NOT_ANALYSED], (error.line, error.column)
    finding = Finding(path, *place, rule.code, *place, rule.name, rule.severity, error.cause)
    return [finding] if rule.code in options.codes else []
