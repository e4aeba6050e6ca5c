"""However data of unknown origin is used, its race is found; and what is on the host has none."""

import pytest

from cudalint import lint_source

HEAD = """\
import time, numpy as np, torch, torch.distributed as dist
side, staging = torch.cuda.Stream(), torch.empty(8, pin_memory=True)
buffer = torch.empty(8, device="cuda")
"""
RESULT = """
def run(x, other):
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        y = torch.relu(x)
    {wait}
    {use}
    torch.cuda.synchronize()
"""
COLLECTIVE = """
def run(y, other):
    work = dist.all_reduce(y, async_op=True)
    {wait}
    {use}
    work.wait()
"""
USES = """y.item(); y.tolist(); float(y); print(y); f"{y:.3f}"; y.unique(); y.nonzero(); y.sort()
    -y; y[y > 0]; (y == other).sum(); y.T @ other; other.add_(y)""".replace("\n    ", "; ")
IN_A_BLOCK = """
def run(batch, device):
    with torch.cuda.stream(side):
        {}
    torch.cuda.synchronize()
"""
SHOWN_TO_BE_ON_THE_HOST = {
    "torch.flip(batch, [0])": "{}.to(device, non_blocking=True)",
    "batch.clamp(0, 1).mul(2)": "{}.pin_memory()",
    "batch.mean(0)": "torch.as_tensor({}, device=device)",
    "batch.cumsum(0)": "{}.numpy()",
    "batch.sum(0)": "np.stack({})",
    "batch.abs()": "buffer.copy_({}, non_blocking=True)",
    "staging.copy_(batch)": "{}.cuda(non_blocking=True)",
    'batch["lengths"].max()': '{}; batch["ids"].to(device)',
}


def codes(program):
    return [each.code for each in lint_source(HEAD + program)]


@pytest.mark.parametrize("use", USES.split("; "))
@pytest.mark.parametrize(
    ("program", "wait", "code"),
    [(RESULT, "side.synchronize()", "CUD401"), (COLLECTIVE, "work.wait()", "CUD406")],
    ids=["a side stream's result", "a collective's"],
)
def test_each_use_races_until_it_has_waited(program, wait, code, use):
    assert codes(program.format(wait="pass", use=use)) == [code]
    assert codes(program.format(wait=wait, use=use)) == []


@pytest.mark.parametrize(("use", "evidence"), SHOWN_TO_BE_ON_THE_HOST.items())
def test_what_a_side_stream_block_prepares_on_the_host_is_no_race(use, evidence):
    assert codes(IN_A_BLOCK.format(use)) == ["CUD401"]
    assert codes(IN_A_BLOCK.format(evidence.format(use))) == []


@pytest.mark.parametrize(
    ("other", "tensors"),
    [
        ('batch.log("copied")', "batch.log()"),
        ("batch.gather(device)", "batch.gather(0, device)"),
        ("batch.normal(0, 1)", "batch.normal_(0, 1)"),
        ("batch.unique()", "batch.to(torch.int32).unique()"),
    ],
)
def test_a_method_that_other_objects_have_too_shows_no_tensor(other, tensors):
    assert codes(IN_A_BLOCK.format(other)) == []
    assert codes(IN_A_BLOCK.format(tensors)) == ["CUD401"]


def test_what_was_computed_from_a_batch_that_is_uploaded_is_on_the_host():
    program = """
def run(loader, device):
    batch = next(loader)
    with torch.cuda.stream(side):
        total = batch.abs().sum()
        {}
    print(total.item())
    torch.cuda.synchronize()
"""
    assert codes(program.format("pass")) == ["CUD401"]
    assert codes(program.format("batch.to(device, non_blocking=True)")) == []


@pytest.mark.parametrize("read", ["int(x.sum())", "print(x.max())", "assert x.all()"])
def test_a_read_of_any_tensor_may_wait_for_a_download(read):
    program = """
def run(x):
    y = x.to("cpu", non_blocking=True)
    {}
    return y.tolist()
"""
    assert (codes(program.format("x.sum()")), codes(program.format(read))) == (["CUD402"], [])


def test_any_slot_of_like_buffers_is_such_a_buffer():
    program = """
def run(x, count, turn):
    slots = [torch.empty(8, pin_memory=True) for _ in range(count)]
    slots[turn].copy_(x, non_blocking=True)
    return slots[{}].tolist()
"""
    assert (codes(program.format("turn")), codes(program.format("turn - 1"))) == (["CUD402"], [])
