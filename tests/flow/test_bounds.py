import pytest

from cudalint import lint_source
from cudalint.core.limits import LIMITS

from support import BUG, PROGRAMS, codes_by_path, cudalint, write

SETUP, READ = BUG.split("print")


def test_hundreds_of_branches_do_not_hide_a_finding():
    branches = "".join(f"if a{n} and b{n % 7}:\n    x{n % 5} = f({n})\n" for n in range(400))
    assert [f.code for f in lint_source(SETUP + branches + "print" + READ)] == ["CUD101"]


def test_mutually_recursive_helpers_end():
    helpers = "".join(
        f"def f{n}(e):\n    e.record()\n    f{(n + 1) % 40}(e)\n    f{(n + 7) % 40}(e)\n"
        for n in range(40)
    )
    source = helpers + SETUP + "f0(end)\nend.record()\nprint" + READ
    assert [f.code for f in lint_source(source)] == ["CUD101"]


def test_verbose_names_the_bound(tmp_path):
    chain = "".join(f"def f{n}():\n    f{n + 1}()\n" for n in range(20))
    write(
        tmp_path,
        {"a.py": f"{chain}def f20():\n    torch.cuda.synchronize()\n{SETUP}f0()\nprint{READ}"},
    )
    done = cudalint("--verbose", cwd=tmp_path)
    assert "a.py: the analysis hit its bound on call depth" in done.stderr
    assert done.returncode == 0


@pytest.mark.parametrize("count", [3, 14, 40])
def test_a_wait_on_one_of_too_many_streams_still_counts(count):
    choices = "".join(
        f"    if flags[{n}]:\n        stream = torch.cuda.Stream()\n" for n in range(count)
    )
    source = (
        "def timed(flags, stream):\n"
        f"{choices}"
        "    start, end = torch.cuda.Event(True), torch.cuda.Event(True)\n"
        "    start.record(stream), end.record(stream)\n"
        "    stream.synchronize()\n"
        "    return start.elapsed_time(end)\n"
    )
    assert lint_source(source) == []
    unawaited = source.replace("stream.synchronize()", "pass")
    assert [finding.code for finding in lint_source(unawaited)] == ["CUD101"]


def test_a_fix_whose_question_is_too_intricate_keeps_its_finding(monkeypatch):
    monkeypatch.setattr(LIMITS.conditions, "value", 5000)
    flags = "".join(f"{name}{n} = bool(f({name!r}, {n}))\n" for name in "ab" for n in range(14))
    work = "".join(f"if a{n} and b{n}:\n    torch.ones(8, device='cuda')\n" for n in range(14))
    timed = "began = time.time()\nx.to(device) @ y\nprint(time.time() - began)\n"
    findings = lint_source(f"import time, torch\n{flags}{work}{timed}")
    assert [(each.code, bool(each.fix)) for each in findings] == [("CUD301", True)]


def test_past_the_bound_on_paths_a_test_that_the_code_repeats_still_holds():
    exits = "".join(
        f"    if rank == 0:\n        if a[{n}] and b[{n}]:\n            return\n" for n in range(12)
    )
    source = (
        "def train(rank, a, b):\n"
        "    start, end = torch.cuda.Event(True), torch.cuda.Event(True)\n"
        f"    start.record()\n{exits}    end.record()\n"
        "    if rank == 0:\n        print(start.elapsed_time(end))\n"
    )
    assert [each.code for each in lint_source(source)] == ["CUD101"]


@pytest.mark.parametrize(("test", "codes"), [("rank == 0", ["CUD408"]), ("options.waits", [])])
def test_past_the_bound_on_paths_a_lone_barrier_gets_a_run_of_its_own(monkeypatch, test, codes):
    monkeypatch.setattr(LIMITS.paths, "value", 2)
    source = f"""import torch.distributed as dist
def train(loader, options):
    rank = dist.get_rank()
    for batch in loader:
        if rank == 0 and options.rank == 0:
            continue
        if batch.is_last:
            break
        if options.logs or options.shows:
            print(batch)
        if {test}:
            dist.barrier()
"""
    assert [each.code for each in lint_source(source)] == codes


