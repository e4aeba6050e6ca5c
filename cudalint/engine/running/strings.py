"""The engine behind the public functions."""

from __future__ import annotations

from cudalint.core.finding import Finding
from cudalint.engine.running.fixing import fix_document
from cudalint.engine.running.lint import lint_document
from cudalint.engine.settings.options import FileOptions
from cudalint.engine.settings.selection import selected_codes
from cudalint.source.document import Document

_PATH = "<string>"


def lint(text: str, *, strict: bool) -> list[Finding]:
    return lint_document(Document(_PATH, text), _options(strict)).findings


def fix(text: str, *, strict: bool, unsafe_fixes: bool) -> str:
    document = Document(_PATH, text)
    options = _options(strict)._replace(unsafe_fixes=unsafe_fixes)
    return fix_document(document, lint_document(document, options).findings, options).document.saved


def _options(strict: bool) -> FileOptions:
    return FileOptions(selected_codes([], strict), strict=strict, follows_imports=False)
