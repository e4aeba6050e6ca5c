"""What `cudalint run` sees by itself: the linter is shown none of these programs' faults."""

import pytest

from support import expected, runtime_report, sites, write

HEAD = """\
import queue, threading, time
import torch
import torch.distributed as dist
x = torch.ones(8192, 8192, device="cuda")
(x @ x).sum().item()
side = torch.cuda.Stream()
"""
NCCL = 'dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)\n'
PROGRAMS = {
    "a checkpoint at a late step": """
small = torch.ones(8, device="cuda")
for step in range(30_000):
    small.add_(1)
    if step == 25_000:
        snapshot = small.to("cpu", non_blocking=True)
        torch.save(snapshot, "state.pt")  # expect: CUD402
""",
    "views at other offsets": """
flat = torch.zeros(100, device="cuda")
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    flat[:60].fill_(1)
    x[:, 0].fill_(2)
flat[60:].sum(), x[:, 1].sum()
flat[50:].sum()  # expect: CUD401
""",
    "a collective": f"""{NCCL}
handle = dist.all_reduce(x, async_op=True)
handle.wait()
x.div_(2)
dist.all_reduce(x, async_op=True)
x.div_(2)  # expect: CUD406
dist.destroy_process_group()
""",
    "a kept output": """
graph, kept, cloned = torch.cuda.CUDAGraph(), [], []
with torch.cuda.graph(graph):
    y = x[0] * 2
for step in range(3):
    graph.replay()
    kept.append(y), cloned.append(y.clone())
torch.stack(cloned), torch.cat([y, y]), y * y
torch.stack(kept)  # expect: CUD407
""",
    "a warm-up": """
x @ x @ x
began = time.perf_counter()  # expect: CUD303
x @ x
torch.cuda.synchronize()
print(time.perf_counter() - began)
""",
    "a clock that only the loading of a kernel puts right": """
began = time.perf_counter()
(x @ x @ x).erfinv_()
print(time.perf_counter() - began)  # expect: CUD301
torch.cuda.synchronize()
began = time.perf_counter()
(x @ x @ x).digamma_().max().item()
print(time.perf_counter() - began)
""",
    "a fork with a reading alive": """
import os
began = time.perf_counter()
if not (child := os.fork()):
    del began
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
""",
    "waits that the trace leaves out": f"""{NCCL}
pageable = torch.empty(8192, 8192)
download = lambda: pageable.copy_(x, non_blocking=True)
for wait in (download, lambda: dist.barrier(async_op=True).wait(), dist.barrier):
    start, end = torch.cuda.Event(True), torch.cuda.Event(True)
    start.record(), x @ x, end.record(), wait()
    start.elapsed_time(end)
dist.destroy_process_group()
""",
    "a wait in another thread": """
def read_after(order):
    on_the_host = (x @ x).to("cpu", non_blocking=True)
    thread = threading.Thread(target=torch.cuda.synchronize)
    thread.start()
    order(thread)
    return on_the_host
read_after(threading.Thread.join).sum()
read_after(lambda _: time.sleep(1)).sum()  # expect: CUD402
""",
    "a thread that sets a flag": """
def wait():
    global has_landed
    torch.cuda.synchronize()
    has_landed = True
    time.sleep(1)
has_landed, on_the_host = False, (x @ x).to("cpu", non_blocking=True)
threading.Thread(target=wait).start()
while not has_landed:
    time.sleep(0.01)
on_the_host.sum()
""",
    "a silenced line": """
print((x @ x)[0].to("cpu", non_blocking=True).tolist()[0])  # noqa: CUD402
""",
}


@pytest.mark.gpu
@pytest.mark.parametrize("body", PROGRAMS.values(), ids=PROGRAMS)
def test_it_reports_the_marked_lines_and_no_other(tmp_path, body):
    write(tmp_path, {"a.py": HEAD + body, "pyproject.toml": '[tool.cudalint]\nexclude = ["a.py"]'})
    report, done = runtime_report("run", "a.py", cwd=tmp_path)
    assert (sites(report["findings"]), report["status"]) == (expected(HEAD + body), 0), done.stderr
    assert report["unseen"] == []
    assert report["watched"]["operations"] < 25_000


CUPY_EVENTS = """\
import cupy as cp
x = cp.ones((8192, 8192), "float32")
x @ x
start, end = cp.cuda.Event(), cp.cuda.Event()
start.record()
y = x @ x
end.record()
try:
    cp.cuda.get_elapsed_time(start, end)
except RuntimeError:
    float(y[0, 0])
cp.cuda.get_elapsed_time(start, end)
x @ x
end = cp.cuda.get_current_stream().record()
cp.cuda.get_elapsed_time(start, end)  # expect: CUD101
"""


@pytest.mark.gpu
def test_a_read_of_cupys_events_that_raises(tmp_path):
    pytest.importorskip("cupy")
    report, done = runtime_report("run", "a.py", cwd=write(tmp_path, {"a.py": CUPY_EVENTS}))
    assert sites(report["findings"]) == expected(CUPY_EVENTS), done.stderr
    assert [note["line"] for note in report["findings"][0]["notes"]] == [14]
