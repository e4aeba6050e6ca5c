"""The table of views, against the operator schemas of the installed torch."""

import subprocess
import sys

import pytest

from cudalint.libraries import pytorch_tensors as table

pytestmark = pytest.mark.torch
LISTS_THE_ALIASES = """
import torch

for schema in torch._C._jit_get_all_schemas():
    package, _, name = schema.name.partition("::")
    first = schema.arguments[0].alias_info if schema.arguments else None
    if package == "aten" and not name.startswith("_") and hasattr(torch.Tensor, name):
        if "Tensor" in str(schema.arguments[0].type) and "[" not in str(schema.arguments[0].type):
            print(name, bool(first and not first.is_write))
"""
MAY_COPY_ACROSS = {"cpu", "cuda", "to", "pin_memory"}
ALSO_A_DICTS = {"values"}


@pytest.fixture(scope="module")
def methods():
    done = subprocess.run([sys.executable, "-c", LISTS_THE_ALIASES], capture_output=True, text=True)
    rows = [line.split() for line in done.stdout.splitlines()]
    assert len(rows) > 500, done.stderr
    return {name for name, _ in rows}, {name for name, aliases in rows if aliases == "True"}


def test_every_method_that_may_share_its_memory_is_a_view(methods):
    _, aliasing = methods
    assert aliasing - table.VIEWS == MAY_COPY_ACROSS | ALSO_A_DICTS


def test_no_kernel_is_taken_for_a_view(methods):
    every, aliasing = methods
    kernels = {name for name in (table.VIEWS & every) - aliasing if not name.endswith("_")}
    assert kernels == {"data"}
