"""Fetches the Python sources of a pinned wheel. They are only ever parsed, never run."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

CORPUS = Path(__file__).resolve().parent.parent / ".corpus"
PINS = (Path(__file__).with_name("corpus") / "packages.txt").read_text().splitlines()


def fetch(pin):
    """`pin` is `name==version`, then any flags for pip."""
    folder = CORPUS / pin.partition("==")[0]
    if not folder.exists():
        CORPUS.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CORPUS) as scratch:
            download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
            subprocess.run(
                [*download, "--only-binary=:all:", "-d", scratch, *pin.split()], check=True
            )
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                sources = [name for name in wheel.namelist() if name.endswith(".py")]
                wheel.extractall(Path(scratch, "sources"), sources)
            Path(scratch, "sources").rename(folder)
    return folder


@contextmanager
def copied(pins):
    """Outside this repository, so that each package is a project of its own, and can be edited."""
    with tempfile.TemporaryDirectory() as scratch:
        for folder in map(fetch, pins):
            shutil.copytree(folder, Path(scratch, folder.name))
        yield Path(scratch)
