"""Through a real client, to the real command."""

import asyncio
import sys

import pytest
import pytest_lsp
from lsprotocol import types

from support import BUG, MENDED, REVERSED, ROOT, cudalint, write

pytestmark = pytest.mark.asyncio
COMMAND = [sys.executable, "-m", "cudalint", "--lsp"]
CAPTURE = """\
import torch
from layers import step

x = torch.ones(8, device="cuda")
with torch.cuda.graph(torch.cuda.CUDAGraph()):
    step(x)
"""
STEP = "def step(x):\n    return x.sum()\n"


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder, self.texts, self.version = client, folder, {}, 0

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def open(self, name, text):
        self.texts[name] = text
        item = types.TextDocumentItem(self.uri(name), "python", self.version, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def change(self, name, text, place=None):
        self.version, self.texts[name] = self.version + 1, text
        whole = types.TextDocumentContentChangeWholeDocument(text)
        change = types.TextDocumentContentChangePartial(place, text) if place else whole
        document = types.VersionedTextDocumentIdentifier(self.version, self.uri(name))
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def on_disk(self, name, text, kind=types.FileChangeType.Changed):
        write(self.folder, {name: text})
        changes = types.DidChangeWatchedFilesParams([types.FileEvent(self.uri(name), kind)])
        self.client.workspace_did_change_watched_files(changes)

    async def shows(self, name, *wanted):
        """Waits until the file has these codes, at these lines from 1."""
        for _ in range(6000):
            listed = self.client.diagnostics.get(self.uri(name))
            found = listed is not None and [(e.code, e.range.start.line + 1) for e in listed]
            if found == list(wanted):
                return self.client.diagnostics.pop(self.uri(name))
            await asyncio.sleep(0.01)
        raise AssertionError(f"{name} shows {found}")

    async def actions(self, name, line, only=None):
        """Each title, with the text that it would give."""
        document = types.TextDocumentIdentifier(self.uri(name))
        params = types.CodeActionParams(document, at(line, 0), types.CodeActionContext([], only))
        offered = await self.client.text_document_code_action_async(params)
        return {e.title: applied(self.texts[name], e.edit.document_changes[0]) for e in offered}


def at(line, column, length=0):
    return types.Range(types.Position(line - 1, column), types.Position(line - 1, column + length))


def applied(text, change):
    lines = text.encode().splitlines(keepends=True)
    for edit in reversed(change.edits):
        start, end = edit.range.start, edit.range.end
        lines[start.line : end.line + bool(end.character)] = [edit.new_text.encode()]
    return b"".join(lines).decode()


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=COMMAND))
async def client(lsp_client: pytest_lsp.LanguageClient, tmp_path):
    write(tmp_path, {"pyproject.toml": "", "layers.py": STEP})
    lsp_client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda _: None)
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(
        types.InitializeParams(capabilities, root_uri=tmp_path.as_uri())
    )
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def editor(client, tmp_path):
    return Editor(client, tmp_path)


async def test_a_finding_comes_and_goes_with_the_unsaved_text(editor):
    editor.open("new.py", BUG)
    (found,) = await editor.shows("new.py", ("CUD101", 7))
    assert [each.location.range.start.line for each in found.related_information] == [5]
    place = types.HoverParams(types.TextDocumentIdentifier(editor.uri("new.py")), at(7, 9).start)
    hover = await editor.client.text_document_hover_async(place)
    assert hover.contents.value.startswith("## CUD101 unfinished-event")
    editor.change("new.py", MENDED)
    await editor.shows("new.py")
    editor.open("untitled:Untitled-1", BUG)
    await editor.shows("untitled:Untitled-1", ("CUD101", 7))


async def test_each_action_gives_the_text_that_it_promises(editor):
    text = BUG.replace("\n", "\r\n").rstrip()
    editor.open("a.py", text)
    fix, silenced, whole = (await editor.actions("a.py", 7)).values()
    assert fix == whole == MENDED.replace("\n", "\r\n").rstrip()
    assert silenced == text + "  # noqa: CUD101"
    assert list((await editor.actions("a.py", 1, ["source.fixAll"])).values()) == [fix]
    assert await editor.actions("a.py", 1) == {}
    editor.change("a.py", REVERSED.replace("(start))", "(start))  # noqa: E501 long"))
    (title, _), (_, silenced) = (await editor.actions("a.py", 8)).items()
    assert title.endswith("(unsafe)")
    assert silenced.endswith("# noqa: E501, CUD104 long\n")


async def test_a_finding_from_the_cache_has_its_actions_too(editor):
    write(editor.folder, {"a.py": BUG})
    editor.open("a.py", BUG)
    await editor.shows("a.py", ("CUD101", 7))
    editor.change("a.py", BUG)
    await editor.shows("a.py", ("CUD101", 7))
    assert MENDED in (await editor.actions("a.py", 7)).values()


