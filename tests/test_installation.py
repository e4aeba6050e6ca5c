"""Installs the project as users do: by pre-commit, from a wheel, an sdist and a git URL."""

import json
import os
import shutil
import subprocess
import sys
from textwrap import indent

import pytest

from support import BUG, MENDED, ROOT, write

CLEAN = {k: v for k, v in os.environ.items() if k != "PYTHONPATH" and not k.startswith("GIT_")}


def run(*command, cwd, check=True, **env):
    done = subprocess.run(command, cwd=cwd, env=CLEAN | env, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def commit_all(folder):
    run("git", "init", "-q", cwd=folder)
    run("git", "add", "-A", cwd=folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run("git", *identity, "-c", "commit.gpgsign=false", "commit", "-qm", "start", cwd=folder)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    shutil.copytree(ROOT / "cudalint", folder / "cudalint", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, folder)
    commit_all(folder)
    return folder


def test_the_hooks_through_pre_commit(clone, tmp_path):
    table = "[tool.cudalint]\nextend-exclude = ['vendor']"
    project = write(
        tmp_path / "project", {"a.py": BUG, "vendor/b.py": BUG, "pyproject.toml": table}
    )
    cells = json.dumps({"cells": [{"cell_type": "code", "source": BUG}]})
    pages = {"c.md": f"```\n{BUG}```", "c.rst": "::\n\n" + indent(BUG, " "), "c.ipynb": cells}
    commit_all(write(project, pages))
    command = [sys.executable, "-m", "pre_commit", "try-repo", clone, "--all-files"]
    done = run(*command, cwd=project, check=False, PRE_COMMIT_HOME=str(tmp_path / "cache"))
    lints, fixes = done.stdout.split("cudalint --fix...")
    assert "a.py:7:7: CUD101" in lints
    assert [name for name in pages if name in lints] == list(pages)
    assert "files were modified by this hook" in fixes
    assert [(project / name).read_text() for name in ("a.py", "vendor/b.py")] == [MENDED, BUG]


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_it_lints_and_fixes_without_torch(clone, tmp_path, source):
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    requirement = f"git+{clone.as_uri()}"
    if source != "git":
        run(sys.executable, "-m", "hatchling", "build", "-t", source, "-d", tmp_path, cwd=clone)
        (requirement,) = tmp_path.glob("cudalint-*")
    run(python, "-m", "pip", "install", "--no-compile", requirement, cwd=tmp_path)
    assert run(python, "-c", "import torch", cwd=tmp_path, check=False).returncode == 1
    write(tmp_path, {"a.py": BUG})
    assert "CUD101" in run(python.with_name("cudalint"), cwd=tmp_path, check=False).stdout
    run(python.with_name("cudalint"), "--fix", cwd=tmp_path)
    assert (tmp_path / "a.py").read_text() == MENDED
