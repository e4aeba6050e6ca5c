"""Where a fix is withheld, and that a fixed program still does what it did."""

import types

import pytest

from cudalint import fix_source, lint_source
from cudalint.core.edits import Edit, Fix
from cudalint.engine.running.fixing import fix_document
from cudalint.engine.running.lint import lint_document
from cudalint.engine.settings.options import FileOptions
from cudalint.source.document import Document

from support import BUG, FIXTURES, MENDED, REVERSED


def test_the_tutorials_bug_takes_one_line():
    assert fix_source(BUG) == MENDED


def test_an_unsafe_fix_needs_asking_for():
    assert fix_source(REVERSED) == REVERSED
    assert fix_source(REVERSED, unsafe_fixes=True) == MENDED


@pytest.mark.parametrize(
    "source",
    [
        "@torch.compile\ndef f(a, b):\n    b.record()\n    return a.elapsed_time(b)\n",
        "b.record()\nwith torch.cuda.graph(g):\n    pass\n"
        "b.record()\ng.capture_begin()\na.elapsed_time(b)\n",
        "b.record()\nprint(f() and f'{a.elapsed_time(b)=}')\n",
    ],
    ids=["compiled", "captured", "its source is printed"],
)
def test_no_wait_is_put_where_it_would_do_harm(source):
    assert [(f.code, f.fix) for f in lint_source(source) if f.code == "CUD101"] == [
        ("CUD101", None)
    ]


def test_a_silenced_finding_is_not_fixed():
    source = BUG.replace("(end))", "(end))  # noqa: CUD101")
    assert fix_source(source) == source


@pytest.mark.parametrize("text", ["def (", "pass\n", "torch.cuda.synchronize\n"])
def test_a_fix_that_breaks_the_file_or_does_not_help_is_dropped(text):
    document, options = Document("x.py", BUG), FileOptions(frozenset({"CUD101", "CUD105"}))
    (finding,) = lint_document(document, options).findings
    bad = finding._replace(fix=Fix("safe", "", (Edit.insert(BUG.index("print"), text),)))
    result = fix_document(document, [bad], options)
    assert (result.document.saved, result.findings) == (BUG, [finding._replace(fix=None)])


class Event:
    """Strict as a busy GPU: it is pending until it is awaited."""

    def __init__(self, enable_timing, *, lenient):
        self.is_done = self.lenient = lenient

    def record(self, stream=None):
        self.is_done = self.lenient

    def synchronize(self):
        self.is_done = True

    def elapsed_time(self, end_event):
        if not end_event.is_done:
            raise RuntimeError("pending")
        return 7.0


def outcomes(source, lenient):
    stream = types.SimpleNamespace(record_event=lambda event: event)
    cuda = types.SimpleNamespace(
        Event=lambda enable_timing: Event(enable_timing, lenient=lenient),
        Stream=object,
        current_stream=lambda: stream,
    )
    names = {"torch": types.SimpleNamespace(cuda=cuda)}
    exec(source.replace("import torch", ""), names)
    given = {"work": lambda: 1, "wanted": lambda: 1, "span": lambda _: memoryview(b""), "count": 3}
    return {
        name: function(
            *(
                given.get(p, 0)
                for p in function.__code__.co_varnames[: function.__code__.co_argcount]
            )
        )
        for name, function in names.items()
        if name.startswith("bug_")
    }


def test_fixed_code_computes_on_a_busy_gpu_what_it_did_on_an_idle_one():
    source = (FIXTURES / "events_awkward_places.py").read_text()
    with pytest.raises(RuntimeError, match="pending"):
        outcomes(source, lenient=False)
    assert outcomes(fix_source(source), lenient=False) == outcomes(source, lenient=True)


def test_an_output_that_a_variable_keeps_is_cloned_and_not_its_arguments():
    source = (
        "import torch\n"
        "x, graph = torch.ones(8, device='cuda'), torch.cuda.CUDAGraph()\n"
        "with torch.cuda.graph(graph):\n    y = x * 2\n"
        "graph.replay()\nbefore = y.view_as(x)\ngraph.replay()\nprint(y - before)\n"
    )
    cloned = source.replace("view_as(x)", "view_as(x).clone()")
    assert fix_source(source, unsafe_fixes=True) == cloned
