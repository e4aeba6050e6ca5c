"""Applies fixes in passes, and keeps only what parses, removes findings and brings no new one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from cudalint.core.edits import Edit
from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import Finding
from cudalint.engine.running import deep_stack
from cudalint.engine.running.lint import lint_document
from cudalint.engine.settings.options import FileOptions
from cudalint.rules.common.catalogue import NOT_ANALYSED
from cudalint.source.document import Document
from cudalint.syntax.parsing import tree_of

_MAX_PASSES = 10
_MAX_SINGLE_TRIES = 50


class Fixed(NamedTuple):
    document: Document
    findings: list[Finding]


Chooser = Callable[[Document, list[Finding]], list[Finding]]


def fix_document(
    document: Document,
    findings: list[Finding],
    options: FileOptions,
    choose: Chooser = lambda _, findings: findings,
) -> Fixed:
    """`choose` says which of the findings of each pass may be fixed."""
    options = options._replace(codes=options.codes | {NOT_ANALYSED})

    def fixable(state: Fixed) -> list[Finding]:
        allowed = ("safe", "unsafe") if options.unsafe_fixes else ("safe",)
        return [each for each in choose(*state) if each.fix and each.fix.safety in allowed]

    state = Fixed(document, findings)
    if better := _attempt(state, fixable(state), options, fixable):
        return better
    # Some fix is at fault, so each is tried alone.
    failed = 0
    for _ in range(_MAX_SINGLE_TRIES):
        candidates = fixable(state)[failed:]
        if not candidates:
            break
        better = _attempt(state, candidates[:1], options, lambda _: [])
        state, failed = (better, failed) if better else (state, failed + 1)
    refused = fixable(state)[:failed]
    left = [each._replace(fix=None) if each in refused else each for each in state.findings]
    return Fixed(state.document, left)


def _attempt(
    before: Fixed,
    chosen: list[Finding],
    options: FileOptions,
    next_chosen: Callable[[Fixed], list[Finding]],
) -> Fixed | None:
    """Later passes take the fixes that overlapped, and any that the first ones called for."""
    state = before
    for _ in range(_MAX_PASSES):
        if not chosen:
            break
        document = state.document.edited(_compatible_edits(chosen))
        if not _is_python(document):
            return None
        findings = lint_document(document, options).findings
        if not _by_code(state.findings) - _by_code(findings):
            return None
        state = Fixed(document, findings)
        chosen = next_chosen(state)
    is_new = _by_code(state.findings) - _by_code(before.findings)
    return None if is_new or chosen else state


def _by_code(findings: list[Finding]) -> Counter[str]:
    return Counter(finding.code for finding in findings)


def _compatible_edits(findings: list[Finding]) -> list[Edit]:
    taken: list[Edit] = []
    extents: list[Edit] = []
    for finding in findings:
        assert finding.fix is not None
        edits = [edit for edit in finding.fix.edits if edit not in taken]
        # A fix that re-indents a stretch owns all of it, as does one that adds a line above it.
        extent = [Edit(min(e.start for e in edits), max(e.end for e in edits), "")] if edits else []
        if not any(mine.touches(other) for mine in extent for other in extents):
            taken += edits
            extents += extent
    return taken


def _is_python(document: Document) -> bool:
    try:
        deep_stack.run(lambda: tree_of(document.text))
        document.encode()
    except (NotAnalysedError, UnicodeError):
        return False
    return True
