"""Each program has one fault, and with one small change has none."""

from textwrap import dedent

import pytest
from rules.near_misses import (
    buffers,
    clocks,
    devices,
    early_starts,
    figures,
    helpers,
    indirect,
    libraries,
    outputs,
    races,
    ranks,
    side_streams,
    strict,
    work,
)

from cudalint import lint_source
from cudalint.core.limits import LIMITS

from support import codes_by_path, write

HEAD = """\
import functools, os, threading, time, typing
import click, numpy as np, torch
import torch.distributed as dist
import torch.multiprocessing as mp
"""
KINDS = (
    buffers,
    clocks,
    devices,
    early_starts,
    figures,
    helpers,
    indirect,
    libraries,
    outputs,
    races,
    ranks,
    side_streams,
    work,
)
CHANGES = {name: change for kind in KINDS for name, change in kind.CHANGES.items()}


def found(source, **options):
    return [(each.line, each.code) for each in lint_source(source, **options)]


@pytest.mark.parametrize(("program", "old", "new"), CHANGES.values(), ids=CHANGES)
def test_the_fault_is_found_and_its_neighbour_passes(program, old, new):
    source = HEAD + dedent(program)
    lines = enumerate(source.splitlines(), 1)
    assert found(source) == [(number, line[-6:]) for number, line in lines if "# CUD" in line]
    assert found(source.replace(old, new)) == []


@pytest.mark.parametrize(("program", "old", "new"), strict.CHANGES.values(), ids=strict.CHANGES)
def test_what_cannot_be_proven_or_only_costs_speed_is_strict(program, old, new):
    source = HEAD + dedent(program)
    lines = enumerate(source.splitlines(), 1)
    assert found(source, strict=True) == [(n, line[-6:]) for n, line in lines if "# CUD" in line]
    assert found(source) == found(source.replace(old, new), strict=True) == []


def test_a_hook_may_record_wherever_its_module_is_called():
    source = f"""{HEAD}
class Probe:
    def after(self, *_):
        self.end.record()
    def measure(self, layer, trainer):
        start, self.end = torch.cuda.Event(True), torch.cuda.Event(True)
        start.record()
        layer.register_forward_hook(self.after)
        trainer.fit()
        torch.cuda.synchronize()
        return start.elapsed_time(self.end)
"""
    assert found(source) == []
    unhooked = source.replace("layer.register_forward_hook(self.after)", "pass")
    assert found(unhooked) == [(15, "CUD103")]


def test_a_load_whose_save_is_out_of_sight_is_strict():
    source = f'{HEAD}{devices.SETS}\nstate = torch.load("weights.pt")\n'
    assert (found(source), found(source, strict=True)) == ([], [(6, "CUD207")])


def test_a_projects_own_benchmark_fixture_is_not_the_plugins(tmp_path):
    write(tmp_path, {"pyproject.toml": "", "tests/test_a.py": HEAD + dedent(clocks.BENCHMARK)})
    assert codes_by_path(cwd=tmp_path) == [("tests/test_a.py", "CUD301")]
    write(tmp_path, {"conftest.py": "import pytest\n@pytest.fixture\ndef benchmark(): ...\n"})
    assert codes_by_path(cwd=tmp_path) == []


def test_a_timer_that_is_read_through_an_unknown_object_is_left_to_its_readers(tmp_path):
    timer = """
        import torch
        class Timer:
            def __init__(self):
                self.first, self.last = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            def start(self):
                self.first.record()
            def stop(self):
                self.last.record()
            def milliseconds(self):
                return self.first.elapsed_time(self.last)
    """
    users = {
        "make.py": "from timer import Timer\ndef make(state):\n    state.timer = Timer()\n",
        "read.py": "def read(state):\n    state.wait()\n    return state.timer.milliseconds()\n",
    }
    write(tmp_path, {"pyproject.toml": "", "timer.py": timer})
    assert codes_by_path(cwd=tmp_path) == [("timer.py", "CUD101")]
    assert codes_by_path(cwd=write(tmp_path, users)) == []


