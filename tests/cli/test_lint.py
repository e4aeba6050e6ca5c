import json
import os
import pty
import subprocess
import sys

import pytest

from support import (
    BUG,
    MENDED,
    REVERSED,
    STRICT_ONLY,
    codes_by_path,
    cudalint,
    findings,
    imported_by_a_run,
    run_module,
    write,
)


@pytest.fixture
def project(tmp_path):
    return write(tmp_path, {"bug.py": BUG, "clean.py": MENDED, "sub/reversed.py": REVERSED})


def test_exit_status_and_summary(project):
    done = cudalint("--output-format", "concise", cwd=project)
    assert done.returncode == 1
    assert [line.split(" `")[0] for line in done.stdout.splitlines()] == [
        "bug.py:7:7: CUD101",
        f"sub{os.sep}reversed.py:8:7: CUD104",
    ]
    assert done.stderr == "2 findings in 3 files. --fix would mend 1, and --unsafe-fixes 1 more.\n"
    assert cudalint("clean.py", cwd=project).returncode == 0
    quiet = cudalint("--exit-zero", "--quiet", cwd=project)
    assert (quiet.returncode, quiet.stderr) == (0, "")


def test_the_full_format(project):
    assert cudalint("bug.py", cwd=project).stdout == (
        "bug.py:7:7: CUD101 `end` may still be pending, so this raises whenever the GPU is busy\n"
        "  |\n"
        "6 | end.record()\n"
        "  | - recorded here, and not awaited since\n"
        "7 | print(start.elapsed_time(end))\n"
        "  |       ^^^^^^^^^^^^^^^^^^^^^^^\n"
        "  |\n"
        "  = safe fix: wait for `end` first\n"
        "  + end.synchronize()\n\n"
    )


def test_the_json_format(project):
    (finding,) = findings("bug.py", cwd=project)
    assert finding | {"message": ""} == {
        "code": "CUD101",
        "rule": "unfinished-event",
        "severity": "error",
        "message": "",
        "path": "bug.py",
        "cell": None,
        "line": 7,
        "column": 7,
        "end_line": 7,
        "end_column": 30,
        "notes": [{"path": "bug.py", "line": 6, "message": "recorded here, and not awaited since"}],
        "fix": {"safety": "safe", "description": "wait for `end` first"},
    }
    assert findings("clean.py", cwd=project) == []


