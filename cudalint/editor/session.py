"""What an editor has open, and what is found in it. It knows nothing of the protocol.

All of it runs in one thread, which is not the one that listens to the editor.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import Finding
from cudalint.engine.cache import workspace
from cudalint.engine.running import deep_stack, planning
from cudalint.engine.running.fixing import fix_document
from cudalint.engine.running.lint import lint_document
from cudalint.engine.settings import baseline
from cudalint.engine.settings.options import FileOptions
from cudalint.engine.settings.tree import SettingsTree
from cudalint.libraries import packages
from cudalint.rules.common.catalogue import NOT_ANALYSED
from cudalint.source import kinds, noqa, notebook
from cudalint.source.document import Document
from cudalint.source.embedded import Embedded


class Part(NamedTuple):
    """A text that the editor holds: a file, or a cell of a notebook."""

    uri: str
    text: str
    version: int | None
    is_code: bool = True


class Buffer(NamedTuple):
    path: str
    """Empty if it has never been saved."""
    parts: tuple[Part, ...]
    is_notebook: bool = False

    def document(self) -> Document:
        path, text = self.path or "untitled", self.parts[0].text if self.parts else ""
        if self.is_notebook:
            kind = {True: "code", False: "raw"}
            cells = [{"cell_type": kind[each.is_code], "source": each.text} for each in self.parts]
            return Embedded(path, json.dumps({"cells": cells}), "utf-8", "notebook")
        page = kinds.kind_of(path)
        return Embedded(path, text, "utf-8", page) if page else Document(path, text)

    def texts_of(self, document: Document) -> list[str]:
        """Each part's, in an edited document."""
        edited = (
            dict(notebook.code_cells(document.saved)) if self.is_notebook else {1: document.saved}
        )
        return [edited.get(number, each.text) for number, each in enumerate(self.parts, 1)]


class Result(NamedTuple):
    buffer: Buffer
    document: Document
    findings: list[Finding]
    is_half_typed: bool = False
    """Then the findings are those of the last whole text, where their lines are unchanged."""


class Action(NamedTuple):
    title: str
    texts: list[str]
    finding: Finding | None = None
    is_preferred: bool = False


class Session:
    def __init__(self, settings: Callable[[], SettingsTree]) -> None:
        self._read_settings = settings
        self._whole: dict[str, str] = {}
        """The last text of each open module that was Python. Other files see that one."""
        self._last: dict[str, Result] = {}

    def forget_the_disk(self) -> None:
        vars(self).pop("_tree", None)
        baseline.forget()
        workspace.forget()

    def saved_elsewhere(self, path: str) -> None:
        self._workspace().change(path, self._whole.get(path))

    def close(self, key: str, path: str) -> None:
        self._last.pop(key, None)
        if self._whole.pop(path, None) is not None:
            self._workspace().change(path)

    def lint(self, key: str, buffer: Buffer) -> Result:
        """Raises `UsageError` for broken settings."""
        options = self._options(buffer)
        try:
            document = buffer.document()
        except NotAnalysedError:
            return Result(buffer, Document(buffer.path, ""), [], is_half_typed=True)
        if not self._notice(buffer):
            last = self._last.get(key)
            return Result(buffer, document, list(_carried(last, document)) if last else [], True)
        is_wanted = type(document) is Document or packages.may_be_gpu_code(document.saved)
        is_wanted = is_wanted and not (buffer.path and self._tree.excludes(buffer.path))
        found = lint_document(document, options).findings if is_wanted else []
        self._last[key] = Result(buffer, document, found)
        return self._last[key]

    def tidy_up(self, path: str) -> None:
        if path in self._whole:
            planning.tidy_up(self._workspace(), path)

    def _notice(self, buffer: Buffer) -> bool:
        """Lets other files see it, unless it is not Python."""
        if buffer.is_notebook or kinds.kind_of(buffer.path):
            return True
        files, path, text = self._workspace(), buffer.path, buffer.document().text
        if self._whole.get(path) == text:
            return True
        files.change(path, text)
        with files.store.session():
            is_whole = deep_stack.run(partial(files.index, path)) is not None
        if is_whole and path:
            self._whole[path] = text
        else:
            files.change(path, self._whole.get(path))
        return is_whole

    def actions(self, result: Result, chosen: list[Finding]) -> Iterator[Action]:
        """Each fix is tried first, as `--fix` tries it."""
        buffer, document = result[:2]
        options = self._options(buffer)._replace(unsafe_fixes=True)
        for finding in chosen:
            if finding.fix:
                fixed = fix_document(document, result.findings, options, partial(_only, finding))
                is_safe = finding.fix.safety == "safe"
                title = f"{finding.code}: {finding.fix.description}{' (unsafe)' * (not is_safe)}"
                yield Action(title, buffer.texts_of(fixed.document), finding, is_safe)
            if finding.code != NOT_ANALYSED:
                edit = noqa.comments_in(document.text).addition(finding.code, finding.line)
                texts = buffer.texts_of(document.edited([edit]))
                yield Action(f"{finding.code}: add `noqa` to this line", texts, finding)

    def fix_all(self, result: Result) -> Action:
        buffer = result.buffer
        settings = self._tree.for_folder(os.path.dirname(buffer.path) or os.getcwd())
        options = self._options(buffer)._replace(unsafe_fixes=bool(settings.get("unsafe-fixes")))
        fixed = fix_document(result.document, result.findings, options).document
        kind = "unsafe ones too" if options.unsafe_fixes else "safe"
        return Action(f"cudalint: apply all fixes ({kind})", buffer.texts_of(fixed))

    @cached_property
    def _tree(self) -> SettingsTree:
        return self._read_settings()

    def _options(self, buffer: Buffer) -> FileOptions:
        options = self._tree.options_for(buffer.path or "untitled")
        return options._replace(follows_imports=bool(buffer.path))

    def _workspace(self) -> workspace.Workspace:
        files = workspace.workspace_for(self._tree.shared)
        if not files.changes:  # It is new.
            files.changes = 1
            for path, text in self._whole.items():
                files.change(path, text)
        return files


def _only(wanted: Finding, _: Document, findings: list[Finding]) -> list[Finding]:
    return [each for each in findings if each is wanted]


def _carried(last: Result, now: Document) -> Iterator[Finding]:
    """So that the marks do not flicker while a line is being typed."""
    old, new = last.document.text.split("\n"), now.text.split("\n")
    head, tail = (len(os.path.commonprefix([old[::step], new[::step]])) for step in (1, -1))  # noqa: RUF071
    for finding in last.findings:
        shift = 0 if finding.end_line <= head else len(new) - len(old)
        if finding.end_line <= head or finding.line > len(old) - tail:
            line, end_line = finding.line + shift, finding.end_line + shift
            yield finding._replace(line=line, end_line=end_line, notes=(), fix=None)
