"""The close watch against the real torch, as far as its CPU build goes: the program cannot tell."""

import pytest

from support import run_module, write

pytestmark = pytest.mark.torch
WATCHED = """\
from cudalint.runtime.companion import Companion
entries = []
companion = Companion(entries.append, "new")
import torch
torch._C._cuda_getCurrentRawStream = torch._C._cuda_getDevice = int
from cudalint.runtime.monitor import hooks
hooks._Hooks(companion.monitor).install()
watch = companion.watch_closely(is_for_good=False)
watch.is_started = True
watch.switch.move()

def is_on():
    before = watch.attention.operations
    torch.ones(1)
    return watch.attention.operations > before
"""
TOGGLED = """
from torch.utils.flop_counter import FlopCounterMode
x = torch.ones(8, 8)

def flops():
    with FlopCounterMode(display=False) as counter:
        x @ x
    return counter.get_total_flops()

assert is_on() and flops() == 1024
with torch.inference_mode():
    for _ in range(3000):
        x + 1
    assert not is_on()
assert not is_on() and flops() == 1024
with torch.inference_mode():
    x.to("cpu", non_blocking=True)
    assert is_on()
assert is_on() and flops() == 1024
assert [each for each in entries if each["kind"] == "unseen"] == [], entries
"""
MODELS = """
import time
torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
x = torch.randn(2, 4, 16)
layer(x).square().sum().backward()
with torch.no_grad():
    print(layer.eval()(x).sum().item(), layer.linear1.weight.grad.sum().item())
graphs = []

@torch.compile(backend=lambda graph, _: graphs.append(graph.code) or graph)
def step(x):
    y = x.sin().to("cpu", non_blocking=True).copy_(x)
    began = time.time()
    return y.cos() + (began > 0)

for _ in range(3):
    step(x), [x + 1 for _ in range(1500)]
print(graphs, torch.func.vmap(torch.func.grad(torch.sum))(x).sum(), x.numpy().sum())
print(torch.export.export(torch.nn.Linear(16, 2), (x,)).graph, torch.jit.trace(layer.norm1, x).code)
"""
CLOCKS = """
import copy, datetime, io, json, pickle, time, yaml
ended = []

class Mark(readings.Mark):
    def ends(self, opening):
        ended.append(opening)

readings.install(Mark)

class Timer:
    clock = time.perf_counter

values = [Timer().clock(), time.time_ns(), 0 - time.monotonic(), datetime.datetime.now()]
plain = [float(values[0]), int(values[1]), float(values[2]), values[3].plain()]
assert repr(values) == repr(plain) and json.dumps(values[:3]) == json.dumps(plain[:3])
assert yaml.safe_dump(values) == yaml.safe_dump(plain)
for again in (pickle.loads(pickle.dumps(values)), copy.deepcopy(values)):
    assert (again, list(map(type, again))) == (plain, list(map(type, plain)))
torch.save(values[:3], file := io.BytesIO())
assert torch.load(io.BytesIO(file.getvalue()), weights_only=True) == plain[:3]
assert pickle.loads(pickle.dumps(time.time)) is time.time
spans = time.perf_counter() - values[0], time.time_ns() - values[1], values[2] + time.monotonic()
assert list(map(type, spans)) == [float, int, float]
assert type(datetime.datetime.now() - values[3]) is datetime.timedelta
assert len(ended) == 4
"""


def output_of(text, folder):
    done = run_module("program", cwd=write(folder, {"program.py": text}))
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr.count("Warning")


def test_it_falls_back_and_wakes_inside_inference_mode_and_other_modes_still_work(tmp_path):
    output_of(WATCHED + TOGGLED, tmp_path)


def test_models_compile_export_and_compute_as_without_it(tmp_path):
    assert output_of(WATCHED + MODELS, tmp_path) == output_of("import torch" + MODELS, tmp_path)


def test_a_clocks_values_pass_for_plain_ones(tmp_path):
    output_of("import torch\nfrom cudalint.runtime.watch import readings" + CLOCKS, tmp_path)


EARLY_THREAD = """
from concurrent.futures import ThreadPoolExecutor
watch.is_started = False
watch.switch.move()
with ThreadPoolExecutor(1) as pool:
    assert pool.submit(is_on).result() and not is_on()
    pool.submit(lambda: [torch.ones(1) for _ in range(3000)]).result()
    assert not pool.submit(is_on).result()
"""


def test_a_thread_is_watched_for_a_while_before_cuda_starts(tmp_path):
    output_of(WATCHED + EARLY_THREAD, tmp_path)
