"""Takes one file from its bytes to its result, fixes included."""

from __future__ import annotations

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import FileResult, Finding
from cudalint.engine.running.lint import lint_document, not_analysed
from cudalint.engine.screening import Screened, screen
from cudalint.engine.settings.options import FileOptions
from cudalint.libraries import packages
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


def pass_untriggered(path: str, options: FileOptions) -> FileResult | None:
    """The empty result of a file that triggers no rule. `None` for any other."""
    try:
        is_triggered, _ = _screen(path, _read(path), options)
    except NotAnalysedError:
        return None
    return None if is_triggered else FileResult(path)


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
    try:
        is_triggered, screened = _screen(path, data, options)
        if not is_triggered:
            return FileResult(path), data
        document = kinds.decode(path, data)
    except NotAnalysedError as error:
        return failure(path, error, options), data
    findings, bounds_hit, known = lint_document(document, options, screened)
    result = _result(document, findings)._replace(bounds_hit=bounds_hit, known=known)
    if options.mode == "lint" or not any(finding.fix for finding in findings):
        return result, data
    if document.encode() != data:
        return _with_refusal(result, f"{document.encoding} would change other bytes", options), data
    from cudalint.engine.running.fixing import fix_document

    fixed, left = fix_document(document, findings, options)
    result = _result(fixed, left)._replace(
        bounds_hit=bounds_hit, known=known, fixed=len(findings) - len(left)
    )
    if options.mode == "diff":
        from cudalint.source.diff import unified_diff

        result = result._replace(diff=unified_diff(path, data, fixed.encode()))
    return result, fixed.encode()


def failure(path: str, error: NotAnalysedError, options: FileOptions) -> FileResult:
    return FileResult(path, tuple(not_analysed(path, error, options)))


def _read(path: str) -> bytes:
    return files.read(path, at_most=-1 if kinds.kind_of(path) else MAX_CODE + 1)


def _screen(path: str, data: bytes, options: FileOptions) -> tuple[bool, Screened | None]:
    """Whether the file needs a closer look. A page's code is screened once it is taken out."""
    if kinds.kind_of(path):
        return packages.may_be_gpu_code(searchable(data)), None
    if len(data) > MAX_CODE:
        raise NotAnalysedError(TOO_LARGE)
    screened = screen(path, searchable(data), options)
    return bool(screened.rules), screened


def _result(document: Document, findings: list[Finding]) -> FileResult:
    if not findings:
        return FileResult(document.path)
    placed = tuple(map(document.placed, findings))
    return FileResult(document.path, placed, document.text, line_numbers=document.line_numbers)


def _with_refusal(result: FileResult, cause: str, options: FileOptions) -> FileResult:
    refusal = NotAnalysedError(f"cannot write the fixes: {cause}; the file is unchanged")
    findings = [finding._replace(fix=None) for finding in result.findings]
    return result._replace(findings=(*not_analysed(result.path, refusal, options), *findings))
