"""Installs each tool in a virtual environment of its own, so that none slows another."""

import platform
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".peers" / platform.python_version()
FLAKE8 = "flake8==7.5.0"
REQUIREMENTS = {
    "ruff": ["ruff==0.17.8"],
    "flake8": [FLAKE8],
    "cudalint": [FLAKE8, str(ROOT)],
}


def install(name):
    """Gives the folder of its commands. This checkout is installed afresh, as users get it."""
    commands = FOLDER / name / "bin"
    pip = [commands / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if not (commands / name).exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", FOLDER / name], check=True)
        subprocess.run([*pip, *REQUIREMENTS[name]], check=True)
    elif name == "cudalint":
        subprocess.run([*pip, "--force-reinstall", "--no-deps", ROOT], check=True)
    return commands
