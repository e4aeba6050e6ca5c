"""Calls into other files of the project."""

import json

import pytest

from cudalint.index.glance import glance_at

from support import codes_by_path, cudalint, findings, run_module, write

SETTLE = "import torch\n\ndef settle():\n    torch.cuda.synchronize()\n"
IDLE = "def settle():\n    pass\n"
ELAPSED = "def settle(start, end):\n    return start.elapsed_time(end)\n"
EVENTS = """\
import torch
{imports}
start, end = torch.cuda.Event(True), torch.cuda.Event(True)
start.record()
end.record()
{call}
"""
READ = "\nprint(start.elapsed_time(end))"
PACKAGE = {"pkg/__init__.py": ""}
LAYOUTS = {
    "sibling": ("main.py", "util.py", "from util import settle", "settle", {}),
    "module": ("main.py", "util.py", "import util as u", "u.settle", {}),
    "star": ("main.py", "util.py", "from util import *", "settle", {}),
    "renamed": ("main.py", "util.py", "from util import (\n  settle as go,\n)", "go", {}),
    "relative": ("pkg/main.py", "pkg/util.py", "from .util import settle", "settle", PACKAGE),
    "parent": ("pkg/a/main.py", "pkg/util.py", "from .. import util", "util.settle", PACKAGE),
    "absolute": ("pkg/a/main.py", "pkg/util.py", "import pkg.util", "pkg.util.settle", PACKAGE),
    "namespace": ("pkg/a/main.py", "pkg/b/util.py", "from pkg.b.util import settle", "settle", {}),
    "re-export": (
        *("main.py", "pkg/settle.py", "from pkg import settle", "settle"),
        {"pkg/__init__.py": "from .settle import settle"},
    ),
    "star re-export": (
        *("main.py", "pkg/util.py", "from pkg import settle", "settle"),
        {"pkg/__init__.py": "from .util import *"},
    ),
    "a module called setup": (
        *("pkg/a/main.py", "pkg/util.py", "from pkg.util import settle", "settle"),
        {**PACKAGE, "pkg/a/__init__.py": "", "pkg/a/setup.py": "", "setup.py": ""},
    ),
    "src": (
        *("tests/main.py", "src/util.py", "from util import settle", "settle"),
        {"pyproject.toml": ""},
    ),
    "source-roots": (
        *("apps/main.py", "libs/util.py", "from util import settle", "settle"),
        {"pyproject.toml": "[tool.cudalint]\nsource-roots = ['libs']"},
    ),
}
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def project(folder, layout, helper, call):
    main, path, imports, name, others = layout
    program = EVENTS.format(imports=imports, call=call.replace("NAME", name))
    return main, write(folder, {**others, path: helper, main: program})


@each_layout
def test_a_helper_is_judged_by_what_it_does(tmp_path, layout):
    for helper, codes in ((SETTLE, []), (IDLE, ["CUD101"])):
        main, folder = project(tmp_path, layout, helper, "NAME()" + READ)
        assert [code for _, code in codes_by_path(main, cwd=folder)] == codes


@each_layout
def test_a_fault_that_is_completed_there_is_reported_and_fixed_here(tmp_path, layout):
    main, folder = project(tmp_path, layout, ELAPSED, "print(NAME(start, end))")
    (finding,) = findings(main, cwd=folder)
    lines = (folder / main).read_text().splitlines()
    assert (finding["code"], finding["line"]) == ("CUD101", len(lines))
    assert (finding["notes"][-1]["path"], finding["notes"][-1]["line"]) == (layout[1], 2)
    assert cudalint("--fix", main, cwd=folder).returncode == 0
    assert (folder / main).read_text().splitlines() == [*lines[:-1], "end.synchronize()", lines[-1]]
    assert (folder / layout[1]).read_text() == ELAPSED


def test_a_helper_that_is_only_named_sync_does_not_wait(tmp_path):
    layout = ("main.py", "util.py", "from util import sync", "sync", {})
    _, folder = project(tmp_path, layout, "def sync():\n    pass\n", "NAME()" + READ)
    assert codes_by_path("main.py", cwd=folder) == [("main.py", "CUD101")]
    write(folder, {"pyproject.toml": "[tool.cudalint]\nsync-functions = ['util.sync']"})
    assert codes_by_path("main.py", cwd=folder) == []


