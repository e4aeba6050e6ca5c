"""Times whole processes of cudalint and of its peers, in one run, and checks the targets.

    python benchmarks/speed.py [--rounds N] [--only WORD] [--slow-peers]

It installs the tools into `.peers/`, and fetches the sources into `.corpus/`, once. It fails if a
target is missed.
"""

import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from typing import NamedTuple

import peers
from sources import PINS, copied

MOST_MEGABYTES = 600
RUFF_FLAGS = ["check", "--no-cache", "--isolated", "--no-respect-gitignore", "--exit-zero"]
# Each is the environment that it is in, its command, and its flags.
TOOLS = {
    "cudalint": ("cudalint", "cudalint", ["--isolated", "--exit-zero", "--output-format=concise"]),
    "ruff": ("ruff", "ruff", [*RUFF_FLAGS, "--output-format=concise"]),
    "flake8": ("flake8", "flake8", ["--isolated", "--exit-zero"]),
    "flake8 with the plugin": ("cudalint", "flake8", ["--isolated", "--exit-zero"]),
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
    is_cold: bool = False
    """Whether cudalint's cache is emptied before each run. Such a case has one round."""
    edited: str = ""
    """A file that gets a new last line before each run."""


TUTORIAL = str(peers.ROOT / "fixtures/tutorial.py")
PACKAGES = [pin.partition("==")[0] for pin in PINS]
PLAIN_FILE = "timm/timm/scheduler/scheduler_factory.py"
EDITED_FILE = "torch/torch/distributed/fsdp/_exec_order_utils.py"
CASES = (
    Case("a file with no GPU code", [PLAIN_FILE], "python -c pass", 8, ("ruff",), repeats=8),
    Case("a file with a finding, cold", [TUTORIAL], "python -c pass", None, is_cold=True),
    Case("torch's sources, cold", ["torch"], "ruff", 8, slow=("flake8",), is_cold=True),
    Case("torch's sources, warm", ["torch"], "ruff", 1),
    Case("torch's sources, one file edited", ["torch"], "ruff", 1, edited=EDITED_FILE),
    Case("the whole corpus, cold", PACKAGES, "ruff", 10, slow=("flake8",), is_cold=True),
    Case("timm, warm", ["timm"], "flake8", 1.15, subject="flake8 with the plugin"),
)


class Sample(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the process, or of any one of its workers."""


installed = cache(peers.install)


def measure(tool, paths, folder, cache_folder):
    environment, name, flags = TOOLS[tool]
    command = [installed(environment) / name, *flags, *paths]
    variables = os.environ | {"CUDALINT_CACHE_DIR": str(cache_folder)}
    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=variables, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        errors.seek(0)
        if status:
            sys.exit(f"{tool} failed:\n{errors.read().decode(errors='replace')[-2000:]}")
    return Sample(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def sample(case, folder, rounds, with_slow_peers):
    """The tools take turns, so that a busy moment falls on all. A first run warms the caches."""
    quick, cache_folder = (case.subject, case.peer, *case.others), folder / ".cache"
    run = partial(measure, paths=case.paths, folder=folder, cache_folder=cache_folder)
    run(case.peer if case.is_cold else case.subject)
    samples = {tool: [] for tool in quick}
    for _ in range(1 if case.is_cold else rounds * case.repeats):
        if case.is_cold:
            shutil.rmtree(cache_folder, ignore_errors=True)
        if case.edited:
            with (folder / case.edited).open("a") as file:
                file.write("edits = None\n")
        for tool in quick:
            samples[tool].append(run(tool))
    samples |= {tool: [run(tool)] for tool in case.slow if with_slow_peers}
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
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Input | Tool | Time | Peak memory | cudalint's time against it |")
    print("|---|---|--:|--:|---|")
    with copied(pin for pin in PINS if pin.partition("==")[0] in wanted) as folder:
        met = [report(c, sample(c, folder, options.rounds, options.slow_peers)) for c in cases]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
