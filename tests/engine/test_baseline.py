import shutil

import pytest

from support import (
    BUG,
    FIXTURES,
    MENDED,
    REVERSED,
    codes_by_path,
    cudalint,
    findings,
    run_module,
    write,
)

VERSION_1 = (FIXTURES / "baselines/version_1.json").read_text()
SETTING = "[tool.cudalint]\nbaseline = 'known.json'"


@pytest.fixture
def project(tmp_path):
    return write(tmp_path, {"src/a.py": BUG, "known.json": VERSION_1, "pyproject.toml": SETTING})


def test_it_is_written_in_the_stored_form_and_keeps_the_files_not_linted(project):
    (project / "known.json").unlink()
    assert cudalint("--write-baseline", "known.json", cwd=project).returncode == 0
    assert (project / "known.json").read_text() == VERSION_1
    cudalint("--write-baseline", "known.json", "b.py", cwd=write(project, {"b.py": ""}))
    assert (project / "known.json").read_text() == VERSION_1


def test_it_survives_moved_lines_another_folder_and_windows(project):
    moved = "def f():\r\n" + "".join(f"\t{line}\r\n" for line in BUG.splitlines())
    write(project, {"src/a.py": moved.encode(), "known.json": VERSION_1.replace("/", "\\\\")})
    for flags in ([], ["--isolated", "--baseline", "../known.json"]):
        done = cudalint(*flags, cwd=project / "src")
        assert (done.returncode, "The baseline leaves out 1." in done.stderr) == (0, True)


def test_a_new_finding_of_the_same_kind_is_reported_and_alone_fixed(project):
    write(project, {"src/a.py": BUG + BUG})
    assert [each["line"] for each in findings(cwd=project)] == [14]
    assert run_module("flake8", "--select=CUD", cwd=project).stdout.split(":")[1::3] == ["14"]
    assert cudalint("--fix", cwd=project).returncode == 0
    assert (project / "src/a.py").read_text() == BUG + MENDED


def test_entries_that_no_longer_match_are_counted(project):
    assert "no longer" not in cudalint("--select=CUD3", cwd=project).stderr
    write(project, {"src/a.py": MENDED})
    assert "1 entry of the baseline no longer matches" in cudalint(cwd=project).stderr
    (project / "src/a.py").unlink()
    assert "1 entry of the baseline no longer matches" in cudalint(cwd=project).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "not a baseline"), ("[]", "not a baseline"), ('{"version": 2}', "version 2")],
)
def test_a_bad_baseline_is_named_and_never_overwritten(project, text, cause):
    write(project, {"known.json": text})
    for flags in ([], ["--write-baseline", "known.json"]):
        done = cudalint(*flags, cwd=project)
        assert (done.returncode, cause in done.stderr) == (2, True)
    assert (project / "known.json").read_text() == text


@pytest.mark.parametrize("width", [30, 60, 200])
def test_it_survives_a_formatter(tmp_path, width):
    shutil.copytree(FIXTURES / "scripts", tmp_path, dirs_exist_ok=True, ignore=all_but_a_few)
    cudalint("--write-baseline=known.json", cwd=tmp_path)
    style = ["--line-length", width, "--config", "format.quote-style='single'"]
    assert run_module("ruff", "format", "--isolated", *style, cwd=tmp_path).returncode == 0
    done = cudalint("--baseline=known.json", cwd=tmp_path)
    assert (done.returncode, "leaves out" in done.stderr, "match" in done.stderr) == (
        0,
        True,
        False,
    )


def all_but_a_few(_, names):
    return set(names) - set(sorted(name for name in names if name.startswith("bug_"))[::4])


def test_it_follows_a_moved_file_but_not_a_copy(tmp_path):
    write(tmp_path, {"a.py": BUG, "b.py": REVERSED})
    cudalint("--write-baseline=known.json", cwd=tmp_path)
    (tmp_path / "a.py").unlink()
    (tmp_path / "b.py").rename(tmp_path / "renamed.py")
    write(tmp_path, {"sub/a.py": BUG})
    done = cudalint("--baseline=known.json", cwd=tmp_path)
    assert done.stderr == "No findings in 2 files. The baseline leaves out 2.\n"
    write(tmp_path, {"copy.py": BUG})
    assert codes_by_path("--baseline=known.json", cwd=tmp_path) == [("copy.py", "CUD101")]
