"""A bound keeps what a verdict needs, or else the verdict is silence."""

from rules.near_misses import HEAD, found

from cudalint.core.limits import LIMITS

from support import codes_by_path, write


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


def test_a_run_that_ends_between_rank_0s_loop_and_the_others_finds_no_lone_barrier(monkeypatch):
    source = f"""{HEAD}
def write(batches, bar):
    rank = dist.get_rank()
    for batch in bar(batches) if rank == 0 else batches:
        if batch:
            dist.barrier()
"""
    for steps in range(1, 40):
        monkeypatch.setattr(LIMITS.steps, "value", steps)
        assert found(source) == [], steps