@pytest.mark.parametrize(
    ("step", "codes"), [("pairs = matching.pair(out)", []), ("pass", ["CUD301"])]
)
def test_a_caller_that_is_cut_short_still_knows_that_its_model_may_wait(step, codes):
    exits = "".join(f"    if a[{n}] and b[{n}]:\n        return\n" for n in range(12))
    source = f"""import matching, time, torch
class Loss(torch.nn.Module):
    def forward(self, out):
        out = out @ out
        {step}
        return out.abs()
def epoch(model, criterion, x, a, b):
    torch.cuda.synchronize()
    began = time.time()
    loss = criterion(model(x))
    print(time.time() - began)
{exits}
def main(a, b):
    epoch(torch.nn.Linear(8, 8).cuda(), Loss(), torch.ones(8, 8).cuda(), a, b)
"""
    assert [each.code for each in lint_source(source)] == codes


def test_a_costly_closure_that_is_called_again_does_not_end_the_run(monkeypatch):
    monkeypatch.setattr(LIMITS.conditions, "value", 3000)
    monkeypatch.setattr(LIMITS.idle_effort, "value", 50)
    choices = "        x = f() if next(flags) else x\n" * 4
    source = (
        f"def main(x, flags):\n    def step():\n        nonlocal x\n{choices}"
        + "    step()\n" * 100
        + "    torch.cuda.cudart().cudaProfilerStop()\n"
    )
    assert [each.code for each in lint_source(source)] == ["CUD501"]


def test_a_method_that_a_bound_has_lost_is_not_taken_for_a_model():
    choices = "".join(f"if zoo.kind == {n}:\n    index.search = zoo.find{n}\n" for n in range(14))
    source = (
        f"import time, torch, zoo\nindex = zoo.make()\n{choices}"
        "x = torch.ones(8, device='cuda')\n"
        "began = time.time()\nindex.search(x)\nprint(time.time() - began)\n"
    )
    assert lint_source(source) == []


TIGHT = {
    "of effort": {"effort": 40, "idle_effort": 40, "paths": 2, "loop_rounds": 2, "items": 2},
    "of memory": {"history": 3, "recent_work": 2, "accesses": 1, "indices": 1, "orderings": 1},
}


@pytest.mark.parametrize("bounds", TIGHT.values(), ids=TIGHT)
def test_tight_bounds_make_no_finding_in_a_right_program(monkeypatch, bounds):
    for name, value in bounds.items():
        monkeypatch.setattr(getattr(LIMITS, name), "value", value)
    right = [each for each in PROGRAMS if each.name.startswith("ok_")]
    assert len(right) > 100
    assert [each.name for each in right if lint_source(each.read_text())] == []


def test_a_helper_past_the_bound_may_end_on_the_host(monkeypatch):
    source = """
import time, torch
def finish(judge):
    judge.evaluate()
def measure(judge):
    x = torch.ones(8, 8, device="cuda")
    began = time.time()
    x @ x
    finish(judge)
    return time.time() - began
"""
    monkeypatch.setattr(LIMITS.call_depth, "value", 1)
    assert lint_source(source) == []
    assert len(lint_source(source.replace("evaluate", "note"))) == 1


def test_a_lone_barrier_is_found_after_much_work_unless_a_helper_may_meet_it(tmp_path):
    spend = "; ".join(["log(1)"] * LIMITS.effort.value)
    main = f"""
        import torch.distributed as dist
        from helpers import log, wait_for_the_first
        def main():
            rank = dist.get_rank()
            {spend}
            wait_for_the_first()
            if rank == 0:
                dist.barrier()
    """
    helpers = """
        import torch.distributed as dist
        def log(x):
            return x
        def wait_for_the_first():
            if dist.get_rank() != 0:
                dist.barrier()
    """
    write(tmp_path, {"pyproject.toml": "", "main.py": main, "helpers.py": helpers})
    assert codes_by_path("main.py", cwd=tmp_path) == []
    write(tmp_path, {"helpers.py": helpers.replace("dist.barrier()", "pass")})
    assert codes_by_path("main.py", cwd=tmp_path) == [("main.py", "CUD408")]


@pytest.mark.parametrize("steps", range(10, 70, 15))
def test_a_run_that_ends_between_two_halves_of_a_meeting_finds_none_lone(monkeypatch, steps):
    work = "        state.count = 1\n" * 30
    source = f"""
import torch.distributed as dist
def main(state):
    dist.barrier()
    if dist.get_rank() == 0:
        dist.barrier()
{work}
    else:
{work}
        dist.barrier()
"""
    monkeypatch.setattr(LIMITS.steps, "value", steps)
    assert lint_source(source) == []
