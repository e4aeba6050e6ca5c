"""Odd files and early endings, which must never hang or leave a traceback."""

import os
import signal
import subprocess
import sys
from functools import partial

import pytest

from support import BUG, MENDED, codes_by_path, cudalint, findings, started, wait_until, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes, links and signals")


def test_link_loops_and_named_pipes(tmp_path):
    write(tmp_path, {"a.py": BUG})
    os.symlink(".", tmp_path / "here")
    os.symlink("loop.py", tmp_path / "loop.py")
    os.mkfifo(tmp_path / "pipe.py")
    assert codes_by_path(cwd=tmp_path) == [("a.py", "CUD101")]
    named = codes_by_path("loop.py", "pipe.py", cwd=tmp_path)
    assert named == [("loop.py", "CUD900"), ("pipe.py", "CUD900")]


def test_a_script_with_no_suffix_and_a_name_that_is_not_ascii(tmp_path):
    write(tmp_path, {"größe/训练": (BUG.replace("end", "конец")).encode()})
    (finding,) = findings("größe/训练", cwd=tmp_path)
    assert (finding["line"], finding["end_column"]) == (7, 32)
    assert cudalint("--fix", "größe/训练", cwd=tmp_path).returncode == 0


def test_a_closed_output_pipe(tmp_path):
    process = started(cwd=write(tmp_path, {"a.py": BUG}), stdout=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_leaves_the_files_as_they_were(tmp_path):
    """Opening the pipe shows that the command has started, and holds it there."""
    os.mkfifo(tmp_path / "known.json")
    # A shell's background job ignores the signal, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    write(tmp_path, {"a.py": BUG})
    process = started("--fix", "--baseline=known.json", cwd=tmp_path, preexec_fn=heed)
    with open(tmp_path / "known.json", "w"):
        process.send_signal(signal.SIGINT)
    # Closing the pipe ends a read that began just after the signal came.
    assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert (tmp_path / "a.py").read_text() == BUG


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_fixes_are_written(tmp_path, number):
    names = [f"{index:03}.py" for index in range(120)]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = started("--fix", cwd=write(tmp_path, dict.fromkeys(names, BUG)), preexec_fn=heed)
    wait_until(lambda: (tmp_path / names[0]).read_text() == MENDED)
    process.send_signal(number)
    said, status = process.stderr.read().decode(), process.wait()
    count = sum((tmp_path / name).read_text() == MENDED for name in names)
    assert sorted(os.listdir(tmp_path)) == names
    if count == len(names):
        pytest.skip("the disk was so quick that every fix was written before the signal came")
    assert (said, status) == (f"Interrupted. Fixed {count} of 120 files.\n", 128 + number)


@pytest.mark.parametrize("arguments", [["--fix"], ["--diff", "--output-file=x"], ["explain"]])
def test_a_closed_standard_output(tmp_path, arguments):
    write(tmp_path, {"a.py": BUG})
    process = started(*arguments, cwd=tmp_path, preexec_fn=partial(os.close, 1))
    assert (process.stderr.read(), process.wait()) == (b"cudalint: standard output is closed\n", 2)
    assert (tmp_path / "a.py").read_text() == BUG


def test_a_closed_standard_error(tmp_path):
    done = cudalint(cwd=write(tmp_path, {"a.py": BUG}), preexec_fn=partial(os.close, 2))
    assert (done.returncode, "CUD101" in done.stdout) == (1, True)
