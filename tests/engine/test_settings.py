import pytest

from support import BUG, REVERSED, STRICT_ONLY, codes_by_path, cudalint, write


def paths(*arguments, cwd):
    return [path for path, _ in codes_by_path(*arguments, cwd=cwd)]


def test_the_nearest_table_holds_and_flags_override_it(tmp_path):
    write(
        tmp_path,
        {
            "pyproject.toml": "[tool.cudalint]\nignore = ['CUD101']",
            "a.py": BUG,
            "plain/pyproject.toml": "[tool.other",
            "plain/b.py": BUG,
            "own/pyproject.toml": "[tool.cudalint]\nstrict = true",
            "own/c.py": BUG + STRICT_ONLY,
            "heir/pyproject.toml": "[tool.cudalint]\nextend = '../pyproject.toml'\nstrict = true",
            "heir/d.py": BUG + STRICT_ONLY,
        },
    )
    assert paths(cwd=tmp_path) == ["heir/d.py", "own/c.py", "own/c.py"]
    everywhere = ["a.py", "heir/d.py", "own/c.py", "plain/b.py"]
    assert paths("--isolated", cwd=tmp_path) == everywhere
    assert paths("--select", "CUD101", cwd=tmp_path) == everywhere
    assert paths("--config", "pyproject.toml", cwd=tmp_path) == []


def test_per_file_ignores(tmp_path):
    table = "[tool.cudalint.per-file-ignores]\n'tests/*' = ['CUD101']"
    write(
        tmp_path, {"pyproject.toml": table, "tests/a.py": BUG, "tests/b.py": REVERSED, "c.py": BUG}
    )
    assert paths(cwd=tmp_path) == ["c.py", "tests/b.py"]
    from_inside = paths("a.py", "../tests/b.py", "../c.py", cwd=tmp_path / "tests")
    assert from_inside == ["../c.py", "../tests/b.py"]
    assert paths(str(tmp_path / "tests/a.py"), cwd=tmp_path) == []


@pytest.mark.parametrize(
    ("setting", "line"),
    [
        ("sync-functions = ['team.settle']", "team.settle()\n{work}\nteam.settle()"),
        ("device-setters = ['pin']", "team.pin(1)\n{work}"),
        ("device-contexts = ['pinned']", "with team.pinned(1): {work}"),
    ],
)
def test_a_teams_own_functions_can_be_named(tmp_path, setting, line):
    if setting.startswith("sync"):
        source = line.format(work="end.record()") + "\nstart.elapsed_time(end)"
    else:
        source = line.format(work="torch.ones(8, device='cuda:1'); torch.cuda.synchronize()")
    write(tmp_path, {"a.py": f"import torch, team\n{source}\n"})
    assert paths(cwd=tmp_path) == ["a.py"]
    write(tmp_path, {"pyproject.toml": f"[tool.cudalint]\n{setting}"})
    assert paths(cwd=tmp_path) == []


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("selct = []", "unknown setting 'selct'; did you mean 'select'?"),
        ("strict = 'yes'", "'strict' must be true or false, not 'yes'"),
        ("ignore = [101]", "'ignore' must be a list of strings"),
        ("ignore = ['CUD110']", "unknown rule 'CUD110'"),
        ("extend = 'pyproject.toml'", "'extend' leads back"),
        ("extend = 'gone.toml'", "cannot read"),
        ('sync-functions = [""]', "'sync-functions' holds an empty name"),
        ('select = ""', "'select' holds an empty name"),
        ('baseline = "a\\u0000"', "'baseline' holds a null character"),
        ('extend = "\\u0000"', "'extend' holds a null character"),
        ('source-roots = ["\\u0000"]', "'source-roots' holds a null character"),
        ("strict =", "is not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, table, complaint):
    write(tmp_path, {"pyproject.toml": f"[tool.cudalint]\n{table}\n", "a.py": BUG})
    done = cudalint("--fix", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert complaint in done.stderr
    assert (tmp_path / "a.py").read_text() == BUG


def test_excludes_and_gitignore(tmp_path):
    names = ["a.py", ".venv/b.py", "out/c.py", "gen/d_pb.py", "gen/keep_pb.py", "vendor/e.py"]
    write(tmp_path, dict.fromkeys(names, BUG))
    write(tmp_path, {".gitignore": "/out/\n*_pb.py\n", "gen/.gitignore": "!keep_pb.py\n"})
    assert paths(cwd=tmp_path) == ["a.py", "gen/keep_pb.py", "vendor/e.py"]
    assert paths("gen", "out", cwd=tmp_path) == ["gen/keep_pb.py", "out/c.py"]
    assert paths("--extend-exclude", "./vendor,gen", cwd=tmp_path) == ["a.py"]
    assert paths("--exclude", "vendor,gen", cwd=tmp_path) == [".venv/b.py", "a.py"]
    named = ["--extend-exclude", "vendor", "vendor/e.py", ".venv/b.py"]
    assert paths(*named, cwd=tmp_path) == [".venv/b.py", "vendor/e.py"]
    assert paths("--force-exclude", *named, cwd=tmp_path) == []


def test_a_file_named_twice_is_linted_once(tmp_path):
    write(tmp_path, {"a.py": BUG})
    (tmp_path / "link.py").symlink_to("a.py")
    assert paths(".", "a.py", "./a.py", cwd=tmp_path) == ["a.py"]


def test_selecting_nothing_is_a_usage_error(tmp_path):
    done = cudalint("--select", "", cwd=write(tmp_path, {"a.py": BUG}))
    assert (done.returncode, done.stderr) == (2, "cudalint: --select names no rule\n")


def test_a_warning_that_assumes_a_gpu_can_be_turned_off(tmp_path):
    program = """\
        import time

        def evaluate(model, batch):
            model.eval()
            began = time.time()
            model(batch)
            return time.time() - began
    """
    write(tmp_path, {"a.py": program, "b.py": BUG})
    assert paths(cwd=tmp_path) == ["a.py", "b.py"]
    write(tmp_path, {"pyproject.toml": "[tool.cudalint]\nassume-gpu = false"})
    assert paths(cwd=tmp_path) == ["b.py"]
