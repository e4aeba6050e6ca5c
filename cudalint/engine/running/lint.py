"""Lints one document, or takes its findings from the cache."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from cudalint.core.coverage import Covered
from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import Finding
from cudalint.engine.cache import results
from cudalint.engine.cache.results import Checked, End
from cudalint.engine.cache.workspace import Workspace, text_digest, workspace_for
from cudalint.engine.settings.options import FileOptions
from cudalint.libraries import packages
from cudalint.rules.common.catalogue import NOT_ANALYSED, UNUSED_NOQA, all_rules
from cudalint.source.document import MAX_CODE, TOO_LARGE, Document


class Linted(NamedTuple):
    findings: list[Finding]
    bounds_hit: tuple[str, ...] = ()
    known: int = 0
    cut_short: int = 0
    surprises: tuple[str, ...] = ()
    moved_from: str = ""
    coverage: tuple[Covered, ...] = ()


def lint_document(
    document: Document, options: FileOptions, checked: Checked | None = None
) -> Linted:
    """Never raises for what is in the document: that becomes CUD900."""
    if len(document.text) > MAX_CODE:
        return Linted(not_analysed(document.path, NotAnalysedError(TOO_LARGE), options))
    if checked is None:
        workspace = workspace_for(options)
        with workspace.store.session():
            kept = results.load(workspace, document.path, text_digest(document.text), options)
            is_good = kept and kept.holds(workspace)
            checked = kept.checked() if kept and is_good else _check(workspace, document, options)
    found = [each for each in checked.findings if not document.is_skipped(each[0].line)]
    found, surprises = _not_silenced(document, found, checked, options)
    found.sort(key=lambda each: each[0][:4])
    new, moved_from = [finding for finding, _ in found], ""
    if found and options.baseline:
        from cudalint.engine.settings import baseline

        new, moved_from = baseline.without_known(found, document.text, options)
    counts = len(found) - len(new), checked.cut_short
    coverage = tuple(each for each in checked.coverage if not document.is_skipped(each.line))
    return Linted(new, tuple(checked.bounds_hit), *counts, surprises, moved_from, coverage)


def _not_silenced(
    document: Document,
    found: list[tuple[Finding, Sequence[End]]],
    checked: Checked,
    options: FileOptions,
) -> tuple[list[tuple[Finding, Sequence[End]]], tuple[str, ...]]:
    if not (found or UNUSED_NOQA in options.codes) or "noqa" not in document.text.lower():
        return found, ()
    from cudalint.engine.running import unused
    from cudalint.source import noqa

    comments = noqa.comments_in(document.text)
    if UNUSED_NOQA in options.codes and not any(e[0].code == NOT_ANALYSED for e in found):
        idle = unused.findings(
            document, unused.uses(document, checked), unused.judged(checked, options)
        )
        found = found + [(each, ()) for each in idle if not document.is_skipped(each.line)]
    kept, surprises = [], []
    for finding, ends in found:
        silence = comments.in_the_file(finding.code, finding.rule)
        if options.obeys_noqa:
            silence = comments.silence(finding.code, finding.line, finding.rule)
        kept += [] if silence else [(finding, ends)]
        surprises += [silence.surprise] if silence and silence.surprise else []
    return kept, tuple(surprises)


def not_analysed(path: str, error: NotAnalysedError, options: FileOptions) -> list[Finding]:
    rule, place = all_rules()[NOT_ANALYSED], (error.line, error.column)
    finding = Finding(path, *place, rule.code, *place, rule.name, rule.severity, error.cause)
    return [finding] if rule.code in options.codes else []


def _check(workspace: Workspace, document: Document, options: FileOptions) -> Checked:
    from cudalint.engine.running import deep_stack, planning

    try:
        checked, questions = deep_stack.run(partial(planning.check, workspace, document, options))
    except NotAnalysedError as error:
        failures = not_analysed(document.path, error, options)
        is_wanted = packages.may_have_a_fault(document.text)
    except Exception as error:
        cause = f"cannot analyse the file: internal error ({type(error).__name__}: {error})"
        failures, is_wanted = not_analysed(document.path, NotAnalysedError(cause), options), True
    else:
        results.save(workspace, document, options, checked, questions)
        return checked
    return Checked([(each, ()) for each in failures if is_wanted])
