"""What a file's analysis made is freed as it ends, with no help from the garbage collector."""

import gc
from contextlib import contextmanager
from textwrap import dedent

import pytest

from cudalint import lint_source
from cudalint.flow.gpu.clocks import Elapsed
from cudalint.flow.observations import Analysis

from support import FIXED


@contextmanager
def collector_off():
    gc.collect()
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def left_to_the_collector(texts):
    with collector_off():
        for text in texts:
            lint_source(text)
        return gc.collect()


def test_few_cycles_outlive_the_analysis_of_a_clean_file(monkeypatch):
    texts = [path.read_text(encoding="utf-8") for path in sorted(FIXED.rglob("*.py"))[::3]]
    clean = [text for text in texts if not lint_source(text)]
    left = left_to_the_collector(clean)
    monkeypatch.setattr(Analysis, "dismantle", lambda _: None)
    assert left < left_to_the_collector(clean) / 4


@pytest.mark.parametrize("wait", ["torch.cuda.synchronize()", "pass"])
def test_a_timed_interval_is_freed_with_or_without_a_finding(wait):
    text = dedent(f"""
        import time
        import torch

        x = torch.rand(8, 8, device="cuda")
        torch.cuda.synchronize()
        began = time.perf_counter()
        y = x @ x
        {wait}
        print(time.perf_counter() - began)
        """)
    with collector_off():
        assert len(lint_source(text)) == (wait == "pass")
        assert not any(type(each) is Elapsed for each in gc.get_objects())
