"""A checkpoint that rank 0 saves from its GPU is known by its keys, or by a pair of helpers."""

from textwrap import dedent

import pytest

from cudalint import lint_source

TRAINER = """
    import torch
    class Trainer:
        def __init__(self, accelerator, model):
            self.accelerator, self.model = accelerator, model
        @property
        def is_chief(self):
            return self.accelerator.is_main_process
        def save(self, path):
            if not self.is_chief:
                return
            torch.save(dict(step=self.step, model=self.model.state_dict()), path)
        def resume(self, path):
            data = torch.load(path)
            self.model.load_state_dict(data["model"])
            self.step = data["step"]
"""
SCRIPT = """
    import os, torch
    from library import model, path
    def keep(step):
        torch.save({"step": step, "model": model.state_dict()}, path)
    number = int(os.environ["RANK"])
    data = torch.load(path)
    model.load_state_dict(data["model"])
    for step in range(data["step"], 100):
        if number == 0:
            keep(step)
"""
HELPERS = """
    import torch
    def resume(model, path):
        model.load_state_dict(torch.load(path))
    def keep(model, path):
        state = model.module.state_dict()
        torch.save(state, path)
    def finish(model, path):
        keep(model, path)
    def train(model, path):
        rank = torch.distributed.get_rank()
        resume(model, path)
        model.train()
        if rank == 0:
            finish(model, path)
"""
DECORATED = """
    import torch
    def on_the_chief(function):
        return lambda *given: torch.distributed.get_rank() == 0 and function(*given)
    @on_the_chief
    def keep(model, step, path):
        torch.save({Keys.STEP: step, Keys.MODEL: model.state_dict()}, path)
    def resume(model, path):
        data = torch.load(path)
        model.load_state_dict(data[Keys.MODEL])
        return data[Keys.STEP]
"""


def found(source):
    lines = dedent(source).split("\n")
    return [(lines[each.line - 1].strip(), each.code) for each in lint_source(dedent(source))]


@pytest.mark.parametrize(
    "source", [TRAINER, SCRIPT, DECORATED], ids=["class", "script", "decorator"]
)
def test_every_rank_resumes_onto_the_first_gpu(source):
    assert found(source) == [("data = torch.load(path)", "CUD207")]


def test_a_helper_loads_what_its_twin_saves():
    assert found(HELPERS) == [("model.load_state_dict(torch.load(path))", "CUD207")]


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (TRAINER, "load(path)", 'load(path, map_location="cpu")'),
        (TRAINER, "load(path)", 'load(f"{path}.{self.accelerator.process_index}")'),
        (TRAINER, "data = torch", "if self.is_chief: data = torch"),
        (
            TRAINER,
            "data = torch",
            "if self.gpu: data = torch.load(path, self.gpu)\n            else: data = torch",
        ),
        (TRAINER, "not self.is_chief", "not path"),
        (TRAINER, "self.model.state_dict()", "self.model.cpu().state_dict()"),
        (TRAINER, "torch.save(", 'self.model.to("cpu"); torch.save('),
        (TRAINER, 'data["step"]', "0"),
        (TRAINER, 'data["model"]', 'data["pretrained"]'),
        (DECORATED, "@on_the_chief", ""),
        (HELPERS, "rank == 0", "path"),
        (HELPERS, "    resume(model, path)", "    if rank == 0: resume(model, path)"),
        (HELPERS, "    resume(model, path)", '    resume(model, f"{path}.{rank}")'),
        (HELPERS, "    resume(model, path)", ""),
        (HELPERS.replace("model.train()", "model.step()"), ".module", ""),
        (SCRIPT, "number == 0", "step == 0"),
        (SCRIPT, "    number =", "    keep(0); number ="),
        (SCRIPT, "    number =", '    torch.distributed.init_process_group("gloo"); number ='),
    ],
    ids=lambda each: each[:40] if "class" not in each and "import" not in each else "",
)
def test_any_other_load_passes(source, old, new):
    assert old in source
    assert found(source.replace(old, new)) == []
