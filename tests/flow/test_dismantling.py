"""What a file's analysis made is freed as it ends, with no help from the garbage collector."""

import gc

from cudalint import lint_source
from cudalint.flow.observations import Analysis

from support import FIXED


def left_to_the_collector(texts):
    gc.collect()
    gc.disable()
    try:
        for text in texts:
            lint_source(text)
        return gc.collect()
    finally:
        gc.enable()


def test_few_cycles_outlive_the_analysis_of_a_clean_file(monkeypatch):
    texts = [path.read_text(encoding="utf-8") for path in sorted(FIXED.rglob("*.py"))[::3]]
    clean = [text for text in texts if not lint_source(text)]
    left = left_to_the_collector(clean)
    monkeypatch.setattr(Analysis, "dismantle", lambda _: None)
    assert left < left_to_the_collector(clean) / 4
