"""How a program is started, watched and ended. None of this needs a GPU."""

import os
import signal
import sys
import threading
import time
from pathlib import Path
from textwrap import indent

import pytest

from cudalint.runtime import program, session
from cudalint.runtime.verify.instrument import instrumented
from cudalint.runtime.verify.trial import Request, Trial

from support import BUG, MENDED, cudalint, run_module, started, wait_until, write

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session.write_plan(str(tmp_path), {})
    return str(tmp_path)


def is_alive(pid):
    """A process that is dying has no command line any more."""
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


@pytest.mark.parametrize("command", ["run", "verify"])
@pytest.mark.torch
def test_no_gpu_and_no_torch_are_told_apart(tmp_path, command):
    write(tmp_path, {"a.py": BUG, "hide/torch.py": "import torch_is_absent"})
    done = cudalint(command, "a.py", cwd=tmp_path, env=NO_GPU)
    assert (done.returncode, done.stderr) == (
        2,
        "cudalint: this command needs a GPU, and torch finds none\n",
    )
    done = cudalint(command, "../a.py", cwd=tmp_path / "hide")
    assert (done.returncode, done.stderr.count("\n"), "needs torch" in done.stderr) == (2, 1, True)


def test_an_old_torch_is_refused_in_one_line(tmp_path):
    old = "__version__ = '2.3.1+cu121'\nclass cuda: is_available = device_count = lambda: 1"
    done = cudalint("run", "-c", "pass", cwd=write(tmp_path, {"torch.py": old}))
    refusal = "cudalint: this needs torch 2.4 or later, and 2.3.1+cu121 is installed\n"
    assert (done.returncode, done.stderr) == (2, refusal)


@pytest.mark.torch
def test_the_pytest_flag_with_no_gpu_is_a_usage_error(tmp_path):
    plugin = ["-p", "cudalint.pytest_plugin"]
    env = NO_GPU | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    write(
        tmp_path,
        {"test_a.py": "import sys\ndef test_light(): assert 'cudalint.runtime' not in sys.modules"},
    )
    assert run_module("pytest", *plugin, cwd=tmp_path, env=env).returncode == 0
    done = run_module("pytest", *plugin, "--cudalint", cwd=tmp_path, env=env)
    assert (done.returncode, "needs a GPU" in done.stderr) == (pytest.ExitCode.USAGE_ERROR, True)


@pytest.mark.parametrize(
    ("arguments", "status", "output"),
    [
        (["-c", "import sys; print(sys.argv[1:]); sys.exit(7)", "--fix"], 7, "['--fix']"),
        (["-c", "1 / 0"], 1, "ZeroDivisionError"),
        (["-c", "import os; os.abort()"], 128 + signal.SIGABRT, ""),
        (["missing.py"], 2, "can't open file"),
    ],
)
def test_its_output_and_status_are_its_own(folder, capfd, arguments, status, output):
    assert program.run(arguments, folder) == (status, "exit")
    assert output in "".join(capfd.readouterr())


def test_the_users_own_sitecustomize_still_runs(folder, capfd, monkeypatch):
    write(Path(folder), {"theirs/sitecustomize.py": "print('theirs')"})
    monkeypatch.setenv("PYTHONPATH", "theirs", prepend=os.pathsep)
    program.run(["-c", "pass"], folder)
    assert capfd.readouterr().out == "theirs\n"


STRAY = """
import os, signal, time
if not os.fork():
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print(os.getpid(), flush=True)
    open("started", "w")
time.sleep(600)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="stray processes are found through /proc")
@pytest.mark.parametrize("cause", ["seen", "interrupt"])
def test_no_process_is_left_behind(folder, capfd, cause):
    def interrupt():
        while not os.path.exists("started"):
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGTERM)

    if cause == "interrupt":
        threading.Thread(target=interrupt, daemon=True).start()
    ending = program.run(
        ["-c", STRAY], folder, is_done=lambda: cause == "seen" and os.path.exists("started")
    )
    assert ending.cause == cause
    assert not is_alive(int(capfd.readouterr().out))


def test_a_timeout_ends_it(folder):
    assert program.run(["-c", "while True: pass"], folder, timeout=0.2).cause == "timeout"


@pytest.mark.usefixtures("either_gpu")
def test_a_program_that_runs_out_of_time_fails_the_command(tmp_path):
    done = cudalint("run", "--timeout", "0.2", "-c", "while True: pass", cwd=tmp_path)
    assert (done.returncode, "stopped at the time limit" in done.stdout) == (124, True)


@pytest.mark.usefixtures("either_gpu")
def test_killing_the_command_ends_the_program_and_its_ranks(tmp_path):
    code = """if 1:
        import os, signal, time
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if not os.fork():
            os.setsid()
        open(str(os.getpid()), "w").close()
        time.sleep(300)
    """
    process = started("run", "-c", code, cwd=tmp_path)
    wait_until(lambda: len(os.listdir(tmp_path)) == 2)
    process.kill()
    process.wait()
    wait_until(lambda: not any(map(is_alive, os.listdir(tmp_path))))


@pytest.mark.usefixtures("either_gpu")
def test_a_lucky_test_that_was_expected_to_fail_fails_the_run(tmp_path):
    lucky = BUG.replace("print(", "import time; time.sleep(0.05)\nprint(")
    test = "import pytest\n@pytest.mark.xfail\ndef test_lucky():\n" + indent(lucky, "    ")
    write(tmp_path, {"test_a.py": test})
    flags, env = ["-p", "cudalint.pytest_plugin"], {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = run_module("pytest", *flags, "--cudalint", cwd=tmp_path, env=env)
    assert (done.returncode, "1 failed" in done.stdout) == (1, True)


def test_verify_finds_the_files_that_a_script_loads_and_leaves_them_untouched(folder, capfd):
    script = "import sys, helper\nprint(__name__, __file__, sys.argv, sys.path[0])\n"
    helper = "def never_called():\n" + "".join(f"    {line}\n" for line in BUG.splitlines())
    write(Path(folder), {"app/main.py": script, "app/helper.py": helper, "app/unused.py": BUG})
    verdicts = Trial(Request(["app/main.py", "-x"], [], None, {}), lambda _: None).verdicts(1)
    assert [(v.finding.path, v.finding.line, v.verdict) for v in verdicts] == [
        ("app/helper.py", 8, "not-reached")
    ]
    assert (
        capfd.readouterr().out
        == f"__main__ {folder}/app/main.py ['app/main.py', '-x'] {folder}/app\n"
    )
    assert sorted(os.listdir("app")) == ["helper.py", "main.py", "unused.py"]


def test_fixed_code_keeps_the_users_line_numbers():
    tree = instrumented("a.py", BUG + "last()\n", MENDED + "last()\n", [], delays_all=False)
    assert [statement.lineno for statement in tree.body] == [1, 3, 4, 5, 6, 7, 7, 8]
