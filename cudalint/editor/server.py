"""`cudalint --lsp`. It listens in one thread and lints in another, so it always answers."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument

from cudalint.core.errors import UsageError
from cudalint.core.finding import Finding
from cudalint.core.version import __version__
from cudalint.editor import wording
from cudalint.editor.session import Action, Buffer, Part, Result, Session
from cudalint.engine.running import garbage
from cudalint.engine.settings.tree import SettingsTree
from cudalint.report.explanation import explain
from cudalint.rules.common.catalogue import all_rules

T = TypeVar("T")
_FIX_ALL = "source.fixAll.cudalint"
_PAUSE = 0.3
"""In seconds. The other open files wait for a pause in the typing."""
_WATCHED = "**/{*.py,*.pyw,*.toml,*.json,.gitignore}"


def serve(settings: Callable[[], SettingsTree]) -> int:
    # pygls would count a form feed as the end of a line, and so misplace the editor's changes.
    TextDocument.lines = property(lambda self: wording.lines_of(self.source))  # type: ignore[method-assign,assignment]
    logging.getLogger("pygls").setLevel(logging.ERROR)
    server = Server(Session(settings))
    server.start_io()
    return 0


class Server(LanguageServer):
    def __init__(self, session: Session) -> None:
        python = types.NotebookDocumentFilterWithCells([types.NotebookCellLanguage("python")])
        sync = types.NotebookDocumentSyncOptions([python])
        super().__init__("cudalint", __version__, notebook_document_sync=sync)
        self._session = session
        self._thread = ThreadPoolExecutor(1)
        self._results: dict[str, Result] = {}
        self._due: dict[str, None] = {}
        """The files that have been edited, by URI. A notebook goes by its own."""
        self._others_are_due = self._is_watching = False
        self._woken = asyncio.Event()
        self._said = ""
        self._listen()

    def _listen(self) -> None:
        kinds = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix, _FIX_ALL])

        def on(method: str, handler: Callable[[Any], Any], options: object = None) -> None:
            async def handle(params: Any) -> Any:
                return await handler(params)

            self.feature(method, options)(handle)

        on(types.INITIALIZED, self._begin)
        on(types.TEXT_DOCUMENT_DID_OPEN, lambda p: self._touched(p.text_document.uri))
        on(types.TEXT_DOCUMENT_DID_SAVE, lambda p: self._touched(p.text_document.uri))
        on(types.TEXT_DOCUMENT_DID_CHANGE, lambda p: self._edited(p.text_document.uri))
        on(types.TEXT_DOCUMENT_DID_CLOSE, lambda p: self._closed(p.text_document.uri))
        on(types.NOTEBOOK_DOCUMENT_DID_OPEN, lambda p: self._touched(p.notebook_document.uri))
        on(types.NOTEBOOK_DOCUMENT_DID_CHANGE, lambda p: self._edited(p.notebook_document.uri))
        on(types.NOTEBOOK_DOCUMENT_DID_CLOSE, lambda p: self._closed(p.notebook_document.uri))
        on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._disk_changed)
        on(types.TEXT_DOCUMENT_HOVER, self._hover)
        on(types.TEXT_DOCUMENT_CODE_ACTION, self._actions, kinds)

    async def _begin(self, _: object) -> None:
        with suppress(OSError):  # Settings and exclusions are read as by a command run there.
            os.chdir(self.workspace.root_path or ".")
        self._linting = asyncio.create_task(self._lint_for_ever())
        workspace = self.client_capabilities.workspace
        watching = workspace and workspace.did_change_watched_files
        if watching and watching.dynamic_registration:
            self._is_watching = True
            files = types.DidChangeWatchedFilesRegistrationOptions(
                [types.FileSystemWatcher(_WATCHED)]
            )
            wanted = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, files)
            self.client_register_capability(types.RegistrationParams([wanted]))

    async def _edited(self, uri: str) -> None:
        self._due[uri] = None
        self._others_are_due = True
        self._woken.set()

    async def _touched(self, uri: str) -> None:
        """Without a watcher, this is the only sign that the disk may have changed."""
        if not self._is_watching:
            self._thread.submit(self._session.forget_the_disk)
        await self._edited(uri)

    async def _closed(self, uri: str) -> None:
        self._thread.submit(self._session.close, uri, _path(uri))
        self._publish(uri, None)
        await self._edited(uri)

    async def _disk_changed(self, params: types.DidChangeWatchedFilesParams) -> None:
        for each in params.changes:
            if each.type == types.FileChangeType.Changed and each.uri.endswith((".py", ".pyw")):
                self._thread.submit(self._session.saved_elsewhere, _path(each.uri))
            else:
                self._thread.submit(self._session.forget_the_disk)
        self._others_are_due = True
        self._woken.set()

    async def _lint_for_ever(self) -> None:
        others: dict[str, None] = {}
        while True:
            self._woken.clear()
            if self._due or (others and not self._others_are_due):
                uri = next(iter(self._due or others))
                others.pop(uri, None)
                await self._lint(uri)
                continue
            try:
                await asyncio.wait_for(self._woken.wait(), _PAUSE if self._others_are_due else None)
            except asyncio.TimeoutError:
                self._others_are_due, others = False, dict.fromkeys(self._results)
                self._thread.submit(garbage.collect_all)

    async def _lint(self, uri: str) -> Result | None:
        is_edited = self._due.pop(uri, True) is None
        if not (buffer := self._buffer(uri)):
            return None
        result = await self._ask(self._session.lint, uri, buffer)
        self._thread.submit(self._session.tidy_up, buffer.path)
        if self._buffer(uri) != buffer:
            return None
        result, last = result or Result(buffer, buffer.document(), []), self._results.get(uri)
        if is_edited or not last or last.findings != result.findings:
            self._publish(uri, result)
        self._results[uri] = result
        return result

    async def _ask(self, work: Callable[..., T], *arguments: object) -> T | None:
        """A failure is said once, and costs only this answer."""
        try:
            return await asyncio.wrap_future(self._thread.submit(work, *arguments))
        except Exception as error:
            is_expected = isinstance(error, UsageError)
            message = (
                f"cudalint: {error}" if is_expected else f"cudalint: internal error: {error!r}"
            )
            if message != self._said:
                self._said = message
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))
            return None

    def _buffer(self, uri: str) -> Buffer | None:
        if notebook := self.workspace.get_notebook_document(notebook_uri=uri):
            cells = ((self._text(c.document), c) for c in notebook.cells)
            parts = (
                Part(
                    cell.document,
                    text.source,
                    text.version,
                    cell.kind == types.NotebookCellKind.Code,
                )
                if text
                else Part(cell.document, "", None, False)
                for text, cell in cells
            )
            return Buffer(_path(uri), tuple(parts), is_notebook=True)
        text = self._text(uri)
        return Buffer(_path(uri), (Part(uri, text.source, text.version),)) if text else None

    def _text(self, uri: str) -> TextDocument | None:
        """Only if it is open."""
        text = self.workspace.get_text_document(uri)
        return text if text.version is not None else None

    def _publish(self, uri: str, result: Result | None) -> None:
        """A cell that has gone gets an empty list."""
        last = self._results.pop(uri, None)
        parts = {p.uri: p for each in (last, result) if each for p in each.buffer.parts}
        found = list(wording.diagnostics(result, self._units)) if result else []
        for part in parts.values():
            listed = [diagnostic for each, _, diagnostic in found if each is part]
            params = types.PublishDiagnosticsParams(
                part.uri, listed, part.version if result else None
            )
            self.text_document_publish_diagnostics(params)

    async def _at(
        self, uri: str, place: types.Range
    ) -> tuple[Result | None, dict[Finding, types.Diagnostic]]:
        """What is found in the text as it is now."""
        notebook = self.workspace.get_notebook_document(cell_uri=uri)
        key = notebook.uri if notebook else uri
        result = self._results.get(key)
        if not result or result.buffer != self._buffer(key):
            result = await asyncio.shield(self._lint(key))
        return result, {
            finding: each
            for part, finding, each in (wording.diagnostics(result, self._units) if result else ())
            if part.uri == uri and each.range.start <= place.end and place.start <= each.range.end
        }

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        _, found = await self._at(params.text_document.uri, types.Range(*[params.position] * 2))
        pages = dict.fromkeys(explain(all_rules()[finding.code]) for finding in found)
        content = types.MarkupContent(types.MarkupKind.Markdown, "\n".join(pages))
        return types.Hover(content) if pages else None

    async def _actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        start, end, only = params.range.start, params.range.end, params.context.only
        lines = types.Range(types.Position(start.line, 0), types.Position(end.line, 2**31 - 1))
        result, found = await self._at(params.text_document.uri, lines)
        if not result or result.is_half_typed:
            return []

        def is_asked(kind: str) -> bool:
            return any(f"{kind}.".startswith(f"{getattr(e, 'value', e)}.") for e in only or ())

        def gather() -> list[Action]:
            chosen = list(found) if not only or is_asked("quickfix") else []
            wants_all = is_asked(_FIX_ALL) or (found and not only)
            return [
                *self._session.actions(result, chosen),
                *([self._session.fix_all(result)] if wants_all else []),
            ]

        return [
            types.CodeAction(
                each.title,
                types.CodeActionKind.QuickFix if each.finding else _FIX_ALL,
                [found[each.finding]] if each.finding else None,
                each.is_preferred,
                edit=edit,
            )
            for each in await self._ask(gather) or ()
            if (edit := self._edit(result.buffer, each.texts))
        ]

    def _edit(self, buffer: Buffer, texts: list[str]) -> types.WorkspaceEdit | None:
        """With a version, the editor refuses an edit of a text that has changed since."""
        pairs = zip(buffer.parts, texts, strict=True)
        changed = {p: wording.edits(p.text, new, self._units) for p, new in pairs if p.text != new}
        workspace = self.client_capabilities.workspace
        if not changed:
            return None
        if not (
            workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes
        ):
            return types.WorkspaceEdit({part.uri: edits for part, edits in changed.items()})
        name = types.OptionalVersionedTextDocumentIdentifier
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(name(part.uri, part.version), edits)
                for part, edits in changed.items()
            ]
        )

    def _units(self, text: str) -> int:
        return int(self.workspace.position_codec.client_num_units(text))


def _path(uri: str) -> str:
    return (uri.startswith("file:") and to_fs_path(uri)) or ""
