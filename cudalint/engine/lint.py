"""Lints one document, if any rule's trigger fires on it."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import Finding
from cudalint.core.triggers import Clue, Search, Trigger
from cudalint.engine import neighbours
from cudalint.engine.options import FileOptions
from cudalint.rules.common.catalogue import NOT_ANALYSED, all_rules
from cudalint.rules.common.declaration import Rule
from cudalint.source.document import MAX_CODE, TOO_LARGE, Document


class Linted(NamedTuple):
    findings: list[Finding]
    bounds_hit: tuple[str, ...] = ()
    known: int = 0


def triggered(path: str, text: str, options: FileOptions) -> list[Rule]:
    """The rules whose clues are in the file, or in it and the helpers that it imports."""
    rules, triggers = _selection(options.codes)
    found = neighbours.find(path, text, options) if any(t.needs_callers for t in triggers) else []
    helpers = {each.target.path for each in found}
    is_own = Search(text).holds

    @cache
    def borrowed(clues: frozenset[Clue]) -> set[Clue]:
        return {clue for helper in helpers for clue in neighbours.clues_in(helper, clues)}

    def is_near(clue: Clue) -> bool:
        return is_own(clue) or (bool(helpers) and clue in borrowed(batch_of(clue)))

    fired = {each for each in triggers if each.fires_on(is_near if each.needs_callers else is_own)}
    return [rule for rule in rules if fired.intersection(rule.triggers)]


@cache
def batch_of(clue: Clue) -> frozenset[Clue]:
    """A helper's file is searched for all sites at once, and only if need be for all evidence."""
    triggers = [
        each for rule in all_rules().values() for each in rule.triggers if each.needs_callers
    ]
    sites = frozenset(site for each in triggers for site in each.sites)
    evidence = frozenset(c for each in triggers for group in each.evidence for c in group)
    return sites if clue in sites else evidence if clue in evidence else frozenset([clue])


@cache
def _selection(codes: frozenset[str]) -> tuple[list[Rule], set[Trigger]]:
    rules = [rule for code, rule in all_rules().items() if code in codes]
    return rules, {trigger for rule in rules for trigger in rule.triggers}


def lint_document(document: Document, options: FileOptions) -> Linted:
    """Never raises for what is in the document: that becomes CUD900."""
    if len(document.text) > MAX_CODE:
        return Linted(not_analysed(document.path, NotAnalysedError(TOO_LARGE), options))
    rules = triggered(document.path, document.text, options)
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
    findings = [finding for finding in findings if not document.is_skipped(finding.line)]
    if not options.known:
        return Linted(findings, linted.bounds_hit)
    from cudalint.engine import baseline

    new = baseline.without_known(findings, document.text, options.known)
    return Linted(new, linted.bounds_hit, len(findings) - len(new))


def not_analysed(path: str, error: NotAnalysedError, options: FileOptions) -> list[Finding]:
    rule, place = all_rules()[NOT_ANALYSED], (error.line, error.column)
    finding = Finding(path, *place, rule.code, *place, rule.name, rule.severity, error.cause)
    return [finding] if rule.code in options.codes else []
