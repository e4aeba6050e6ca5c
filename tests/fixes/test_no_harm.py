"""A program does after its fixes what it did before, with or without a GPU, whatever its flags."""

import random
from itertools import product

import pytest
from fixes.programs import program
from fixes.rehearsal import rehearse

from cudalint import fix_source, lint_source

from support import FIXTURES, cudalint, findings, write

WORLDS = list(product([True, False], [[], ["--flag", "--gpu", "--overlap"]]))
PROGRAMS_A_SEED = 25


def check(source):
    """Returns whether a fix has cured a race that a run showed."""
    fixed, is_cured = fix_source(source, unsafe_fixes=True), False
    codes = {finding.code for finding in lint_source(source)}
    if "CUD104" in codes:
        fixed = fix_source(source)  # Swapping the events is meant to change the figure.
    is_reported = bool(lint_source(fixed))
    for has_gpu, flags in WORLDS if fixed != source else ():
        before, after = (rehearse(each, has_gpu=has_gpu, flags=flags) for each in (source, fixed))
        context = f"GPU: {has_gpu}, flags: {flags}\n{fixed}"
        assert (after.output, after.error) == (before.output, before.error), context
        assert is_reported or not after.early_reads, context
        is_cured |= after.early_reads < before.early_reads
    return is_cured


@pytest.mark.parametrize("seed", range(1, 9))
def test_generated_programs(seed):
    rng = random.Random(seed)
    cured = [check(program(rng)) for _ in range(PROGRAMS_A_SEED)]
    assert sum(cured) >= PROGRAMS_A_SEED // 5


@pytest.mark.parametrize("path", sorted((FIXTURES / "fixes").iterdir()), ids=lambda path: path.stem)
def test_programs_that_a_careless_fix_breaks(path):
    assert lint_source(path.read_text())
    check(path.read_text())


def test_a_library_that_is_not_imported_is_not_named():
    (finding,) = lint_source((FIXTURES / "fixes/fix_uses_torch_never_imported.py").read_text())
    assert finding.fix is None


def test_events_that_come_from_calls_are_not_swapped():
    source = "a.record()\nb.record()\nb.synchronize()\nm = [a, b]\nm.pop().elapsed_time(m.pop())"
    assert [(each.code, each.fix) for each in lint_source(source)] == [("CUD104", None)]


def test_no_fix_ends_the_overlap_of_a_prefetcher(tmp_path):
    text = (FIXTURES / "scripts/bug_prefetcher_without_join.py").read_text()
    prefetcher, consumer = text.split("def train")
    consumer = f"import torch\nfrom prefetch import Prefetcher\ndef train{consumer}"
    write(tmp_path, {"prefetch.py": prefetcher, "train.py": consumer})
    (finding,) = findings(cwd=tmp_path)
    assert "the wait belongs before `self.preload()` in prefetch.py" in finding["message"]
    assert ("prefetch.py", 23) in [(note["path"], note["line"]) for note in finding["notes"]]
    cudalint("--fix", "--unsafe-fixes", cwd=tmp_path)
    assert (tmp_path / "train.py").read_text() == consumer
