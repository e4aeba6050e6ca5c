"""Times cudalint beside `ruff check --no-cache` on torch's sources, in one run.

    python benchmarks/speed.py [--runs N] [--limit RATIO]

It needs `ruff` and `cudalint` on the PATH, and fetches the sources into `.corpus/` once.
"""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import time

from sources import fetch

TORCH = "torch==2.13.0"
COMMANDS = {
    "ruff": ["ruff", "check", "--no-cache", "--isolated", "--no-respect-gitignore", "--exit-zero"],
    "cudalint": ["cudalint", "--isolated", "--exit-zero"],
}


def measure(command):
    """Seconds for the whole process, and the peak megabytes of it or of any one worker."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - began, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--limit", type=float, default=4, help="fail above this ratio")
    options = parser.parse_args()
    folder = fetch(TORCH)
    samples = {name: [] for name in COMMANDS}
    # The tools take turns, so that a busy moment falls on both. The first round warms the disk.
    for _ in range(options.runs + 1):
        for name, command in COMMANDS.items():
            samples[name].append(measure([*command, "--output-format=concise", str(folder)]))
    seconds = {name: statistics.median(s for s, _ in runs[1:]) for name, runs in samples.items()}
    print(f"{TORCH}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name, runs in samples.items():
        print(f"{name:9} {seconds[name]:6.2f} s {max(memory for _, memory in runs):5.0f} MB")
    ratio = seconds["cudalint"] / seconds["ruff"]
    print(f"cudalint takes {ratio:.2f} times as long as ruff (median of {options.runs})")
    return int(ratio > options.limit)


if __name__ == "__main__":
    sys.exit(main())
