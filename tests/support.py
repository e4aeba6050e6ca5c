"""What the tests share: the fixtures, their expectations, and the real command."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures"
FIXED = FIXTURES / "fixed"
TRACES = FIXTURES / "traces"
TORCHRUN = [
    "-m",
    "torch.distributed.run",
    "--standalone",
    "--local-addr=127.0.0.1",
    "--nproc-per-node=2",
]
PROGRAMS = sorted(path for path in FIXTURES.rglob("*.py") if FIXED not in path.parents)

BUG = """\
import torch

start = torch.cuda.Event(enable_timing=True)
end = torch.cuda.Event(enable_timing=True)
start.record()
end.record()
print(start.elapsed_time(end))
"""
MENDED = BUG.replace("print(", "end.synchronize()\nprint(")
REVERSED = MENDED.replace("start.elapsed_time(end)", "end.elapsed_time(start)")
STRICT_ONLY = """\
import torch

def warm_up(device):
    torch.ones(8, device=device).sum()
    torch.cuda.synchronize()
"""


def fixture_id(path):
    return path.relative_to(FIXTURES).as_posix()


def expected(text):
    return sorted(
        (number, code)
        for number, line in enumerate(text.split("\n"), 1)
        for marks in re.findall(r"# expect: (.*)", line)
        for code in re.findall(r"CUD\d+", marks)
    )


def flags_of(text):
    return " ".join(re.findall(r"(?m)^# flags: (.*)", text)).split()


def sites(findings):
    return sorted((finding["line"], finding["code"]) for finding in findings)


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
    return folder


def run_module(module, *arguments, cwd, env=(), **options):
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    plain = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "FORCE_COLOR")}
    return subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=cwd,
        env={**plain, "PYTHONPATH": path, "PYTHONIOENCODING": "utf-8", **dict(env)},
        **{"capture_output": True, "encoding": "utf-8", "timeout": 300, **options},
    )


def started(*arguments, cwd, env=(), **options):
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "cudalint", *map(str, arguments)]
    environment = {**os.environ, "PYTHONPATH": path, **dict(env)}
    return subprocess.Popen(command, cwd=cwd, env=environment, stderr=subprocess.PIPE, **options)


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def imported_by_a_run(cwd):
    imports = run_module("cudalint", cwd=cwd, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    return {line.rpartition("|")[2].strip() for line in imports.splitlines()}


def cudalint(*arguments, cwd, **options):
    done = run_module("cudalint", *arguments, cwd=cwd, **options)
    assert "Traceback" not in str(done.stderr), done.stderr
    return done


def findings(*arguments, cwd, **options):
    done = cudalint("--output-format", "json", *arguments, cwd=cwd, **options)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def codes_by_path(*arguments, cwd):
    return [(Path(each["path"]).as_posix(), each["code"]) for each in findings(*arguments, cwd=cwd)]


def runtime_report(command, *arguments, cwd, **options):
    """The program's own tracebacks are its output, so they are allowed here."""
    flags = ["--output-format=json", "--output-file=report.json"]
    done = run_module("cudalint", command, *flags, *arguments, cwd=cwd, **options)
    assert (cwd / "report.json").exists(), done.stderr
    return json.loads((cwd / "report.json").read_text()), done
