"""Lints one document, if any rule's trigger fires on it."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import Finding
from cudalint.core.triggers import Clue, Trigger
from cudalint.engine import neighbours
from cudalint.engine.options import FileOptions
from cudalint.rules.common.catalogue import NOT_ANALYSED, all_rules
from cudalint.rules.common.declaration import Rule
from cudalint.source.document import Document


class Linted(NamedTuple):
    findings: list[Finding]
    bounds_hit: tuple[str, ...] = ()


def triggered(path: str, text: str, options: FileOptions) -> list[Rule]:
    """The rules whose clues are in the file, or in it and the helpers that it imports."""
    rules, triggers, shared_clues = _selection(options.codes)
    borrowed = frozenset[Clue]().union(*neighbours.find(path, text, options, shared_clues).values())
    is_own = cache(lambda clue: clue.occurs_in(text))

    def is_near(clue: Clue) -> bool:
        return clue in borrowed or is_own(clue)

    fired = {each for each in triggers if each.fires_on(is_near if each.needs_callers else is_own)}
    return [rule for rule in rules if fired.intersection(rule.triggers)]


def borrowable_clues(options: FileOptions) -> frozenset[Clue]:
    return _selection(options.codes)[2]


@cache
def _selection(codes: frozenset[str]) -> tuple[list[Rule], set[Trigger], frozenset[Clue]]:
    rules = [rule for code, rule in all_rules().items() if code in codes]
    active = [rule for rule in all_rules().values() if not rule.is_strict or rule in rules]
    shared = (t for rule in active for t in rule.triggers if t.needs_callers)
    clues = frozenset(c for t in shared for group in (t.sites, *t.evidence) for c in group)
    return rules, {trigger for rule in rules for trigger in rule.triggers}, clues


def lint_document(document: Document, options: FileOptions) -> Linted:
    """Never raises for what is in the document: that becomes CUD900."""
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
    return Linted(findings, linted.bounds_hit)


def not_analysed(path: str, error: NotAnalysedError, options: FileOptions) -> list[Finding]:
    rule, place = all_rules()[NOT_ANALYSED], (error.line, error.column)
    finding = Finding(path, *place, rule.code, *place, rule.name, rule.severity, error.cause)
    return [finding] if rule.code in options.codes else []