@pytest.mark.parametrize(("env", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(project, env, is_coloured):
    ours, theirs = pty.openpty()
    options = {"capture_output": False, "stdout": theirs, "env": {"TERM": "xterm", **env}}
    cudalint("bug.py", cwd=project, **options)
    assert (b"\x1b[" in os.read(ours, 65536)) == is_coloured


@pytest.mark.parametrize("output_format", ["full", "concise"])
def test_the_users_text_stays_text(tmp_path, output_format):
    write(tmp_path, {"a\x1b[2J\n.py": BUG.replace("(end))", "(end))  # \x1b[31m [red]")})
    output = cudalint("--output-format", output_format, cwd=tmp_path).stdout
    assert "\x1b" not in output
    assert output.startswith("a\\x1b[2J\\n.py:7:7")


def test_fix_applies_only_safe_fixes_unless_asked(project):
    assert cudalint("--fix", cwd=project).returncode == 1
    assert (project / "bug.py").read_text() == MENDED
    assert (project / "sub/reversed.py").read_text() == REVERSED
    assert cudalint("--fix", "--unsafe-fixes", cwd=project).returncode == 0
    assert (project / "sub/reversed.py").read_text() == MENDED


def test_diff_writes_nothing_and_git_can_apply_it(project):
    write(project, {"bug.py": BUG.rstrip()})
    done = cudalint("--diff", "bug.py", cwd=project)
    assert (done.returncode, (project / "bug.py").read_text()) == (1, BUG.rstrip())
    subprocess.run(["git", "apply", "-p0"], input=done.stdout, text=True, cwd=project, check=True)
    assert (project / "bug.py").read_text() == MENDED.rstrip()


def test_standard_input(project):
    done = cudalint("-", "--stdin-filename", "x.py", "--output-format=json", input=BUG, cwd=project)
    assert [finding["path"] for finding in json.loads(done.stdout)] == ["x.py"]
    assert cudalint("-", "--fix", input=BUG, cwd=project).stdout == MENDED
    assert cudalint("-", "--fix", input="x = 1", cwd=project).stdout == "x = 1"


@pytest.mark.parametrize(
    ("flags", "codes"),
    [
        ([], ["CUD101", "CUD104"]),
        (["--strict"], ["CUD101", "CUD206", "CUD104"]),
        (["--select", "CUD2"], []),
        (["--select", "CUD2", "--strict"], ["CUD206"]),
        (["--select", "unproven-device,CUD104"], ["CUD206", "CUD104"]),
        (["--extend-select", "CUD206", "--ignore", "CUD1"], ["CUD206"]),
        (["--ignore", "CUD1", "--extend-select", "CUD101"], ["CUD101"]),
    ],
)
def test_selection(project, flags, codes):
    write(project, {"strict.py": STRICT_ONLY})
    assert [code for _, code in codes_by_path(*flags, cwd=project)] == codes


@pytest.mark.parametrize(
    ("flags", "wrong", "nearest"),
    [
        (["--select", "CUD1O1"], "CUD1O1", "CUD101"),
        (["--ignore", "unfinished_events"], "unfinished_events", "unfinished-event"),
        (["--fixx"], "--fixx", "--fix"),
        (["--output-format", "jsn"], "jsn", "json"),
        (["bugs.py"], "bugs.py", "bug.py"),
        (["explain", "wrong-devise"], "wrong-devise", "wrong-device"),
    ],
)
def test_a_mistake_gets_one_line_with_the_nearest_choice(project, flags, wrong, nearest):
    done = cudalint(*flags, cwd=project)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert f"'{wrong}'" in done.stderr
    assert f"did you mean '{nearest}'" in done.stderr


def test_a_bad_file_does_not_stop_the_others(project):
    bad = {"a.py": BUG + "def (", "b.py": BUG.encode() + b"# \xff", "c.py": BUG + "\0"}
    write(project, {**bad, "no_gpu_code.py": "def ("})
    reported = findings(cwd=project)
    assert [f["path"] for f in reported if f["code"] == "CUD900"] == list(bad)
    assert "not valid utf-8" in reported[1]["message"]
    assert {"CUD101", "CUD104"} < {finding["code"] for finding in reported}


def test_a_file_with_no_gpu_code_imports_nothing_heavy(tmp_path):
    write(tmp_path, {"a.py": "x = 1\n"})
    names = imported_by_a_run(tmp_path)
    assert "cudalint.engine.running.lint" in names
    assert not names & {
        "libcst",
        "rich",
        "torch",
        "multiprocessing",
        "cudalint.flow",
        "dataclasses",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="workers inherit the patch only by forking")
def test_the_death_of_a_worker_costs_only_its_file(tmp_path):
    write(tmp_path, {f"src/{n:02}.py": BUG for n in range(20)})
    dies = """
        import os, sys
        from cudalint.cli.main import main
        from cudalint.engine.running import files

        process = files.process_bytes

        def process_or_die(path, *rest):
            return os.kill(os.getpid(), 9) if path.endswith("07.py") else process(path, *rest)

        files.process_bytes = process_or_die
        sys.exit(main())
    """
    write(tmp_path, {"dies.py": dies})
    done = run_module("dies", "src", "--jobs", "2", "--output-format", "json", cwd=tmp_path)
    reported = json.loads(done.stdout)
    assert [f["code"] for f in reported] == ["CUD101"] * 7 + ["CUD900"] + ["CUD101"] * 12
    assert "killed by signal 9" in reported[7]["message"]


@pytest.mark.skipif(sys.platform != "linux", reason="workers inherit the patch only by forking")
def test_a_full_worker_gives_way_to_a_new_one_and_no_file_is_lost(tmp_path):
    write(tmp_path, {f"src/{n:02}.py": BUG for n in range(40)})
    fills = """
        import os, sys
        from cudalint.cli.main import main
        from cudalint.engine.running import files, garbage

        process, done = files.process_bytes, []

        def process_and_tell(path, *rest):
            done.append(path)
            os.write(2, f"{os.getpid()}\\n".encode())
            return process(path, *rest)

        files.process_bytes, garbage.is_crowded = process_and_tell, lambda: len(done) >= 9
        sys.exit(main())
    """
    write(tmp_path, {"fills.py": fills})
    done = run_module("fills", "src", "-q", "--jobs", "2", "--output-format", "json", cwd=tmp_path)
    assert [f["path"] for f in json.loads(done.stdout)] == [f"src/{n:02}.py" for n in range(40)]
    workers = done.stderr.split()
    assert (len(workers), max(map(workers.count, workers))) == (40, 9)


def test_check_is_no_verb_unless_it_is_a_path(tmp_path):
    done = cudalint("check", ".", cwd=tmp_path)
    assert (done.returncode, "no verb 'check'" in done.stderr) == (2, True)
    write(tmp_path, {"check/a.py": BUG})
    done = cudalint("check", "-q", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, "")