def test_long_set_up_leaves_effort_for_the_clock_after_it():
    set_up = "".join(f"    x = scale(x, {n})\n" for n in range(LIMITS.effort.value // 2))
    source = f"""{HEAD}
def scale(x, n):
    return x.cuda() * n
def product(x):
    return x.cuda() @ x
def main():
    x = torch.ones(8, 8, device="cuda")
{set_up}
    torch.cuda.synchronize()
    began = time.time()
    product(x)
    print(time.time() - began)
"""
    assert [code for _, code in found(source)] == ["CUD301"]


def test_long_set_up_leaves_effort_for_the_constructor_of_what_is_timed(tmp_path):
    trainer = """
        import time
        class Trainer:
            def __init__(self, loss):
                self.loss = loss
            def fit(self, x):
                x = x.cuda()
                began = time.time()
                y = self.loss(x)
                print(time.time() - began)
    """
    set_up = "; ".join(["log(1)"] * LIMITS.idle_effort.value * 2)
    main = f"""
        from trainer import Trainer
        def loss(x):
            return x @ x
        def main(x, log):
            {set_up}
            Trainer(loss).fit(x)
    """
    write(tmp_path, {"pyproject.toml": "", "trainer.py": trainer, "main.py": main})
    assert codes_by_path(cwd=tmp_path) == [("trainer.py", "CUD301")]
    assert codes_by_path(cwd=write(tmp_path, {"main.py": main.replace("@ x", ".item()")})) == []


def test_a_wait_under_another_files_unknown_flag_is_strict(tmp_path):
    capture = """
        import torch, layers
        def capture(options):
            x = torch.ones(8, device="cuda")
            with torch.cuda.graph(torch.cuda.CUDAGraph()):
                layers.scale(x, options.is_eager)
    """
    layers = "def scale(x, is_eager):\n    if is_eager:\n        return x / x.max().item()\n"
    write(tmp_path, {"pyproject.toml": "", "capture.py": capture, "layers.py": layers})
    assert codes_by_path(cwd=tmp_path) == []
    assert codes_by_path("--strict", cwd=tmp_path) == [("capture.py", "CUD404")]
    write(tmp_path, {"capture.py": capture.replace("options.is_eager", "True")})
    assert codes_by_path(cwd=tmp_path) == [("capture.py", "CUD404")]


def test_a_record_on_the_entered_stream_is_found_whoever_made_that():
    source = f"""{HEAD}
def upload(host, stream=None):
    main = torch.cuda.current_stream()
    with torch.cuda.stream(stream):
        host.to("cuda", non_blocking=True).record_stream(torch.cuda.current_stream())
"""
    mended = source.replace("(torch.cuda.current_stream())", "(main)")
    assert (found(source, strict=True), found(mended, strict=True)) == ([(9, "CUD403")], [])


def test_past_a_bound_only_a_race_that_no_path_waits_for_is_reported():
    source = f"""{HEAD}
def deep(x, n):
    return x.cuda()
def fetch(x, options):
    {{}}
    y = x.cuda().to("cpu", non_blocking=True)
    if options.waits:
        {{}}
    return y.tolist()
"""
    spend = "; ".join(["deep(x, 1)"] * LIMITS.effort.value)
    wait = "torch.cuda.synchronize()"
    assert found(source.format("pass", wait)) == [(13, "CUD402")]
    assert found(source.format(spend, wait)) == []
    assert found(source.format(spend, "pass")) == [(13, "CUD402")]


def test_what_a_helper_past_the_bound_may_wait_for_is_told_by_its_code():
    spend = "; ".join(["x = scale(x)"] * LIMITS.effort.value)
    source = f"""{HEAD}
device = "cuda" if torch.cuda.is_available() else "cpu"
def scale(x):
    return torch.mul(x, 2)
def product(x, parts):
    name, zeros = "_".join(parts), torch.zeros(8, device=device)
    if x.shape[0] > 1 and x is not None:
        x = torch.mm(x, x)
    return x
def main(parts):
    x = torch.ones(8, 8, device="cuda")
    began = time.time()
    {spend}
    product(x, parts)
    print(time.time() - began)
"""
    assert [code for _, code in found(source)] == ["CUD301"]
    assert found(source.replace("x.shape[0] > 1", "x.sum() > 1")) == []


def test_a_wait_that_an_objects_state_decides_is_trusted():
    source = f"""{HEAD}
class Router:
    def choose(self, point):
        self.point = point
    def route(self, x):
        counts = x.cuda().to("cpu", non_blocking=True)
        if self.point == "early":
            torch.cuda.synchronize()
        return counts.tolist()
"""
    assert found(source) == []
    assert found(source.replace("torch.cuda.synchronize()", "pass")) == [(13, "CUD402")]


def test_a_helper_that_leaves_the_job_spares_a_later_barrier():
    source = f"""{HEAD}
def clean_up():
    dist.destroy_process_group()
def finish():
    rank = dist.get_rank()
    clean_up()
    if rank == 0 and dist.is_initialized():
        dist.barrier()
"""
    assert found(source) == []
    assert found(source.replace("dist.destroy_process_group()", "pass")) == [(12, "CUD408")]


STOPWATCH = """
    import time
    class Stopwatch:
        def __init__(self):
            self.began, self.totals = {}, {}
        def start(self, key):
            self.began[key] = time.time()
        def stop(self, key):
            if key in self.totals:
                self.totals[key] += time.time() - self.began[key]
            else:
                self.totals[key] = time.time() - self.began[key]
        def __enter__(self):
            self.entered = self.now()
        def __exit__(self, *_):
            print(self.now() - self.entered)
        def now(self):
            return time.time()
    watch = Stopwatch()
"""
TIMED = 'watch.start("step"); x @ x; watch.stop("step")', "with watch: x @ x"


@pytest.mark.parametrize("others", [0, LIMITS.importers.value + 1])
@pytest.mark.parametrize("timed", TIMED)
def test_a_stopwatch_is_judged_through_its_users_however_many_they_are(tmp_path, timed, others):
    user = f"""
        import torch
        from timing import watch
        def step():
            x = torch.ones(8, 8, device="cuda")
            {timed}
    """
    idle = {f"idle{n}.py": "from timing import watch\n" for n in range(others)}
    write(tmp_path, {"pyproject.toml": "", "timing.py": STOPWATCH, "train.py": user, **idle})
    assert [code for _, code in codes_by_path(cwd=tmp_path)] == ["CUD301"]
    write(tmp_path, {"train.py": user.replace("x @ x", "(x @ x).cpu()")})
    assert codes_by_path(cwd=tmp_path) == []


@pytest.mark.parametrize("picked", ["zoo.__dict__[name]", "getattr(zoo, name)"])
def test_a_model_that_is_picked_from_a_package_may_be_one_that_waits(tmp_path, picked):
    main = f"""
        import time, torch, zoo
        def main(name):
            model, x = {picked}().cuda(), torch.ones(8, device="cuda")
            began = time.time()
            model(x)
            print(time.time() - began)
    """
    model = "import torch\nclass Net(torch.nn.Module):\n    def forward(self, x): return x @ x\n"
    package = {"zoo/__init__.py": "from .nets import *\n", "zoo/nets.py": model}
    write(tmp_path, {"pyproject.toml": "", "main.py": main, **package})
    assert codes_by_path(cwd=tmp_path) == [("main.py", "CUD301")]
    assert (
        codes_by_path(cwd=write(tmp_path, {"zoo/nets.py": model.replace(" @ x", ".cpu()")})) == []
    )


def test_a_rate_that_is_named_after_one_figure_is_not_the_next_ones():
    source = HEAD + dedent("""
        def report(start, end):
            end.synchronize()
            spent = start.elapsed_time(end)
            print(f"{1000 / spent} fps, {1 / spent} frames in a millisecond")
    """)
    assert found(source) == []


def test_a_test_that_times_a_mock_excuses_no_clock(tmp_path):
    model = """
        import time, torch
        class Model(torch.nn.Module):
            def __init__(self):
                self.visual = torch.nn.Linear(8, 8).cuda()
            def forward(self, x):
                began = time.time()
                y = self.visual(x)
                print(time.time() - began)
    """
    test = """
        import torch
        from model import Model
        def test_forward():
            model = Model()
            model.visual = lambda x: x
            model.forward(1)
    """
    write(tmp_path, {"pyproject.toml": "", "model.py": model, "test_model.py": test})
    assert codes_by_path(cwd=tmp_path) == [("model.py", "CUD301")]
    waits = test.replace("x: x", "x: torch.cuda.synchronize()")
    assert codes_by_path(cwd=write(tmp_path, {"test_model.py": waits})) == []


def test_a_function_that_orders_its_side_stream_is_not_called_on_it(tmp_path):
    layer = """
        import torch
        def overlap(side):
            y = torch.ones(8, device="cuda")
            with torch.cuda.stream(side):
                y.mul_(2)
            torch.cuda.current_stream().wait_stream(side)
    """
    caller = """
        import torch, layer
        def step(options):
            with torch.cuda.stream(options.other_stream):
                options.run(layer.overlap)
    """
    write(tmp_path, {"pyproject.toml": "", "layer.py": layer, "main.py": caller})
    assert codes_by_path(cwd=tmp_path) == [("layer.py", "CUD401")]
    waits = "side.wait_stream(torch.cuda.current_stream())\n            with"
    assert codes_by_path(cwd=write(tmp_path, {"layer.py": layer.replace("with", waits)})) == []


def test_a_model_that_one_caller_shows_to_wait_excuses_the_callers_that_cannot_tell(tmp_path):
    evaluate = """
        import time
        def evaluate(model, x):
            x = x.cuda()
            began = time.time()
            model(x)
            print(time.time() - began)
    """
    main = """
        import torch
        from evaluation import evaluate
        class Detector(torch.nn.Module):
            def forward(self, x):
                return (x @ x).nonzero()
        def once(x):
            evaluate(Detector().cuda(), x)
        def again(model, x):
            evaluate(model.cuda(), x)
    """
    write(tmp_path, {"pyproject.toml": "", "evaluation.py": evaluate, "main.py": main})
    assert codes_by_path(cwd=tmp_path) == []
    write(tmp_path, {"main.py": main.replace(".nonzero()", "")})
    assert {code for _, code in codes_by_path(cwd=tmp_path)} == {"CUD301"}


def test_a_ranks_device_may_be_set_by_whoever_calls_a_method_on_an_unknown_object(tmp_path):
    trainer = """
        import os, torch
        class Trainer:
            def take_a_step(self):
                torch.ones(8, device=f"cuda:{os.environ['LOCAL_RANK']}").sum()
                torch.cuda.synchronize()
    """
    worker = "import torch\ndef work(job):\n    job.trainer.take_a_step()\n"
    write(tmp_path, {"pyproject.toml": "", "trainer.py": trainer, "worker.py": worker})
    assert codes_by_path(cwd=tmp_path) == [("trainer.py", "CUD201")]
    sets = worker.replace("    job", "    torch.cuda.set_device(job.gpu)\n    job")
    assert codes_by_path(cwd=write(tmp_path, {"worker.py": sets})) == []


def test_a_fixture_may_have_run_the_set_up_that_a_test_comes_to_late(tmp_path):
    ranks = """
        import os, torch
        def set_up():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    """
    user = "import torch, ranks\ndef step():\n    torch.ones(1).cuda()\n    ranks.set_up()\n"
    write(tmp_path, {"pyproject.toml": "", "ranks.py": ranks, "user.py": user})
    assert codes_by_path(cwd=tmp_path) == [("user.py", "CUD207")]
    assert codes_by_path(cwd=write(tmp_path, {"user.py": user.replace("step", "test_a")})) == []


def test_the_bound_on_paths_keeps_both_sides_of_a_test_of_the_rank():
    tests = (f"args.a{n} and args.b{n}" for n in range(LIMITS.paths.value))
    exits = "".join(f"        if {each}:\n            continue\n" for each in tests)
    source = f"""{HEAD}
def train(args):
    for name in args.names:
        if args.skips and dist.get_rank() == 0:
            continue
{exits}
        print(name)
    if dist.get_rank() == 0:
        dist.barrier()
"""
    assert [code for _, code in found(source)] == ["CUD408"]
    assert found(source.replace("        dist.barrier", "        pass\n    dist.barrier")) == []


@pytest.mark.parametrize("rows", [2, LIMITS.registered.value + 1])
@pytest.mark.parametrize(("row", "cell"), [("(0, {})", "1"), ("{{'run': {}}}", "'run'")])
def test_a_function_in_a_row_of_a_table_may_wait(rows, row, cell):
    functions = "".join(f"def score_{n}(x): return (x @ x).sum().item()\n" for n in range(rows))
    table = ", ".join(f"'{n}': {row.format(f'score_{n}')}" for n in range(rows))
    source = f"""{HEAD}{functions}TASKS = {{{table}}}
def evaluate(name):
    x, forward = torch.ones(8, 8, device="cuda"), TASKS[name][{cell}]
    began = time.time()
    forward(x)
    print(time.time() - began)
"""
    assert found(source) == []
    assert [code for _, code in found(source.replace(".item()", ""))] == ["CUD301"]


@pytest.mark.parametrize(
    ("home", "parameter"), [("test_a.py", "rank"), ("test_a.py", ""), ("conftest.py", "rank")]
)
def test_a_fixture_may_have_set_the_device(tmp_path, home, parameter):
    fixture = f"""import os, pytest, torch
def set_up():
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
@pytest.fixture(autouse={not parameter})
def rank():
    set_up()
"""
    test = f"""import os, torch
def test_sum({parameter}):
    x = torch.ones(8, 8, device=f"cuda:{{os.environ['LOCAL_RANK']}}")
    x @ x
    torch.cuda.synchronize()
"""
    files = {"pyproject.toml": "", "conftest.py": "", "test_a.py": test}
    for given, codes in [(fixture, []), (fixture.replace("    set_up()", "    pass"), ["CUD201"])]:
        write(tmp_path, {**files, home: given + files[home]})
        assert [code for _, code in codes_by_path(cwd=tmp_path)] == codes
