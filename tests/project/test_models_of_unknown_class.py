"""A model that comes from out of sight may still be of one of the project's classes."""

import pytest

from support import codes_by_path, write

TIMES = """
    import time, torch, zoo
    def measure(x):
        model, x = zoo.load().cuda(), x.cuda()
        began = time.time()
        model.compress(x)
        return time.time() - began
"""
CODEC = """
    import torch
    class Codec(torch.nn.Module):
        def compress(self, x):
            return torch.round(x){}
"""


@pytest.mark.parametrize(("end", "expected"), [("", [("times.py", "CUD301")]), (".tolist()", [])])
def test_a_method_waits_if_one_of_its_name_does(tmp_path, end, expected):
    files = {"pyproject.toml": "", "times.py": TIMES, "codec.py": CODEC.format(end)}
    assert codes_by_path(cwd=write(tmp_path, files)) == expected
