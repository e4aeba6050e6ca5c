"""Each program has one fault, and with one small change has none."""

from textwrap import dedent

import pytest
from rules.near_misses import (
    HEAD,
    buffers,
    clocks,
    devices,
    early_starts,
    engines,
    figures,
    found,
    helpers,
    indirect,
    libraries,
    meetings,
    outputs,
    pipelines,
    races,
    ranks,
    rings,
    side_streams,
    strict,
    unknown_buffers,
    work,
)

from cudalint.core.limits import LIMITS

KINDS = (
    buffers,
    clocks,
    devices,
    early_starts,
    engines,
    figures,
    helpers,
    indirect,
    libraries,
    meetings,
    outputs,
    pipelines,
    races,
    ranks,
    rings,
    side_streams,
    unknown_buffers,
    work,
)
CHANGES = {name: change for kind in KINDS for name, change in kind.CHANGES.items()}


@pytest.mark.parametrize(("program", "old", "new"), CHANGES.values(), ids=CHANGES)
def test_the_fault_is_found_and_its_neighbour_passes(program, old, new):
    source = HEAD + dedent(program)
    lines = enumerate(source.splitlines(), 1)
    assert found(source) == [(number, line[-6:]) for number, line in lines if "# CUD" in line]
    assert found(source.replace(old, new)) == []


@pytest.mark.parametrize(("program", "old", "new"), strict.CHANGES.values(), ids=strict.CHANGES)
def test_what_cannot_be_proven_or_only_costs_speed_is_strict(program, old, new):
    source = HEAD + dedent(program)
    lines = enumerate(source.splitlines(), 1)
    assert found(source, strict=True) == [(n, line[-6:]) for n, line in lines if "# CUD" in line]
    assert found(source) == found(source.replace(old, new), strict=True) == []


def test_a_hook_may_record_wherever_its_module_is_called():
    source = f"""{HEAD}
class Probe:
    def after(self, *_):
        self.end.record()
    def measure(self, layer, trainer):
        start, self.end = torch.cuda.Event(True), torch.cuda.Event(True)
        start.record()
        layer.register_forward_hook(self.after)
        trainer.fit()
        torch.cuda.synchronize()
        return start.elapsed_time(self.end)
"""
    assert found(source) == []
    unhooked = source.replace("layer.register_forward_hook(self.after)", "pass")
    assert found(unhooked) == [(15, "CUD103")]


def test_a_load_whose_save_is_out_of_sight_is_strict():
    source = f'{HEAD}{devices.SETS}\nstate = torch.load("weights.pt")\n'
    assert (found(source), found(source, strict=True)) == ([], [(6, "CUD207")])


def test_a_record_on_the_entered_stream_is_found_whoever_made_that():
    source = f"""{HEAD}
def upload(host, stream=None):
    main = torch.cuda.current_stream()
    with torch.cuda.stream(stream):
        host.to("cuda", non_blocking=True).record_stream(torch.cuda.current_stream())
"""
    mended = source.replace("(torch.cuda.current_stream())", "(main)")
    assert (found(source, strict=True), found(mended, strict=True)) == ([(9, "CUD403")], [])


def test_a_wait_that_an_objects_state_decides_is_trusted():
    source = f"""{HEAD}
class Router:
    def choose(self, point):
        self.point = point
    def route(self, x):
        counts = x.cuda().to("cpu", non_blocking=True)
        if self.point == "early":
            torch.cuda.synchronize()
        return counts.tolist()
"""
    assert found(source) == []
    assert found(source.replace("torch.cuda.synchronize()", "pass")) == [(13, "CUD402")]


def test_a_helper_that_leaves_the_job_spares_a_later_barrier():
    source = f"""{HEAD}
def clean_up():
    dist.destroy_process_group()
def finish():
    rank = dist.get_rank()
    clean_up()
    if rank == 0 and dist.is_initialized():
        dist.barrier()
"""
    assert found(source) == []
    assert found(source.replace("dist.destroy_process_group()", "pass")) == [(12, "CUD408")]


def test_a_rate_that_is_named_after_one_figure_is_not_the_next_ones():
    source = HEAD + dedent("""
        def report(start, end):
            end.synchronize()
            spent = start.elapsed_time(end)
            print(f"{1000 / spent} fps, {1 / spent} frames in a millisecond")
    """)
    assert found(source) == []


@pytest.mark.parametrize("rows", [2, LIMITS.registered.value + 1])
@pytest.mark.parametrize(("row", "cell"), [("(0, {})", "1"), ("{{'run': {}}}", "'run'")])
def test_a_function_in_a_row_of_a_table_may_wait(rows, row, cell):
    functions = "".join(f"def score_{n}(x): return (x @ x).sum().item()\n" for n in range(rows))
    table = ", ".join(f"'{n}': {row.format(f'score_{n}')}" for n in range(rows))
    source = f"""{HEAD}{functions}TASKS = {{{table}}}
def evaluate(name):
    x, forward = torch.ones(8, 8, device="cuda"), TASKS[name][{cell}]
    began = time.time()
    forward(x)
    print(time.time() - began)
"""
    assert found(source) == []
    assert [code for _, code in found(source.replace(".item()", ""))] == ["CUD301"]
