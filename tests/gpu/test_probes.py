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
FROM_A_THREAD = """
def fetch(x, out):
    out.copy_(x @ x, non_blocking=True)

x, out = torch.ones(4096, 4096, device="cuda"), torch.zeros(4096, 4096, pin_memory=True)
thread = threading.Thread(target=fetch, args=(x, out))
thread.start()
thread.join()
print(out.sum())  # expect: CUD402
"""
EARLY_STOP = """
dist.init_process_group("gloo")
loss = torch.ones(1, device="cuda")
for epoch in range(int(os.environ.get("EPOCHS", 2))):
    dist.all_reduce(loss)  # expect: CUD408
    if dist.get_rank() == 0 and loss.item() > 0:
        break
time.sleep(12)
"""
TOLD_TO_STOP = """
import types
def on_train_batch_end(trainer):
    if trainer.is_global_zero:
        trainer.should_stop = True  # expect: CUD408

dist.init_process_group("gloo")
on_train_batch_end(types.SimpleNamespace(is_global_zero=os.environ["RANK"] == "0"))
dist.barrier()
"""
ELSEWHERE = """
a = torch.ones(4096, 4096, device="cuda:1")
print((a @ a).sum())
"""
BENCHMARKED = f"""{ELSEWHERE}
import triton.testing
print(triton.testing.do_bench(lambda: a @ a, warmup=0, rep=0))  # expect: CUD201
"""
CAPTURED = """
count, graph = torch.zeros(1, device="cuda:1"), torch.cuda.CUDAGraph()
count += 1
with torch.cuda.graph(graph):  # expect: CUD201
    count += 1
before = count.item()
graph.replay()
print("the replay added", count.item() - before)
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
    "early stop": (EARLY_STOP, TORCHRUN, "reproduced", "1 of 2 ranks"),
    "told to stop": (TOLD_TO_STOP, TORCHRUN, "reproduced", "1 of 2 ranks"),
    "from a thread": (FROM_A_THREAD, [], "verified", "still in flight"),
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


@pytest.mark.multi_gpu
def test_a_benchmark_of_an_idle_device(tmp_path):
    pytest.importorskip("triton")
    assert_shown(tmp_path, BENCHMARKED, [], "verified", "the data is on cuda:1")


@pytest.mark.multi_gpu
def test_a_capture_misses_the_work_of_another_device(tmp_path):
    write(tmp_path, {"a.py": HEAD + CAPTURED})
    report, done = runtime_report("verify", "a.py", cwd=tmp_path)
    assert sites(report["findings"]) == expected(HEAD + CAPTURED), done.stderr
    assert [each["verdict"] for each in report["findings"]] == ["reproduced"], done.stderr
    assert "the replay added 0.0" in done.stdout, done.stderr


@pytest.mark.gpu
def test_autograd_adds_up_a_download_before_it_lands():
    torch = pytest.importorskip("torch")

    class Offloaded(torch.autograd.Function):
        @staticmethod
        def forward(ctx, weight):
            return weight.cuda()

        @staticmethod
        def backward(ctx, upstream):
            torch.cuda._sleep(200_000_000)
            return (upstream * factor).to("cpu", non_blocking=True)

    weight, factors = torch.zeros(1 << 16, requires_grad=True), (1, 10, 100, 1000)
    for factor in factors:  # noqa: B007
        Offloaded.apply(weight).sum().backward()
        torch.cuda.synchronize()
    assert weight.grad[0].item() != sum(factors)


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
