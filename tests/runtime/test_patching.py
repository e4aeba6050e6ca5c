"""The hooks against the real torch, as far as its CPU build goes."""

from support import run_module, write

PROGRAM = """
    import torch
    from cudalint.runtime.monitor import hooks
    from cudalint.runtime.monitor.monitor import Monitor
    from cudalint.runtime.patching import wrap

    entries, calls, graphs = [], [], []
    hooks._Hooks(Monitor(entries.append)).install()
    assert entries == [], entries

    def counted(original, stream):
        calls.append(torch.ones(2).sin())
        return original(stream)

    assert wrap(torch.Stream, "synchronize", counted)
    assert not wrap(torch.Stream, "no_such_method", counted)
    stream = torch.Stream("cpu")

    @torch.compile(backend=lambda graph, inputs: graphs.append(graph.code) or graph)
    def step(x, wait):
        y = x.cos()
        wait()
        return y.tan()

    step(torch.ones(2), torch._dynamo.disable(stream.synchronize, recursive=False))
    assert len(calls) == 1
    assert graphs and "sin" not in "".join(graphs), graphs
"""


def test_all_that_is_wrapped_exists_and_an_immutable_type_can_be_wrapped(tmp_path):
    done = run_module("program", cwd=write(tmp_path, {"program.py": PROGRAM}))
    assert done.returncode == 0, done.stderr
