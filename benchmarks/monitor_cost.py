"""What `cudalint run` costs a transformer's training step, beside PyTorch's sanitizer. Needs a GPU.

    python benchmarks/monitor_cost.py

Hooks cannot be taken out, so each way of watching has a process of its own. All stay alive and take
turns, so that a busy moment falls on each alike.
"""

import os
import statistics
import subprocess
import sys
import time

SHAPES = {
    "GPU-bound": (16, 512, 1024, False),
    "launch-bound": (2, 16, 128, False),
    "launch-bound, with a prefetcher": (2, 16, 128, True),
}
LIMITS = dict(zip(SHAPES, (1.02, 1.10, 1.15), strict=True))
TURNS, WARM_TURNS, STEPS, LONG_RUN = 15, 3, 5, 100_000
RUN = ["-m", "cudalint", "run", "--output-file", os.devnull]
WAYS = {
    "plain": ([], {}),
    "run": (RUN, {}),
    "--watch all": ([*RUN, "--watch", "all"], {}),
    "sanitizer": ([], {"TORCH_CUDA_SANITIZER": "1"}),
}


def training_step(torch, batch, length, width, prefetches):
    layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 6).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    x = torch.randn(batch, length, width, device="cuda")

    host, copies, upcoming = x.cpu().pin_memory(), torch.cuda.Stream(), [x]

    def next_batch():
        torch.cuda.current_stream().wait_stream(copies)
        ready = upcoming.pop()
        ready.record_stream(torch.cuda.current_stream())
        with torch.cuda.stream(copies):
            upcoming.append(host.to("cuda", non_blocking=True))
        return ready

    def step():
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        began = time.perf_counter()
        start.record()
        optimizer.zero_grad()
        model(next_batch() if prefetches else x).square().mean().backward()
        optimizer.step()
        end.record()
        end.synchronize()
        start.elapsed_time(end)
        return (time.perf_counter() - began) * 1000

    return step


def megabytes_after(torch, steps):
    """Each step has events, a clock, a side stream and a download."""
    x, side = torch.ones(8, device="cuda"), torch.cuda.Stream()
    for _ in range(steps):
        began = time.perf_counter()
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            start.record()
            on_the_host = (x + 1).to("cpu", non_blocking=True)
            end.record()
        end.synchronize()
        start.elapsed_time(end), on_the_host.tolist(), time.perf_counter() - began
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
        ways = list(WAYS if shape == "launch-bound" else ("plain", "run"))
        turns = [
            {way: ask(processes[way], shape) for way in ways} for _ in range(WARM_TURNS + TURNS)
        ]
        ms = {way: statistics.median(turn[way] for turn in turns[WARM_TURNS:]) for way in ways}
        print(
            shape,
            *(f"{way} {ms[way]:.1f} ms ({ms[way] / ms['plain']:.3f})" for way in ways),
            sep=" | ",
            flush=True,
        )
        is_over |= ms["run"] / ms["plain"] > limit
        is_over |= shape == "launch-bound" and ms["--watch all"] > ms["sanitizer"] / 2
    before, after = (ask(processes["run"], steps) for steps in (10_000, LONG_RUN))
    print(f"run: {before:.1f} MB, and {after:.1f} MB after {LONG_RUN:,} more steps")
    for process in processes.values():
        process.communicate()
    return int(is_over or after > before + 5)


if __name__ == "__main__":
    sys.exit(serve() if sys.argv[1:] == ["serve"] else main())
