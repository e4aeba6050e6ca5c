"""A fault is reported once, although the file with its site cannot see it."""

import pytest

from support import codes_by_path, findings, write

PROJECTS = {
    "CUD201": (
        """
        def fetch(x):
            host = torch.empty(x.shape, pin_memory=True)
            host.copy_(x, non_blocking=True)
            torch.cuda.synchronize()
        """,
        'fetch(torch.ones(8, device="cuda:1"))',
    ),
    "CUD204": (
        """
        import triton
        @triton.jit
        def kernel(x): ...
        class Fetch(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                kernel[(1,)](x)
        fetch = Fetch.apply
        """,
        'fetch(torch.ones(8, device="cuda:1"))',
    ),
    "CUD401": (
        """
        class fetch:
            def __init__(self):
                self.side = torch.cuda.Stream()
            def __iter__(self):
                self.load()
                return self
            def load(self):
                with torch.cuda.stream(self.side):
                    self.x = next(self.loader).cuda(non_blocking=True)
            def __next__(self):
                return self.x
        """,
        "for x in fetch(): x.sum()",
    ),
    "CUD408": (
        """
        def fetch():
            torch.distributed.barrier()
        """,
        "if torch.distributed.get_rank() == 0: fetch()",
    ),
}


@pytest.mark.parametrize("code", PROJECTS)
def test_the_callers_file_reports_it(tmp_path, code):
    helper, call = PROJECTS[code]
    files = {
        "pyproject.toml": "",
        "helper.py": f"        import torch{helper}",
        "main.py": f"import torch\nfrom helper import fetch\n{call}\n",
    }
    assert codes_by_path(cwd=write(tmp_path, files)) == [("main.py", code)]


def test_a_thread_of_another_file_asks_about_the_first_gpu(tmp_path):
    watch = """
        import threading, torch
        class Watch(threading.Thread):
            def run(self):
                print(torch.cuda.memory_allocated())
    """
    main = """
        import os, torch
        from watch import Watch
        def main():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
            Watch().start()
    """
    write(tmp_path, {"pyproject.toml": "", "watch.py": watch, "main.py": main})
    assert [code for _, code in codes_by_path(cwd=tmp_path)] == ["CUD207"]
    write(tmp_path, {"watch.py": watch.replace("allocated()", "allocated(self.device)")})
    assert codes_by_path(cwd=tmp_path) == []


def test_a_function_that_is_picked_from_a_module_may_be_any_of_its_own(tmp_path):
    main = """
        import sys, time, torch, metrics
        x = torch.ones(8, device="cuda")
        began = time.time()
        getattr(metrics, sys.argv[1])(x @ x)
        print(time.time() - began)
    """
    metrics = "def error(x):\n    return x.mean()\n"
    write(tmp_path, {"pyproject.toml": "", "main.py": main, "metrics.py": metrics})
    assert codes_by_path(cwd=tmp_path) == [("main.py", "CUD301")]
    assert codes_by_path(cwd=write(tmp_path, {"metrics.py": metrics.replace("mean", "item")})) == []


def test_a_buffer_that_another_files_object_pins_and_uploads(tmp_path):
    staging = """
        import torch
        class Staging:
            def __init__(self):
                self.host = torch.zeros(8, pin_memory=True)
            def upload(self):
                return self.host.to("cuda", non_blocking=True)
    """
    main = """
        from staging import Staging
        def main():
            staging = Staging()
            batch = staging.upload()
            staging.host.zero_()
    """
    write(tmp_path, {"pyproject.toml": "", "staging.py": staging, "main.py": main})
    assert codes_by_path(cwd=tmp_path) == [("main.py", "CUD405")]


def test_a_class_whose_constructor_is_in_another_file(tmp_path):
    base = """
        import abc
        class Base(abc.ABC):
            @abc.abstractmethod
            def __init__(self, benchmark):
                self.model = benchmark
    """
    main = """
        import time
        from base import Base
        class Timer(Base):
            def measure(self, x):
                x = x.cuda()
                began = time.time()
                y = self.model(x)
                print(time.time() - began)
    """
    write(tmp_path, {"pyproject.toml": "", "base.py": base, "main.py": main})
    assert codes_by_path(cwd=tmp_path) == [("main.py", "CUD301")]


def test_no_wait_is_offered_outside_the_file_that_enters_the_stream(tmp_path):
    slots = """
        import torch
        class Slot:
            def __init__(self):
                self.data = torch.empty(8, 8, device="cuda")
                self.side = torch.cuda.Stream()
            def refill(self, rows):
                with torch.cuda.stream(self.side):
                    self.data.copy_(rows, non_blocking=True)
                torch.cuda.current_stream().wait_stream(self.side)
    """
    main = """
        import torch
        from slots import Slot
        def decode(hidden, layers):
            slot = Slot()
            torch.cuda.synchronize()
            for rows in layers:
                slot.refill(rows)
                hidden = hidden @ slot.data
            return hidden
    """
    write(tmp_path, {"slots.py": slots, "main.py": main})
    assert codes_by_path(cwd=tmp_path) == [("main.py", "CUD401")]
    assert [each["fix"] for each in findings(cwd=tmp_path)] == [None]


def test_a_test_on_the_host_does_not_excuse_a_race_within_a_helper(tmp_path):
    scores = """
        import numpy, torch
        class Scorer:
            def __init__(self, device="cuda"):
                self.device = device
            def score(self):
                scores = numpy.zeros(8)
                self.store(scores, torch.ones(8, 8).to(self.device, non_blocking=True))
                return scores
            def store(self, scores, x):
                scores[:8] = torch.sum(x, 0).to("cpu", non_blocking=True)
    """
    test = """
        from scores import Scorer
        def test_scores():
            Scorer("cpu").score()
    """
    write(tmp_path, {"scores.py": scores, "test_scores.py": test})
    assert codes_by_path(cwd=tmp_path) == [("scores.py", "CUD402")]
