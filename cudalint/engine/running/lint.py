"""Lints one document, if any rule's trigger fires on it."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import Finding
from cudalint.engine.screening import Screened, screen
from cudalint.engine.settings.options import FileOptions
from cudalint.rules.common.catalogue import NOT_ANALYSED, all_rules
from cudalint.source.document import MAX_CODE, TOO_LARGE, Document


class Linted(NamedTuple):
    findings: list[Finding]
    bounds_hit: tuple[str, ...] = ()
    known: int = 0


def lint_document(
    document: Document, options: FileOptions, screened: Screened | None = None
) -> Linted:
    """Never raises for what is in the document: that becomes CUD900."""
    if len(document.text) > MAX_CODE:
        return Linted(not_analysed(document.path, NotAnalysedError(TOO_LARGE), options))
    if screened is None or screened.search.text != document.text:
        screened = screen(document.path, document.text, options)
    if not screened.rules:
        return Linted([])
    from cudalint.engine.running import checking, deep_stack
    from cudalint.source import noqa

    try:
        linted = deep_stack.run(partial(checking.check, document, screened, options))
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
    from cudalint.engine.settings import baseline

    new = baseline.without_known(findings, document.text, options.known)
    return Linted(new, linted.bounds_hit, len(findings) - len(new))


def not_analysed(path: str, error: NotAnalysedError, options: FileOptions) -> list[Finding]:
    rule, place = all_rules()[NOT_ANALYSED], (error.line, error.column)
    finding = Finding(path, *place, rule.code, *place, rule.name, rule.severity, error.cause)
    return [finding] if rule.code in options.codes else []