async def test_positions_are_in_utf_16_and_a_form_feed_ends_no_line(editor):
    editor.open("a.py", "\f" + BUG.replace("print(", 'print("é😀", '))
    (found,) = await editor.shows("a.py", ("CUD101", 7))
    assert found.range == at(7, 13, len("start.elapsed_time(end)"))
    editor.change("a.py", "end.synchronize() or ", at(7, 13))
    await editor.shows("a.py")


async def test_an_unsaved_helper_counts_in_the_file_that_calls_it(editor):
    editor.open("job.py", CAPTURE)
    editor.open("layers.py", STEP)
    await editor.shows("job.py")
    editor.change("layers.py", STEP.replace("sum()", "sum().item()"))
    (found,) = await editor.shows("job.py", ("CUD404", 6))
    assert editor.uri("layers.py") in [each.location.uri for each in found.related_information]
    editor.change("layers.py", "def step(x:\n")
    editor.change("job.py", "\n" + CAPTURE)
    await editor.shows("job.py", ("CUD404", 7))
    closed = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(editor.uri("layers.py")))
    editor.client.text_document_did_close(closed)
    await editor.shows("job.py")


async def test_files_and_settings_that_change_on_disk_count(editor):
    editor.open("job.py", CAPTURE)
    await editor.shows("job.py")
    editor.on_disk("layers.py", STEP.replace("sum()", "sum().item()"))
    await editor.shows("job.py", ("CUD404", 6))
    editor.on_disk("pyproject.toml", "[tool.cudalint]\nignor = 1\n")
    await editor.shows("job.py")
    editor.change("job.py", CAPTURE + "\n")
    await editor.shows("job.py")
    assert ["unknown setting 'ignor'" in each.message for each in editor.client.messages] == [True]
    editor.on_disk("pyproject.toml", "[tool.cudalint]\n")
    await editor.shows("job.py", ("CUD404", 6))


async def test_half_typed_code_and_a_cancelled_request_change_nothing(editor):
    editor.open("a.py", BUG)
    await editor.shows("a.py", ("CUD101", 7))
    for typed in ("def", "x = (", "'''", "\0"):
        editor.change("a.py", f"{typed}\n{BUG}")
        await editor.shows("a.py", ("CUD101", 8))
    assert await editor.actions("a.py", 8) == {}
    editor.change("a.py", REVERSED)
    document = types.TextDocumentIdentifier(editor.uri("a.py"))
    params = types.CodeActionParams(document, at(8, 0), types.CodeActionContext([]))
    asked = editor.client.protocol.send_request(types.TEXT_DOCUMENT_CODE_ACTION, params, msg_id="1")
    editor.client.protocol.notify(types.CANCEL_REQUEST, types.CancelParams("1"))
    await asyncio.gather(asyncio.wrap_future(asked), return_exceptions=True)
    await editor.shows("a.py", ("CUD104", 8))


async def test_a_notebook_s_cells_are_one_program(editor):
    first, last = BUG.split("print")[0], "%time 1\nprint(start.elapsed_time(end))"
    editor.texts = {"cell:0": "# Timing", "cell:1": first, "cell:2": last}
    kinds = [types.NotebookCellKind.Markup, *[types.NotebookCellKind.Code] * 2]
    cells = list(map(types.NotebookCell, kinds, editor.texts))
    notebook = types.NotebookDocument(editor.uri("a.ipynb"), "jupyter-notebook", 0, cells)
    items = [types.TextDocumentItem(uri, "python", 0, text) for uri, text in editor.texts.items()]
    editor.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))
    (found,) = await editor.shows("cell:2", ("CUD101", 2))
    assert found.related_information[0].location.uri == "cell:1"
    fixed, *_ = (await editor.actions("cell:2", 2)).values()
    assert fixed == last.replace("print", "end.synchronize()\nprint")
    typed = types.NotebookDocumentCellContentChanges(
        types.VersionedTextDocumentIdentifier(1, "cell:1"),
        [types.TextDocumentContentChangePartial(at(7, 0), "end.synchronize()")],
    )
    change = types.NotebookDocumentChangeEvent(
        cells=types.NotebookDocumentCellChanges(text_content=[typed])
    )
    name = types.VersionedNotebookDocumentIdentifier(1, notebook.uri)
    editor.client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(name, change))
    await editor.shows("cell:2")


async def test_without_the_extra_it_says_what_to_install(tmp_path):
    write(tmp_path, {"sitecustomize.py": "import sys\nsys.modules['pygls'] = None\n"})
    done = cudalint("--lsp", cwd=ROOT, env={"PYTHONPATH": str(tmp_path)})
    assert (done.returncode, "cudalint[lsp]" in done.stderr) == (2, True)
