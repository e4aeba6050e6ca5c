"""How many of the fixtures' faults `cudalint run` finds, beside PyTorch's sanitizer. Needs a GPU.

    python benchmarks/run_recall.py [--jobs N] [--sanitizer] [WORD ...]

A fault counts if its line runs, and it is of a kind that a run can report. The linter has no part
in it. With one GPU, the programs that need two run on two contexts, which needs `cc`.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from cudalint.rules.common.catalogue import SEEN_BY_A_RUN

ROOT = Path(__file__).resolve().parent.parent
TWO_CONTEXTS = ROOT / "tests/gpu/two_contexts"
KINDS = re.compile("|".join(code for code in SEEN_BY_A_RUN if code != "CUD601"))
LEAST_SHARE = 0.9
# Says at the end which of its lines ran. Those of other processes count as run.
TRACED = """
import atexit, runpy, sys, threading
ran, path = set(), sys.argv[1]
def trace(frame, *_):
    return (ran.add(frame.f_lineno) or trace) if frame.f_code.co_filename == path else None
sys.settrace(trace), threading.settrace(trace), sys.argv.pop()
atexit.register(lambda: print("RAN", sorted(ran)))
runpy.run_path(path, run_name="__main__")
"""


def python(*arguments, program, environment, **more):
    """In a folder of its own, since some write files."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(program, folder)
        Path(folder, "weights.bin").write_bytes(bytes(3 << 24))
        variables = os.environ | (environment if "2 GPUs" in program.read_text() else {}) | more
        command = [sys.executable, *arguments, program.name]
        done = subprocess.run(
            command, cwd=folder, env=variables, input="1\n", capture_output=True, text=True
        )
        report = Path(folder, "report.json")
        return done, json.loads(report.read_text()) if report.exists() else None


def judge(program, environment, with_the_sanitizer):
    """Its faults that ran, the findings, and whether the sanitizer saw a race."""
    text, run = program.read_text(), partial(python, program=program, environment=environment)
    flags = ["--output-format=json", "--output-file=report.json", "--timeout=120"]
    done, report = run("-m", "cudalint", "run", *flags)
    found = {(each["line"], each["code"]): each["message"] for each in report["findings"]}
    marked = enumerate(text.split("\n"), 1)
    faults = {
        (n, code) for n, line in marked for code in KINDS.findall(line.partition("expect")[2])
    }
    if faults - found.keys() and "spawn" not in text:
        ran = json.loads(re.search("RAN (.*)", run("-c", TRACED)[0].stdout)[1])
        faults = {fault for fault in faults if fault in found or fault[0] in ran}
    trouble = [each for each in report["unseen"] if "fail" in each or "this torch" in each]
    if report["status"] and program.name.startswith("ok"):
        trouble.append(done.stderr.strip().splitlines()[-1])
    races = faults and with_the_sanitizer and "CSAN" in run(TORCH_CUDA_SANITIZER="1")[0].stderr
    return faults, found, bool(races), trouble


def two_devices(folder):
    count = [sys.executable, "-c", "import torch; print(torch.cuda.device_count())"]
    if int(subprocess.check_output(count)) > 1:
        return {}
    library, source = f"{folder}/two_contexts.so", TWO_CONTEXTS / "two_contexts.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    path = os.pathsep.join(filter(None, [str(TWO_CONTEXTS), os.environ.get("PYTHONPATH")]))
    return {"LD_PRELOAD": library, "PYTHONPATH": path}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("words", nargs="*", help="only the programs with one in their name")
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--sanitizer", action="store_true")
    options = parser.parse_args()
    folders = [ROOT / "fixtures" / name for name in ("scripts", "applications")]
    programs = sorted(path for folder in folders for path in folder.glob("*.py"))
    programs = [each for each in programs if any(w in each.name for w in options.words or [""])]
    programs = [e for e in programs if e.name[:2] == "ok" or KINDS.search(e.read_text())]
    total = caught = false = sanitized = 0
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        run = partial(judge, environment=two_devices(folder), with_the_sanitizer=options.sanitizer)
        for program, (faults, found, races, trouble) in zip(
            programs, pool.map(run, programs), strict=True
        ):
            is_right = program.name.startswith("ok")
            total, caught = total + len(faults), caught + len(faults & found.keys())
            false, sanitized = false + len(found) * is_right, sanitized + races
            notes = [f"missed {each}" for each in sorted(faults - found.keys())] + trouble
            word = "FALSE" if is_right else "also"
            notes += [f"{word} {each} {found[each]}" for each in sorted(found.keys() - faults)]
            if notes:
                print(program.name, *notes, sep=" | ", flush=True)
    twins = sum(each.name.startswith("ok") for each in programs)
    print(f"{caught} of {total} faults found, and {false} findings in {twins} right programs")
    if options.sanitizer:
        print(f"PyTorch's sanitizer saw a race in {sanitized} of the faulty programs")
    return int(false > 0 or caught < total * LEAST_SHARE)


if __name__ == "__main__":
    sys.exit(main())
