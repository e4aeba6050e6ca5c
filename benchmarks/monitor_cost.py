"""What the monitor costs a transformer's training step, beside PyTorch's sanitizer. Needs a GPU.

    python benchmarks/monitor_cost.py

Hooks cannot be taken out, so each way of watching has a process of its own. All stay alive and take
turns, so that a busy moment falls on each alike.
"""

import os
import statistics
import subprocess
import sys
import time

SHAPES = {"GPU-bound": (16, 512, 1024), "launch-bound": (2, 16, 128)}
LIMITS = {"GPU-bound": 1.03, "launch-bound": 1.25}
TURNS, STEPS, EVENTS = 9, 5, 1_000_000
WAYS = {
    "plain": ([], {}),
    "monitor": (["-m", "cudalint", "run", "--output-file", os.devnull], {}),
    "sanitizer": ([], {"TORCH_CUDA_SANITIZER": "1"}),
}


def training_step(torch, batch, length, width):
    layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 6).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    x = torch.randn(batch, length, width, device="cuda")

    def step():
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        began = time.perf_counter()
        start.record()
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()
        end.record()
        end.synchronize()
        start.elapsed_time(end)
        return (time.perf_counter() - began) * 1000

    return step


def megabytes_after(torch, events):
    for _ in range(events // 2):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        end.record()
        end.synchronize()
        start.elapsed_time(end)
    with open("/proc/self/statm") as status:
        return int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def serve():
    import torch

    steps = {name: training_step(torch, *shape) for name, shape in SHAPES.items()}
    for line in sys.stdin:
        request = line.strip()
        if request in steps:
            print(statistics.median(steps[request]() for _ in range(STEPS)), flush=True)
        else:
            print(megabytes_after(torch, int(request)), flush=True)


def ask(process, request):
    print(request, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = {
        way: subprocess.Popen(
            [sys.executable, *prefix, __file__, "serve"], env=os.environ | env, **pipes
        )
        for way, (prefix, env) in WAYS.items()
    }
    is_over = False
    for shape, limit in LIMITS.items():
        turns = [
            {way: ask(each, shape) for way, each in processes.items()} for _ in range(TURNS + 1)
        ]
        ms = {way: statistics.median(turn[way] for turn in turns[1:]) for way in WAYS}
        print(
            shape,
            *(f"{way} {ms[way]:.1f} ms ({ms[way] / ms['plain']:.3f})" for way in WAYS),
            sep=" | ",
            flush=True,
        )
        is_over |= ms["monitor"] / ms["plain"] > limit
    before, after = (ask(processes["monitor"], events) for events in (10_000, EVENTS))
    print(f"monitor: {before:.1f} MB, and {after:.1f} MB after {EVENTS:,} more events")
    for process in processes.values():
        process.communicate()
    return int(is_over or after > before + 5)


if __name__ == "__main__":
    sys.exit(serve() if sys.argv[1:] == ["serve"] else main())
