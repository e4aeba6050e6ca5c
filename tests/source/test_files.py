import os
import resource
import signal
import subprocess

import pytest

from cudalint.source import files

from support import BUG, MENDED, cudalint, findings, write


def test_a_fix_keeps_the_encoding_and_each_lines_ending(tmp_path):
    def saved(text):
        mixed = text.replace("record()\n", "record()\r\n")
        return f"# coding: latin-1\n\f\nname = 'é'\r{mixed}".encode("latin-1")

    write(tmp_path, {"a.py": saved(BUG)})
    cudalint("--fix", cwd=tmp_path)
    assert (tmp_path / "a.py").read_bytes() == saved(MENDED)


def test_a_fix_keeps_the_mode_and_writes_through_a_link(tmp_path):
    write(tmp_path, {"script": BUG})
    (tmp_path / "script").chmod(0o751)
    (tmp_path / "link.py").symlink_to("script")
    cudalint("--fix", "link.py", cwd=tmp_path)
    assert (tmp_path / "link.py").is_symlink()
    assert (tmp_path / "script").read_text() == MENDED
    assert (tmp_path / "script").stat().st_mode & 0o777 == 0o751


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))


@pytest.mark.parametrize("obstacle", ["read-only", "too large"])
def test_a_failed_write_is_reported_and_leaves_the_file_whole(tmp_path, obstacle):
    write(tmp_path, {"a.py": BUG})
    (tmp_path / "a.py").chmod(0o444 if obstacle == "read-only" else 0o644)
    limit = limit_file_size if obstacle == "too large" else None
    refusal, finding = findings(
        "--fix", cwd=tmp_path, preexec_fn=limit, env={"PYTHONDONTWRITEBYTECODE": "1"}
    )
    assert (refusal["code"], finding["code"]) == ("CUD900", "CUD101")
    assert obstacle in refusal["message"]
    assert (os.listdir(tmp_path), (tmp_path / "a.py").read_text()) == (["a.py"], BUG)


def test_a_file_that_changed_after_it_was_read_is_not_overwritten(tmp_path):
    write(tmp_path, {"a.py": "newer"})
    with pytest.raises(OSError, match="changed after it was read"):
        files.replace(str(tmp_path / "a.py"), b"older", b"fixed")
    assert (os.listdir(tmp_path), (tmp_path / "a.py").read_text()) == (["a.py"], "newer")


def test_a_fix_keeps_extended_attributes_and_leaves_other_hard_links_alone(tmp_path):
    path = write(tmp_path, {"a.py": BUG}) / "a.py"
    os.link(path, tmp_path / "other")
    os.utime(path, (0, 0))
    try:
        os.setxattr(path, "user.origin", b"here")
    except (OSError, AttributeError):
        pytest.skip("this file system has no extended attributes")
    cudalint("--fix", cwd=tmp_path)
    assert (path.read_text(), os.getxattr(path, "user.origin")) == (MENDED, b"here")
    assert path.stat().st_mtime > 0
    assert (tmp_path / "other").read_text() == BUG


@pytest.mark.parametrize("name", ["my bench.py", " a.py", "a\tb c.py"])
@pytest.mark.parametrize("tool", [["patch", "-p0"], ["git", "apply", "-p0"]], ids=["patch", "git"])
def test_a_diff_applies_whatever_the_file_is_called(tmp_path, name, tool):
    diff = cudalint("--diff", name, cwd=write(tmp_path, {name: BUG})).stdout
    subprocess.run(tool, input=diff, text=True, cwd=tmp_path, check=True)
    assert (tmp_path / name).read_text() == MENDED