@pytest.mark.parametrize(
    "helper",
    [
        b"def sync(:\n",
        b"def sync():\n    x = = 1\n",
        b"\xff\xfe\x00",
        b"from util import sync",
        b"'",
    ],
)
def test_a_broken_or_circular_helper_is_only_out_of_sight(tmp_path, helper):
    layout = ("main.py", "util.py", "from util import sync", "sync", {})
    assert findings("main.py", cwd=project(tmp_path, layout, helper, "NAME()" + READ)[1]) == []


def test_a_helper_is_never_run_and_its_own_fault_stays_its_own(tmp_path):
    helper = EVENTS.format(imports="open('ran', 'w')", call=READ).replace("\n", "\n    ")
    main = "import torch\nfrom util import bench\nbench()\n"
    write(tmp_path, {"util.py": f"open('ran', 'w')\ndef bench():\n    {helper}", "main.py": main})
    assert codes_by_path(cwd=tmp_path) == [("util.py", "CUD101")]
    assert not (tmp_path / "ran").exists()


def test_a_helper_that_is_linted_between_its_users_is_judged_as_when_alone(tmp_path):
    user = EVENTS.format(imports="from util import settle", call="print(settle(start, end))")
    files = {"a.py": user, "util.py": ELAPSED, "z.py": user}
    write(tmp_path, files)
    alone = [each for name in files for each in findings(name, cwd=tmp_path)]
    assert [each["path"] for each in alone] == ["a.py", "z.py"]
    assert findings("--jobs=1", cwd=tmp_path) == alone


def test_results_do_not_depend_on_the_other_files_named_or_on_flake8(tmp_path):
    def fixed(folder, *paths):
        project(folder, LAYOUTS["sibling"], ELAPSED, "print(NAME(start, end))")
        cudalint("--fix", *paths, cwd=folder)
        return (folder / "main.py").read_text()

    _, folder = project(tmp_path, LAYOUTS["sibling"], ELAPSED, "print(NAME(start, end))")
    concise = cudalint("--output-format=concise", "main.py", cwd=folder).stdout
    assert run_module("flake8", "--select=CUD", "main.py", cwd=folder).stdout == concise != ""
    piped = ("--output-format=json", "--stdin-filename=main.py", "-")
    source = (folder / "main.py").read_text()
    assert json.loads(cudalint(*piped, cwd=folder, input=source).stdout) == findings(
        "main.py", cwd=folder
    )
    assert fixed(folder, "main.py") == fixed(folder, "util.py", "main.py") != source


def test_a_source_root_must_be_a_folder(tmp_path):
    write(tmp_path, {"pyproject.toml": "[tool.cudalint]\nsource-roots = ['lib']", "a.py": ""})
    done = cudalint(cwd=tmp_path)
    assert (done.returncode, "'lib', which is not a folder" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        "from timers import tock",
        "from timers import (  # (both)\n    tock,\n)\n",
        "from timers import \\\n    tock\n",
        "# a late import (see\n# below)\nfrom timers import tock\n",
        'text = "import ("\r\nif text:\r\n\tfrom timers import tock; x = 1\r\n',
    ],
)
def test_an_import_is_read_however_it_is_laid_out(text):
    assert ("tock", "timers.tock") in glance_at(text)["imports"]


def test_a_module_may_have_the_keyword_in_its_name():
    text = "from .imports import (\n    tock,\n)\n"
    assert glance_at(text)["imports"] == [("tock", ".imports.tock")]


def test_a_neighbour_that_is_named_like_the_package_does_not_hide_it(tmp_path):
    base = "class Voice:\n    def sample(self, x):\n        return (x @ x){}\n"
    dialog = "from voice.models.voice import Voice\nclass Dialog(Voice): ...\n"
    script = """
        import time, torch
        from voice.models.dialog import Dialog
        model, x = Dialog().cuda(), torch.ones(8, 8, device="cuda")
        began = time.time()
        model.sample(x)
        print(time.time() - began)
    """
    files = {"pyproject.toml": "", "voice/__init__.py": "", "voice/models/dialog.py": dialog}
    write(tmp_path, {**files, "run.py": script, "voice/models/voice.py": base.format("")})
    assert codes_by_path(cwd=tmp_path) == [("run.py", "CUD301")]
    write(tmp_path, {"voice/models/voice.py": base.format(".cpu()")})
    assert codes_by_path(cwd=tmp_path) == []
