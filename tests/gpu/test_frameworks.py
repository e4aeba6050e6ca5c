"""`cudalint run` on programs that use the large frameworks, right and with a wait taken out."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from support import TORCHRUN, run_module, runtime_report, sites, write

pytestmark = pytest.mark.gpu
FOLDER = Path(__file__).with_name("programs")
PROGRAMS = {
    "generate": ("generate", ["a.py"], "transformers"),
    "Lightning": ("trainer", ["a.py"], "pytorch_lightning"),
    "FSDP": ("sharded", ["a.py", "first"], "torch"),
    "FSDP2": ("sharded", ["a.py", "second"], "torch"),
    "FSDP on two ranks": ("sharded", [*TORCHRUN, "a.py", "first"], "torch"),
    "compiled": ("compiled", ["a.py"], "triton"),
    "loader": ("loader", ["a.py"], "torch"),
    "CuPy": ("beside_cupy", ["a.py"], "cupy"),
}
each_program = pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)


def text_of(program):
    if not find_spec(program[2]):
        pytest.skip(f"needs {program[2]}")
    return (FOLDER / f"{program[0]}.py").read_text()


@each_program
def test_a_right_program_has_no_finding_and_the_same_results(tmp_path, program):
    write(tmp_path, {"a.py": text_of(program)})
    words = program[1]
    plain = run_module(*(words[1:] if words[0] == "-m" else ["a", *words[1:]]), cwd=tmp_path)
    assert plain.returncode == 0, plain.stderr
    report, watched = runtime_report("run", "--timeline", "t.json", *words, cwd=tmp_path)
    assert (report["findings"], watched.stdout) == ([], plain.stdout), watched.stderr
    assert report["watched"]["operations"] and "failed" not in str(report["unseen"]), report
    steps = {"sharded": "8 FSDP steps", "trainer": "24 optimizer steps"}.get(program[0], "")
    assert steps in report["timeline"][0]


@each_program
def test_a_missing_wait_is_reported_at_the_users_line(tmp_path, program):
    text = re.sub(r"\S.*# needed", "pass", text_of(program))
    lines = enumerate(text.split("\n"), 1)
    wanted = [(n, code) for n, line in lines for code in re.findall(r"# shows: (\w+)", line)]
    report, done = runtime_report("run", *program[1], cwd=write(tmp_path, {"a.py": text}))
    assert sites(report["findings"]) == wanted, (report, done.stderr)
    assert {each["path"] for each in report["findings"]} == {"a.py"}
