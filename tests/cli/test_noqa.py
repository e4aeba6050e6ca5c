import pytest

from support import BUG, MENDED, cudalint, findings, run_module, sites, write

CAPTURE = """\
import torch
from layers import step

x = torch.ones(8, device="cuda")
with torch.cuda.graph(torch.cuda.CUDAGraph()):
    step(x)
"""


@pytest.mark.parametrize(
    ("line", "is_silenced"),
    [
        ("# cudalint: noqa", True),
        ("#cudalint:noqa: CUD301, CUD101 until it is rewritten", True),
        ("# cudalint: noqa: unfinished-event", True),
        ("# cudalint: noqa: CUD301", False),
        ('"""\n# cudalint: noqa\n"""', False),
    ],
)
def test_a_comment_for_the_file_holds_in_the_command_and_in_flake8(tmp_path, line, is_silenced):
    write(tmp_path, {"a.py": f"{BUG}{line}\n"})
    assert cudalint(cwd=tmp_path).returncode == (not is_silenced)
    assert run_module("flake8", "--select=CUD", cwd=tmp_path).returncode == (not is_silenced)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("# flake8: noqa: E501\n" + BUG, "1 finding hidden by `# flake8: noqa: CODE`"),
        (BUG.rstrip() + "  # noqa: missing-stream-wait\n", "1 finding hidden by `# noqa: name`"),
        ("# flake8: noqa: E501\n" + MENDED, ""),
        ("# flake8: noqa\n" + BUG, ""),
        (BUG.rstrip() + "  # noqa\n", ""),
    ],
)
def test_the_summary_names_a_comment_that_hid_more_than_it_says(tmp_path, text, said):
    write(tmp_path, {"a.py": text})
    for done in (cudalint(cwd=tmp_path), cudalint(cwd=tmp_path)):
        assert done.returncode == 0
        assert (said in done.stderr, "hidden" in done.stderr) == (True, bool(said))


def test_idle_and_unknown_codes_are_removed_and_nothing_else(tmp_path):
    lines = {
        "a = 1  # noqa: CUD999": "a = 1",
        "b = 1  # noqa: E501, CUD107,F401": "b = 1  # noqa: E501, F401",
        "c = 1  # type  # noqa: CUD501 - safe": "c = 1  # type  # safe",
        "d = 1  # noqa: CUD301": None,
        "e = 1  # noqa: CUD301, CUD901": None,
        "f = '# noqa: CUD999'": None,
        "g = 1  # noqa": None,
        "# cudalint: noqa: CUD105, CUD101": "# cudalint: noqa: CUD101",
    }
    write(tmp_path, {"a.py": "\n".join([*lines, BUG])})
    assert findings(cwd=tmp_path) == []
    idle = [(number, "CUD901") for number in (1, 2, 3, 4, 8)]
    assert sites(findings("--strict", cwd=tmp_path)) == idle
    assert sites(findings("--select=CUD901", cwd=tmp_path)) == idle[:1]
    by_flake8 = run_module("flake8", "--select=CUD", "--cudalint-strict", cwd=tmp_path).stdout
    assert by_flake8.count(": CUD901") == len(idle)
    assert sites(findings("--strict", "--fix", cwd=tmp_path)) == [(4, "CUD901")]
    fixed = [after or before for before, after in lines.items()]
    assert (tmp_path / "a.py").read_text() == "\n".join([*fixed, BUG])


def test_a_comment_at_the_other_end_is_in_use_for_as_long_as_the_fault_is_there(tmp_path):
    step = "def step(x):\n    return x.sum().item()  # noqa: CUD404\n"
    write(tmp_path, {"pyproject.toml": "", "job.py": CAPTURE, "layers.py": step})
    assert findings("--strict", cwd=tmp_path) == []
    write(tmp_path, {"job.py": CAPTURE.replace("    step(x)", "    pass\nstep(x)")})
    assert sites(findings("--strict", cwd=tmp_path)) == [(2, "CUD901")]
