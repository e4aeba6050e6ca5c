"""Through the real flake8."""

import pytest

from support import BUG, FIXTURES, STRICT_ONLY, cudalint, run_module, write


def flake8(*arguments, cwd, **options):
    done = run_module("flake8", "--isolated", "--select=CUD", *arguments, cwd=cwd, **options)
    assert done.stderr == ""
    return sorted(line.removeprefix("./") for line in done.stdout.splitlines())


def command(*arguments, cwd):
    return sorted(cudalint("--output-format=concise", *arguments, cwd=cwd).stdout.splitlines())


@pytest.mark.parametrize(("theirs", "ours"), [([], []), (["--cudalint-strict"], ["--strict"])])
def test_it_reports_what_the_command_reports(theirs, ours):
    reported = flake8("--jobs=2", "--extend-exclude=fixed", *theirs, cwd=FIXTURES)
    assert len(reported) > 50
    assert reported == command("--extend-exclude=fixed,*.md,*.rst,*.ipynb", *ours, cwd=FIXTURES)


SILENCED = [
    "# noqa",
    "# NOQA:CUD101",
    "# noqa: E1,CUD101",
    "# noqa: E1 CUD101",
    "# noqa: CUD1",
    "# type: ignore # noqa: CUD101",
    "# noqa: CUD",
    "# noqa CUD999",
    "# noqa : CUD999",
    "# noqa:  CUD999",
    "; '# noqa'",
    "; '''\n'''  # noqa",
    "; x = \\\n1  # noqa",
    "\n# flake8: noqa",
    "\n# flake8: noqa: E501",
]
REPORTED = [
    "#noqa",
    "# noqa:cud101",
    "# noqa: E1;CUD101",
    "# noqa: C1",
    "; (\n)  # noqa",
    "# flake8: noqa",
]


def test_noqa_means_what_it_means_to_flake8(tmp_path):
    comments = SILENCED + REPORTED
    write(tmp_path, {f"{n:02}.py": f"{BUG.rstrip()}  {text}\n" for n, text in enumerate(comments)})
    ours = command(cwd=tmp_path)
    assert ours == flake8(cwd=tmp_path)
    assert [comments[int(line[:2])] for line in ours] == REPORTED


def test_it_obeys_the_settings(tmp_path):
    table = "[tool.cudalint]\nstrict = true\nextend-exclude = ['vendor']"
    write(tmp_path, {"pyproject.toml": table, "a.py": STRICT_ONLY, "vendor/b.py": BUG})
    assert [line.split()[:2] for line in flake8(cwd=tmp_path)] == [["a.py:5:5:", "CUD206"]]


def test_it_reads_the_lines_it_is_given(tmp_path):
    write(tmp_path, {"a.py": "x = 1\n"})
    (line,) = flake8("-", "--stdin-display-name=a.py", input=BUG, cwd=tmp_path)
    assert line.startswith("a.py:7:7: CUD101")


def test_a_file_or_setting_that_it_cannot_use_does_not_stop_the_rest(tmp_path):
    deep = BUG + "x = " + "'a' " * 2000
    bad = "[tool.cudalint]\nselct = []"
    write(tmp_path, {"a.py": deep, "b.py": BUG, "c/pyproject.toml": bad, "c/d.py": BUG})
    assert [line.split()[1] for line in flake8(cwd=tmp_path)] == ["CUD900", "CUD101", "CUD900"]
