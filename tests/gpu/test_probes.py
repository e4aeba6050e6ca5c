"""`verify` for warm-ups, collectives, graph buffers and waits in a loop."""

import re

import pytest

from support import TORCHRUN, expected, runtime_report, sites, write

HEAD = """\
import os, threading, time
import torch
import torch.distributed as dist
"""
WARM_UP = """
model, x = torch.nn.Linear(8192, 8192).cuda(), torch.ones(8192, 8192, device="cuda")
model(x)
began = time.perf_counter()  # expect: CUD303
model(x)
torch.cuda.synchronize()
print(time.perf_counter() - began)
"""
UNAWAITED = """
dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
gradient = torch.ones(1 << 20, device="cuda")
dist.all_reduce(gradient, async_op=True)
gradient.div_(2)  # expect: CUD406
dist.destroy_process_group()
"""
GRAPH = """
x, graph, kept = torch.zeros(64, device="cuda"), torch.cuda.CUDAGraph(), []
with torch.cuda.graph(graph):
    y = x * 2
"""
KEPT = f"""{GRAPH}
for step in range(3):
    graph.replay()
    kept.append(y)  # expect: CUD407
"""
REBOUND = f"""{GRAPH}
x = torch.ones(64, device="cuda")  # expect: CUD407
graph.replay()
print(y)
"""
LONE = """
dist.init_process_group("gloo")
loss = torch.ones(1, device="cuda")
if dist.get_rank() == 0:
    dist.all_reduce(loss)  # expect: CUD408
"""
EACH = """
model, total = torch.nn.Linear(8, 8).cuda(), 0.0
for parameter in model.parameters():
    total += parameter.norm().item()  # expect: CUD601
"""
GATHERED = """
dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
gradients, handles = [torch.ones(1 << 20, device="cuda")], []
for gradient in gradients:
    handles.append(dist.all_reduce(gradient, async_op=True))
print(gradients[0].sum())  # expect: CUD406
dist.destroy_process_group()
"""
TOLD_TO_WAIT = """
def overlap(x, side=None):
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        y = x @ x
    return y.sum()  # expect: CUD401

print(overlap(torch.ones(4096, 4096, device="cuda"), torch.cuda.Stream()))
"""
FOR_A_MODEL = """
expert, x = torch.nn.Linear(4096, 8).to("cpu"), torch.ones(4096, 4096, device="cuda")
y = (x @ x).to("cpu", non_blocking=True)
print(expert(y).sum())  # expect: CUD402
"""
IN_A_THREAD = """
def upload():
    print(torch.ones(8).cuda().device)  # expect: CUD207

torch.cuda.set_device(1)
weights = torch.ones(8, device="cuda")
thread = threading.Thread(target=upload)
thread.start()
thread.join()
"""
ON_ONE_GPU = {
    "warm-up": (WARM_UP, [], "verified", "warm-up"),
    "unawaited": (UNAWAITED, [], "verified", "handle had not been awaited|only by luck"),
    "gathered": (GATHERED, [], "reproduced", "handle had not been awaited|only by luck"),
    "told to wait": (TOLD_TO_WAIT, [], "verified", "on another stream"),
    "for a model": (FOR_A_MODEL, [], "verified", "still in flight"),
    "kept": (KEPT, [], "verified", "graph's own memory"),
    "rebound": (REBOUND, [], "reproduced", "made after its capture"),
    "lone": (LONE, TORCHRUN, "reproduced", "1 of 2 ranks"),
    "each": (EACH, ["--strict"], "reproduced", "every round"),
}


def assert_shown(folder, body, flags, verdict, evidence):
    write(folder, {"a.py": HEAD + body})
    report, done = runtime_report("verify", *flags, "a.py", cwd=folder)
    assert sites(report["findings"]) == expected(HEAD + body), done.stderr
    (finding,) = report["findings"]
    print(finding["code"], finding["verdict"], finding["evidence"])
    assert finding["verdict"] == verdict, done.stderr
    assert re.search(evidence, finding["evidence"])


@pytest.mark.gpu
@pytest.mark.parametrize("case", ON_ONE_GPU.values(), ids=ON_ONE_GPU)
def test_the_fault_shows(tmp_path, case):
    assert_shown(tmp_path, *case)


@pytest.mark.gpu
def test_one_rank_cannot_show_a_lone_collective(tmp_path):
    alone = LONE.replace('"gloo"', '"gloo", store=dist.HashStore(), rank=0, world_size=1')
    assert_shown(tmp_path, alone, [], "not-reached", "only one rank")


@pytest.mark.multi_gpu
def test_a_thread_that_falls_back_to_the_first_gpu(tmp_path):
    assert_shown(tmp_path, IN_A_THREAD, [], "reproduced", "cuda:0, in a process that chose cuda:1")


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["do_bench", "do_bench_cudagraph"])
def test_tritons_benchmarks_give_milliseconds(name):
    torch, testing = pytest.importorskip("torch"), pytest.importorskip("triton.testing")
    x = torch.ones(4096, 4096, device="cuda")
    given = getattr(testing, name)(lambda: x @ x)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    x @ x
    end.record()
    end.synchronize()
    assert 0.1 < given / start.elapsed_time(end) < 10
