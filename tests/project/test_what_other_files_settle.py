"""Fixtures, users and set-up code in other files decide whether a line is a fault."""

from textwrap import dedent

import pytest
from rules.near_misses import HEAD, clocks

from cudalint.core.limits import LIMITS

from support import codes_by_path, write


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


def test_a_project_that_hides_gpus_may_show_each_rank_its_own(tmp_path):
    script = """import torch, torch.distributed as dist
if __name__ == "__main__":
    dist.init_process_group("nccl")
    x = torch.ones(dist.get_rank()).cuda()
"""
    write(tmp_path, {"pyproject.toml": "", "train.py": script})
    assert codes_by_path(cwd=tmp_path) == [("train.py", "CUD207")]
    launcher = 'import os\nos.environ["CUDA_VISIBLE_DEVICES"] = os.environ["RANK"]\n'
    assert codes_by_path(cwd=write(tmp_path, {"launch.py": launcher})) == []
