"""Times whole processes of cudalint and of its peers, in one run, and checks the targets.

    python benchmarks/speed.py [--rounds N] [--only WORD] [--slow-peers]

It installs the tools into `.peers/`, and fetches the sources into `.corpus/`, once. It fails if a
target is missed.
"""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache
from typing import NamedTuple

import peers
from sources import CORPUS, PINS, fetch

MOST_MEGABYTES = 300
RUFF_FLAGS = ["check", "--no-cache", "--isolated", "--no-respect-gitignore", "--exit-zero"]
# Each is the environment that it is in, its command, and its flags.
TOOLS = {
    "cudalint": ("cudalint", "cudalint", ["--isolated", "--exit-zero", "--output-format=concise"]),
    "ruff": ("ruff", "ruff", [*RUFF_FLAGS, "--output-format=concise"]),
    "flake8": ("flake8", "flake8", ["--isolated", "--exit-zero"]),
    "flake8 with the plugin": ("cudalint", "flake8", ["--isolated", "--exit-zero"]),
    "TorchFix": ("torchfix", "torchfix", []),
    "python -c pass": ("cudalint", "python", ["-c", "pass"]),
}


class Case(NamedTuple):
    title: str
    paths: list[str]
    peer: str
    most: float | None
    """The target, as a multiple of the peer's time."""
    others: tuple[str, ...] = ()
    slow: tuple[str, ...] = ()
    """These take minutes, and run once."""
    subject: str = "cudalint"
    repeats: int = 1
    """Of each round, for what is so short that noise would hide it."""


TUTORIAL = str(peers.ROOT / "fixtures/tutorial.py")
PACKAGES = [pin.partition("==")[0] for pin in PINS]
CASES = (
    Case(
        "a file with no GPU code",
        ["timm/timm/scheduler/scheduler_factory.py"],
        "python -c pass",
        8,
        ("ruff", "flake8"),
        repeats=8,
    ),
    Case("a file with a finding", [TUTORIAL], "python -c pass", None, ("ruff", "flake8")),
    Case("torch's sources", ["torch"], "ruff", 2, slow=("flake8",), repeats=3),
    Case("the whole corpus", PACKAGES, "ruff", 2, slow=("flake8",)),
    Case("torch/distributed", ["torch/torch/distributed"], "TorchFix", 1 / 50, slow=("TorchFix",)),
    Case("timm", ["timm"], "flake8", 1.10, subject="flake8 with the plugin"),
)


class Sample(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the process, or of any one of its workers."""


installed = cache(peers.install)


def measure(tool, paths):
    environment, name, flags = TOOLS[tool]
    command = [installed(environment) / name, *flags, *paths]
    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=CORPUS, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        errors.seek(0)
        message = errors.read().decode(errors="replace")
    # TorchFix has no way to exit with 0 when it has findings.
    has_finished = tool == "TorchFix" and "Finished checking" in message
    if status and not has_finished:
        sys.exit(f"{tool} failed:\n{message[-2000:]}")
    return Sample(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def sample(case, rounds, with_slow_peers):
    """The tools take turns, so that a busy moment falls on all. A first run warms the disk."""
    quick = [tool for tool in (case.subject, case.peer, *case.others) if tool not in case.slow]
    measure(quick[-1], case.paths)
    samples = {tool: [] for tool in quick}
    for _ in range(rounds * case.repeats):
        for tool in quick:
            samples[tool].append(measure(tool, case.paths))
    for tool in case.slow:
        if with_slow_peers or tool == case.peer:
            samples[tool] = [measure(tool, case.paths)]
    return {
        tool: Sample(statistics.median(s.seconds for s in runs), max(s.megabytes for s in runs))
        for tool, runs in samples.items()
    }


def as_multiple(ratio):
    return f"{ratio:.2f} times" if ratio > 0.1 else f"1/{1 / ratio:.0f}"


def report(case, results):
    """Prints the case's rows, and says whether it met its targets."""
    own = results[case.subject]
    is_met = own.megabytes <= MOST_MEGABYTES
    for tool, (seconds, megabytes) in results.items():
        ratio = own.seconds / seconds
        verdict = "" if tool == case.subject else as_multiple(ratio)
        if tool == case.peer and case.most:
            is_met &= ratio <= case.most
            outcome = "met" if ratio <= case.most else "**missed**"
            verdict += f" (target {as_multiple(case.most)}: {outcome})"
        title = case.title if tool == case.subject else ""
        print(
            f"| {title} | {tool} | {seconds:.3g} s | {megabytes:.0f} MB | {verdict} |", flush=True
        )
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", metavar="WORD", help="the cases with it in the title")
    parser.add_argument("--slow-peers", action="store_true", help="also flake8 on the large inputs")
    options = parser.parse_args()
    cases = [case for case in CASES if options.only in case.title]
    if not cases or options.rounds < 1:
        parser.error("that leaves nothing to run")
    wanted = {path.partition("/")[0] for case in cases for path in case.paths}
    CORPUS.mkdir(exist_ok=True)
    for pin, package in zip(PINS, PACKAGES, strict=True):
        if package in wanted:
            fetch(pin)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Input | Tool | Time | Peak memory | cudalint's time against it |")
    print("|---|---|--:|--:|---|")
    met = [report(case, sample(case, options.rounds, options.slow_peers)) for case in cases]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
