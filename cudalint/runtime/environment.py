"""Whether there is a torch and a GPU. A child is asked, so that the command holds no device."""

from __future__ import annotations

import re
import subprocess
import sys

from cudalint.core.errors import UsageError

LEAST_TORCH = (2, 4)
_PROBE = """import torch
print(torch.__version__, torch.cuda.device_count() if torch.cuda.is_available() else 0)"""


def gpu_count() -> int:
    done = subprocess.run(
        [sys.executable, "-c", _PROBE],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        cause = (done.stderr.strip().splitlines() or ["it crashed"])[-1]
        if "No module named 'torch'" in cause:
            raise UsageError(
                f"this command needs torch, which is not installed for {sys.executable}"
            )
        raise UsageError(f"this command needs torch, which fails to import: {cause}")
    version, count = done.stdout.split()[-2:]
    require_recent(version)
    return int(count)


def require_recent(version: str) -> None:
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < LEAST_TORCH:
        least = ".".join(map(str, LEAST_TORCH))
        raise UsageError(f"this needs torch {least} or later, and {version} is installed")


def require_gpu() -> int:
    count = gpu_count()
    if not count:
        raise UsageError("this command needs a GPU, and torch finds none")
    return count
