"""Takes one file from its bytes to its result, fixes included."""

from __future__ import annotations

import contextlib

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import FileResult
from cudalint.engine.cache import results
from cudalint.engine.cache.workspace import workspace_for
from cudalint.engine.running.lint import Linted, lint_document, not_analysed
from cudalint.engine.settings.options import FileOptions
from cudalint.libraries import packages
from cudalint.rules.common.catalogue import UNUSED_NOQA
from cudalint.source import files, kinds
from cudalint.source.document import MAX_CODE, TOO_LARGE, Document, searchable


def process_file(path: str, options: FileOptions) -> FileResult:
    """It writes nothing: see `write_fixes`."""
    try:
        data = _read(path)
    except NotAnalysedError as error:
        return failure(path, error, options)
    result, fixed = process_bytes(path, data, options)
    is_changed = options.mode == "fix" and fixed != data
    return result._replace(rewrite=(data, fixed)) if is_changed else result


def from_the_cache(tasks: list[tuple[str, FileOptions]]) -> dict[str, FileResult]:
    """The results of the plain files that need no analysis, and no fix."""
    loaded = {}
    for path, options in tasks:
        with contextlib.suppress(NotAnalysedError):
            if options.cache_folder and not kinds.kind_of(path):
                document = Document.decode(path, _read(path))
                workspace = workspace_for(options)
                digest = workspace.has_read(path, document.text)
                if kept := results.load(workspace, path, digest, options):
                    is_needed = kept.data[0] or UNUSED_NOQA in options.codes
                    loaded[path] = kept, options, document if is_needed else Document(path, "")
    done = {}
    for workspace in {workspace_for(options) for _, options, _ in loaded.values()}:
        results.prepare(workspace, (kept for kept, _, _ in loaded.values()))
    for path, (kept, options, document) in loaded.items():
        if kept.holds(workspace_for(options)):
            linted = lint_document(document, options, kept.checked())
            if options.mode == "lint" or not any(finding.fix for finding in linted.findings):
                done[path] = _result(document, linted)
    return done


def write_fixes(result: FileResult, options: FileOptions) -> FileResult:
    if result.rewrite is None:
        return result
    try:
        files.replace(result.path, *result.rewrite)
    except OSError as error:
        unfixed, _ = process_bytes(result.path, result.rewrite[0], options._replace(mode="lint"))
        return _with_refusal(unfixed, error.strerror or str(error), options)
    return result._replace(rewrite=None)


def process_bytes(path: str, data: bytes, options: FileOptions) -> tuple[FileResult, bytes]:
    """The result, and the bytes with the fixes that the options ask for."""
    is_page = kinds.kind_of(path)
    if is_page and not packages.may_be_gpu_code(searchable(data)):
        return FileResult(path), data
    if not is_page and len(data) > MAX_CODE:
        return failure(path, NotAnalysedError(TOO_LARGE), options), data
    try:
        document = kinds.decode(path, data)
    except NotAnalysedError as error:
        is_wanted = is_page or packages.may_have_a_fault(searchable(data))
        return failure(path, error, options) if is_wanted else FileResult(path), data
    linted = lint_document(document, options)
    findings, result = linted.findings, _result(document, linted)
    if options.mode == "lint" or not any(finding.fix for finding in findings):
        return result, data
    if document.encode() != data:
        return _with_refusal(result, f"{document.encoding} would change other bytes", options), data
    from cudalint.engine.running.fixing import fix_document

    fixed, left = fix_document(document, findings, options)
    result = _result(fixed, linted._replace(findings=left))._replace(
        fixed=len(findings) - len(left)
    )
    if options.mode == "diff":
        from cudalint.source.diff import unified_diff

        result = result._replace(diff=unified_diff(path, data, fixed.encode()))
    return result, fixed.encode()


def failure(path: str, error: NotAnalysedError, options: FileOptions) -> FileResult:
    return FileResult(path, tuple(not_analysed(path, error, options)))


def _read(path: str) -> bytes:
    return files.read(path, at_most=-1 if kinds.kind_of(path) else MAX_CODE + 1)


def _result(document: Document, linted: Linted) -> FileResult:
    findings, coverage = linted.findings, tuple(map(document.placed_entry, linted.coverage))
    result = FileResult(document.path, **linted._replace(coverage=coverage)._asdict())._replace(
        findings=()
    )
    if not findings:
        return result
    placed = tuple(map(document.placed, findings))
    return result._replace(findings=placed, text=document.text, line_numbers=document.line_numbers)


def _with_refusal(result: FileResult, cause: str, options: FileOptions) -> FileResult:
    refusal = NotAnalysedError(f"cannot write the fixes: {cause}; the file is unchanged")
    findings = [finding._replace(fix=None) for finding in result.findings]
    return result._replace(findings=(*not_analysed(result.path, refusal, options), *findings))
