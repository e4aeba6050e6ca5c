"""`cudalint run --stalls`, and the gate."""

import json

import pytest

from support import run_module, runtime_report, write

RESNET = """\
import torch, torchvision
model = torchvision.models.resnet50().cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.01)
images = torch.randn(32, 3, 224, 224, device="cuda")
for step in range(6):
    optimizer.zero_grad()
    model(images).square().mean().backward()
    norms = [each.grad.norm().item() for each in model.parameters()]
    optimizer.step()
    torch.cuda.synchronize()
"""


@pytest.mark.gpu
def test_an_item_for_each_parameter_is_named_with_its_count(tmp_path):
    pytest.importorskip("torchvision")
    write(tmp_path, {"a.py": RESNET})
    report, _ = runtime_report("run", "--stalls", "--timeline", "t.json", "a.py", cwd=tmp_path)
    rows = {each["line"]: each for each in report["stalls"]}
    assert [rows[8][key] for key in ("waits", "per_step", "warm_up_waits")] == [805, 161, 161]
    assert ".item()" in rows[8]["call"] and rows[8]["idle_ms"] > 0
    assert (rows[10]["per_step"], rows[10]["wait"], rows[2]["waits"]) == (1, "device", 0)
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert sum(e["name"] == "a.py:8" and e["cat"] == "stall" for e in events) == 6 * 161
    print(run_module("cudalint", "run", "--stalls", "a.py", cwd=tmp_path).stdout)


GATED = """\
import cudalint, pytest, torch

@pytest.fixture
def x():
    x = torch.ones(8, device="cuda")
    x.sum().item()
    return x

@pytest.mark.no_stalls
def test_waits(x):
    x.sum().item()
    raise KeyError

@pytest.mark.no_stalls
def test_waits_on_an_allowed_line(x):
    torch.cuda.synchronize()  # noqa: CUD601

def test_a_block(x):
    with cudalint.no_stalls():
        y = x.sum()
    y.item()
    with pytest.raises(AssertionError, match="test_a.py:25: CUD601"), cudalint.no_stalls():
        event = torch.cuda.Event()
        event.record()
        event.synchronize()
"""


@pytest.mark.usefixtures("either_gpu")
def test_the_gate_fails_at_the_first_wait(tmp_path):
    flags = ["-p", "cudalint.pytest_plugin", "--strict-markers"]
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    output = run_module("pytest", *flags, cwd=write(tmp_path, {"test_a.py": GATED}), env=env).stdout
    assert "1 failed, 2 passed" in output, output
    assert "test_a.py:11: CUD601 the host waits for the GPU: x.sum().item()" in output
