"""Prints what the close watch is told while a script runs, for `fixtures/traces/accesses/`.

cd fixtures/scripts && python ../../tests/gpu/record_accesses.py bug_offload_then_free.py
"""

import contextlib
import json
import runpy
import sys
import threading

from cudalint.runtime.companion import Companion

TOLD = {
    "ordering": """advance record forget stream_waits event_is_done stream_is_done device_is_done
        tell""",
    "memory": "begin know allocated lend touch free look_away",
}
calls, inside = [], threading.local()


def tap(part, owner, name):
    original = getattr(owner, name)

    def tapped(*arguments):
        was_inside, inside.call = getattr(inside, "call", False), True
        try:
            calls.extend([[part, name, *arguments]] * (not was_inside))
            return original(*arguments)
        finally:
            inside.call = was_inside

    setattr(owner, name, tapped)


def main(script):
    companion = Companion(lambda _: None, "all")
    import torch

    for part, owner in (
        ("ordering", companion.monitor.ordering),
        ("memory", companion.watch.memory),
    ):
        for name in TOLD[part].split():
            tap(part, owner, name)
    with contextlib.redirect_stdout(sys.stderr):
        runpy.run_path(script, run_name="__main__")
    print(json.dumps({"recorded on": torch.cuda.get_device_name(), "torch": torch.__version__}))
    for call in list(calls):
        print(json.dumps(call, separators=(",", ":")))


if __name__ == "__main__":
    main(sys.argv[1])
