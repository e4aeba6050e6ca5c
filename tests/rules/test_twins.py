"""Code that only looks like a rule's fault is passed, and its faulty twin is not."""

from textwrap import dedent, indent

import pytest

from cudalint import lint_source
from cudalint.index.glance import glance_at
from cudalint.libraries import registry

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
    "a name that ends in a rank variable's": (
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
        f"def inner():\n    error, _ = {STATUS}\n    check(error)",
        f"def inner():\n    error, _ = {STATUS}\ncheck(error)",
        "CUD501",
    ),
    "a type of the runtime": ("runtime.cudaStream_t(0)", "runtime.cudaSetDevice(0)", "CUD501"),
    "a cast in a kernel": (
        'import time\nt = time.time()\nx.to(tl.float32) @ x\nz = "cuda"\nreturn time.time() - t',
        'import time\nt = time.time()\nz = "cuda"\nx.to(z) @ x\nreturn time.time() - t',
        "CUD301",
    ),
}


def codes(body):
    head = """
        import os, torch, triton
        from cuda.bindings import runtime

        @triton.jit
        def kernel(x): ...

        def work(x):
    """
    source = dedent(head).rstrip() + "\n" + indent(body, "    ")
    return {finding.code for finding in lint_source(source)}


@pytest.mark.parametrize(("harmless", "faulty", "code"), TWINS.values(), ids=TWINS)
def test_twins(harmless, faulty, code):
    assert codes(harmless) == set()
    assert code in codes(faulty)


def test_a_glance_sees_every_way_to_read_an_interval():
    def reads(meaning):
        return "read_interval" in (meaning.action, getattr(meaning.detail, "action", ""))

    programs = {
        f"import {each.package}\nx.{name.rpartition('.')[2]}(a, b)"
        for each in registry.LIBRARIES
        for table in (each.functions, *each.methods.values())
        for name in table
        if reads(table[name])
    }
    assert len(programs) > 5
    assert [each for each in programs if "read_interval" not in glance_at(each)["signs"]] == []
