"""CUD407: a graph's own tensors are treated as if each replay had new ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.rules.common import concerns
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


_FAULTS = {
    "kept": "this keeps the graph's output itself, which the next replay overwrites; clone it",
    "rebound": "the graph still reads the tensor that it captured, and not this one; use `copy_`",
    "unwritten": "the graph's output is used, but a capture runs nothing; call `replay()` first",
}


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for seen, *_ in analysis.misused_buffers():
        edits = fixer.call_on_kept(seen.site.node, "clone") if seen.kind == "kept" else None
        notes = [(seen.cause, "captured here" if seen.kind == "unwritten" else "replayed here")]
        yield Report(seen.site, _FAULTS[seen.kind], notes, fix_from("unsafe", "clone it", edits))


RULE = Rule(
    "CUD407",
    "graph-buffer-misused",
    "a graph's output is kept across a replay or read before one, or its input is rebound",
    explanation="""
        A replay reads and writes the addresses of its capture. An output that is put in a list or
        a dict is the same tensor each time, so all the entries end up with the last result. Two
        variables that took it from different replays are one too. Assigning a new tensor to the
        input's variable changes nothing for the graph: copy into the old one. A capture itself runs
        nothing, so until the first replay an output holds old memory.
    """,
    wrong="""
        x, graph, kept = torch.zeros(64, device="cuda"), torch.cuda.CUDAGraph(), []
        with torch.cuda.graph(graph):
            y = x * 2
        for step in range(3):
            graph.replay()
            kept.append(y)
    """,
    right="""
        x, graph, kept = torch.zeros(64, device="cuda"), torch.cuda.CUDAGraph(), []
        with torch.cuda.graph(graph):
            y = x * 2
        for step in range(3):
            graph.replay()
            kept.append(y.clone())
    """,
    fix="unsafe: clones an output that is kept",
    concerns=(concerns.CAPTURES, Concern("replay", evidence=("make_graph",))),
    check=check,
    probe=Probe(watcher="buffers.Buffer", notes=1, makes_the_call=True),
)
