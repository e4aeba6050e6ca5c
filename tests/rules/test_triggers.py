"""Code that cannot have a rule's fault is not run, and its faulty twin is."""

from textwrap import dedent, indent

import pytest

from cudalint import lint_source
from cudalint.flow.gpu.state.machine import Machine
from cudalint.libraries import registry
from cudalint.rules.common.clues import READS_AN_INTERVAL

WORK = "x = torch.ones(8, device={}) * 2\n"
WAIT = "torch.cuda.synchronize()\n"
ON_A_SECOND = WORK.format('"cuda:1"')
ON_A_RANK = WORK.format("int(os.environ['LOCAL_RANK'])")
LAUNCH = "kernel[(1,)](x)\n"
STATUS = "runtime.cudaGetDevice(len(x))"
ON_A_SIDE_STREAM = WORK.format('"cuda"') + "side = torch.cuda.Stream()\nwith {}:\n    y = x @ x"
TWINS = {
    "a site in an f-string's text": (
        'print(f"{x}.elapsed_time(end)")',
        'a = torch.cuda.Event()\na.record()\nprint(f"{{}} {a.elapsed_time(a)}")',
        "CUD101",
    ),
    "evidence in prose": ('"""Not for cuda:1."""\n' + WAIT, ON_A_SECOND + WAIT, "CUD201"),
    "a name that ends in the clue": (
        'print("set LOCAL_RANK")\n' + WAIT,
        'n = int(os.environ["OMPI_COMM_WORLD_LOCAL_RANK"])\n' + WORK.format("n") + WAIT,
        "CUD201",
    ),
    "a test of the count": (
        "assert torch.cuda.device_count() > 0\n" + WAIT,
        "for n in range(torch.cuda.device_count()):\n    " + WORK.format("(n)") + WAIT,
        "CUD201",
    ),
    "the current device": (
        WORK.format('f"cuda:{torch.cuda.current_device()}"') + WAIT,
        "n = int(os.environ['RANK'])\n" + WORK.format('f"cuda:{n}"') + WAIT,
        "CUD201",
    ),
    "a stream that names its device": (
        ON_A_RANK + "torch.cuda.current_stream(x.device).synchronize()",
        ON_A_RANK + "torch.cuda.current_stream().synchronize()",
        "CUD201",
    ),
    "a tensor's own device": (
        "with torch.cuda.device(x.device):\n    " + LAUNCH,
        "with torch.cuda.device(int(os.environ['RANK'])):\n    " + WORK.format('"cuda"') + LAUNCH,
        "CUD204",
    ),
    "an event that is recorded at once": (
        "a = torch.cuda.Event()\na.record()\na.synchronize()",
        "a = torch.cuda.Event()\na.record()\nb = torch.cuda.Event()\nb.synchronize()",
        "CUD103",
    ),
    "pinned memory with no name": (
        'y = x.pin_memory().to("cuda", non_blocking=True)\nx.zero_()',
        'x = x.pin_memory()\ny = x.to("cuda", non_blocking=True)\nx.zero_()',
        "CUD405",
    ),
    "a function that is called stream": (
        "side = torch.cuda.Stream()\ndef stream(x): ...",
        ON_A_SIDE_STREAM.format("torch.cuda.stream(side)"),
        "CUD401",
    ),
    "an asynchronous context": (
        "side = torch.cuda.Stream()\nasync def inner():\n    async with side: ...",
        ON_A_SIDE_STREAM.format("side"),
        "CUD401",
    ),
    "a status that is an argument": (
        "check(\n    torch.cuda.cudart().cudaProfilerStart()\n)",
        "check(\n    torch.cuda.cudart().cudaProfilerStart()\n)\n"
        "torch.cuda.cudart().cudaProfilerStop()",
        "CUD501",
    ),
    "a status that is returned": (f"return {STATUS}", f"return {STATUS}[1]", "CUD501"),
    "a status that is tested next": (
        f"error, size = {STATUS}\nif error: raise OSError",
        f"error, size = {STATUS}\nif x.error: raise OSError",
        "CUD501",
    ),
    "a status that is handed on next": (
        f"(error,) = {STATUS}\ncheck(int(error))",
        f"(error,) = {STATUS}\ncheck(error=1)",
        "CUD501",
    ),
    "a status that another scope cannot read": (
        f"def inner():\n    error = {STATUS}\n    check(error)",
        f"def inner():\n    error = {STATUS}\ncheck(error)",
        "CUD501",
    ),
    "a type of the runtime": ("runtime.cudaStream_t(0)", "runtime.cudaFree(0)", "CUD501"),
    "a cast in a kernel": (
        'import time\nt = time.time()\ny = x.to(tl.float32) @ x\nz = "cuda"\nt = time.time() - t',
        'import time\nt = time.time()\nz = "cuda"\ny = x.to(z) @ x\nt = time.time() - t',
        "CUD301",
    ),
}


def lint(body, monkeypatch):
    """The codes found, and whether any statement was run."""
    ran, execute = [], Machine.execute
    monkeypatch.setattr(Machine, "execute", lambda *given: ran.append(1) or execute(*given))
    head = """
        import os, torch, triton
        from cuda.bindings import runtime

        @triton.jit
        def kernel(x): ...

        def work(x):
    """
    source = dedent(head).rstrip() + "\n" + indent(body, "    ")
    return {finding.code for finding in lint_source(source)}, bool(ran)


@pytest.mark.parametrize(("harmless", "faulty", "code"), TWINS.values(), ids=TWINS)
def test_twins(harmless, faulty, code, monkeypatch):
    assert lint(harmless, monkeypatch) == (set(), False)
    assert code in lint(faulty, monkeypatch)[0]


def test_every_table_reads_an_interval_by_a_name_that_triggers_the_rules():
    def reads(meaning):
        return "read_interval" in (meaning.action, getattr(meaning.detail, "action", ""))

    tables = [t for each in registry.LIBRARIES for t in (each.functions, *each.methods.values())]
    calls = {f"x.{name}(a, b)" for table in tables for name in table if reads(table[name])}
    sites = READS_AN_INTERVAL.sites
    assert len(calls) > 5
    assert [call for call in calls if not any(list(clue.offsets(call)) for clue in sites)] == []
