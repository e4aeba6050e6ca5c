"""The hooks against the real torch, as far as its CPU build goes."""

import sys

import pytest

from support import run_module, write

PROGRAM = """
    import torch
    from cudalint.runtime.monitor import hooks
    from cudalint.runtime.monitor.monitor import Monitor
    from cudalint.runtime.patching import wrap

    entries, calls, graphs = [], [], []
    torch._C._cuda_getDevice = int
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


@pytest.mark.torch
def test_all_that_is_wrapped_exists_and_an_immutable_type_can_be_wrapped(tmp_path):
    done = run_module("program", cwd=write(tmp_path, {"program.py": PROGRAM}))
    assert done.returncode == 0, done.stderr


MUTED = """
    import ctypes, torch
    from torch.cuda import _gpu_trace as trace
    from cudalint.runtime.monitor import muting

    folder, heard = torch.__path__[0], []

    def fire(slot, handle):
        table = muting.table_of(muting.state(folder).value)
        address = (ctypes.c_void_p * 99).from_address(table)[muting.slots(folder).index(slot)]
        cuda = 1
        signature = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int8, ctypes.c_size_t)
        signature(address)(0, cuda, handle)

    torch._C._activate_gpu_trace()
    assert muting.mute(folder, trace)
    trace.register_callback_for_event_synchronization(heard.append)
    trace.MemoryDeallocationCallbacks.callback_list.append(heard.append)
    fire("trace_gpu_event_synchronization", 1)
    fire("trace_gpu_memory_deallocation", 2)
    trace.register_callback_for_memory_deallocation(lambda _: None)
    fire("trace_gpu_memory_deallocation", 3)
    assert heard == [1, 3], heard
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the trace is muted on Linux alone")
@pytest.mark.torch
def test_the_trace_is_muted_for_frees_until_somebody_listens(tmp_path):
    done = run_module("program", cwd=write(tmp_path, {"program.py": MUTED}))
    assert done.returncode == 0, done.stderr


FORKS = """
    import gc, os
    from cudalint.runtime.patching import NeverFreedInAFork

    class Event:
        def __del__(self):
            print("freed in the", "child" if os.getpid() != parent else "parent", flush=True)

    parent, holder = os.getpid(), NeverFreedInAFork()
    holder.event = Event()
    if os.fork():
        os.wait()
    del holder
    gc.collect()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_an_event_of_ours_is_freed_only_by_the_process_that_made_it(tmp_path):
    done = run_module("program", cwd=write(tmp_path, {"program.py": FORKS}))
    assert (done.stdout, done.stderr) == ("freed in the parent\n", "")
