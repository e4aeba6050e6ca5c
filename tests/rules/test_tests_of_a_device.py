"""A wait behind a test of the device counts only if that test can hold."""

import subprocess
import sys

import pytest
from rules.near_misses import HEAD, found

import cudalint

NAMED = 'torch.device("cuda" if torch.cuda.is_available() else "cpu")'
OBJECTS = [NAMED, "torch.device(args.device)", "x.device", "next(model.parameters()).device"]


def timing(device, test):
    return f"""{HEAD}
def measure(model, args):
    x = torch.ones(8, 8, device="cuda")
    device = {device}
    began = time.time()
    x @ x
    if {test}:
        torch.cuda.synchronize()
    return time.time() - began
"""


@pytest.mark.parametrize("device", OBJECTS)
@pytest.mark.parametrize(
    "test", ['device == "cuda"', '"cuda:0" == device', 'device in ("cuda", "xpu")']
)
def test_a_device_object_equals_no_string(device, test):
    (finding,) = cudalint.lint_source(timing(device, test))
    assert finding.code == "CUD301"
    assert finding.message.endswith(f"the two sides of `{test}` are never equal")
    assert test in [note.source for note in finding.notes]


@pytest.mark.parametrize("device", OBJECTS)
@pytest.mark.parametrize(
    "test",
    [
        'device.type == "cuda"',
        'device != "cpu"',
        '"cuda" in str(device)',
        'str(device).startswith("cuda")',
        'str(device) in ("cuda", "cuda:0")',
        'f"{device}" in ("cuda", "cuda:0")',
    ],
)
def test_its_type_and_its_text_do(device, test):
    assert found(timing(device, test)) == []


@pytest.mark.parametrize(
    "device", ['"cuda"', "args.device", "model.device", "model.cuda().device", f"str({NAMED})"]
)
def test_what_may_be_a_string_may_be_equal(device):
    assert found(timing(device, 'device == "cuda"')) == []


def test_a_tensors_device_has_an_index():
    test = 'device == torch.device("cuda")'
    assert [code for _, code in found(timing("x.device", test))] == ["CUD301"]
    assert found(timing(NAMED, test)) == found(timing("torch.device(args.device)", test)) == []


@pytest.mark.torch
def test_pytorch_compares_so():
    program = 'from torch import device; print(device("cuda") in ("cuda", device("cuda:0")))'
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
