"""Applies fixes in passes, and keeps only what parses, removes findings and brings no new one."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from cudalint.core.edits import Edit
from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import Finding
from cudalint.engine import deep_stack
from cudalint.engine.lint import lint_document
from cudalint.engine.options import FileOptions
from cudalint.rules.common.catalogue import NOT_ANALYSED
from cudalint.source.document import Document
from cudalint.syntax.program import Program

_MAX_PASSES = 10
_MAX_SINGLE_TRIES = 50


class Fixed(NamedTuple):
    document: Document
    findings: list[Finding]


def fix_document(document: Document, findings: list[Finding], options: FileOptions) -> Fixed:
    options = options._replace(codes=options.codes | {NOT_ANALYSED})
    state = Fixed(document, findings)
    better = _attempt(state, _fixable(findings, options), options, _MAX_PASSES)
    if better:
        return better
    # Some fix is at fault, so each is tried alone.
    failed = 0
    for _ in range(_MAX_SINGLE_TRIES):
        candidates = _fixable(state.findings, options)[failed:]
        if not candidates:
            break
        better = _attempt(state, candidates[:1], options, 1)
        state, failed = (better, failed) if better else (state, failed + 1)
    refused = _fixable(state.findings, options)[:failed]
    return Fixed(
        state.document, [f._replace(fix=None) if f in refused else f for f in state.findings]
    )


def _fixable(findings: list[Finding], options: FileOptions) -> list[Finding]:
    return [f for f in findings if f.fix and (options.unsafe_fixes or f.fix.safety == "safe")]


def _attempt(
    before: Fixed, chosen: list[Finding], options: FileOptions, passes: int
) -> Fixed | None:
    """Later passes take the fixes that overlapped, and any that the first ones called for."""
    state = before
    for _ in range(passes):
        if not chosen:
            break
        document = state.document.edited(_compatible_edits(chosen))
        if not _is_python(document):
            return None
        findings = lint_document(document, options).findings
        if not _by_code(state.findings) - _by_code(findings):
            return None
        state = Fixed(document, findings)
        chosen = _fixable(state.findings, options) if passes > 1 else []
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
        deep_stack.run(lambda: Program(document.text).check_syntax())
        document.encode()
    except (NotAnalysedError, UnicodeError):
        return False
    return True
