"""What costs much in one place leaves the verdict on another as it is."""

from cudalint import lint_source
from cudalint.core.limits import LIMITS


def lines(source):
    return [source.splitlines()[each.line - 1].strip() for each in lint_source(source)]


def test_the_paths_that_are_kept_are_those_with_a_gpu():
    exits = "".join(
        f"    if options.a{n}:\n        if options.b{n}:\n            return\n" for n in range(12)
    )
    source = f"""
import torch
def step(x, device, options):
    side = torch.cuda.Stream() if device.type == "cuda" else None
    if side is None:
        torch.cuda.Event().record()
{exits}
    with torch.cuda.stream(side):
        y = x.cuda() * 2
    return y.sum()
"""
    assert lines(source) == ["return y.sum()"]


def test_each_of_many_costly_benchmarks_is_judged():
    count = LIMITS.renewals.value + 3
    body = "    x = x + 1\n" * (LIMITS.effort.value // 2)
    laps = "    began = time.time()\n    work(x)\n    print(time.time() - began)\n" * count
    source = f"""
import time, torch
def finish(x, reads):
    return x.item() if reads else x @ x
def work(x):
{body}
    return finish(x, False)
def main():
    x = torch.ones(8, 8, device="cuda")
{laps}
"""
    assert len(lines(source)) == count


def test_a_method_that_ends_a_run_costs_its_siblings_nothing(monkeypatch):
    monkeypatch.setattr(LIMITS.steps, "value", 100)
    source = f"""
import torch
class Engine:
    def first(self, x):
        with torch.cuda.stream(torch.cuda.current_stream()):
            {"x = x + 1; " * 101}
    def second(self, x, side):
        with torch.cuda.stream(side):
            y = x.cuda() * 2
        return y.sum()
"""
    assert lines(source) == ["return y.sum()"]


def test_an_input_that_a_bound_gave_up_leaves_its_models_device_open():
    changes = "".join(
        f"if args.a{n}:\n    x = torch.ones({n}).cuda()\n" for n in range(LIMITS.options.value)
    )
    source = f"""
import argparse, torch, zoo
args = argparse.ArgumentParser().parse_args()
model = zoo.make().to(args.device)
x = torch.ones(8).cuda()
{changes}
if not ({" or ".join(f"args.a{n}" for n in range(LIMITS.options.value))}):
    model(x)
    torch.cuda.synchronize()
"""
    assert lines(source) == []
    assert lines(source.replace("model(x)", "model(zoo.batch())")) == ["torch.cuda.synchronize()"]
