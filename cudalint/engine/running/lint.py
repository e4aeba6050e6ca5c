"""Lints one document, or takes its findings from the cache."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import Finding
from cudalint.engine.cache import results
from cudalint.engine.cache.results import Checked
from cudalint.engine.cache.workspace import Workspace, text_digest, workspace_for
from cudalint.engine.settings.options import FileOptions
from cudalint.libraries import packages
from cudalint.rules.common.catalogue import NOT_ANALYSED, all_rules
from cudalint.source.document import MAX_CODE, TOO_LARGE, Document


class Linted(NamedTuple):
    findings: list[Finding]
    bounds_hit: tuple[str, ...] = ()
    known: int = 0
    cut_short: int = 0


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
    if found and options.obeys_noqa:
        from cudalint.source import noqa

        found = [e for e in found if not noqa.is_silenced(e[0].code, e[0].line, document.text)]
    found.sort(key=lambda each: each[0][:4])
    new = [finding for finding, _ in found]
    if found and options.baseline:
        from cudalint.engine.settings import baseline

        new = baseline.without_known(found, document.text, options)
    return Linted(new, tuple(checked.bounds_hit), len(found) - len(new), checked.cut_short)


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
