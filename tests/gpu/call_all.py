"""Calls each `bug_` and `ok_` function of a module: `call_all.py MODULE [PAUSE_SECONDS]`."""

import importlib
import sys
import time

import torch


def functions_of(module):
    names = vars(importlib.import_module(module))
    return {name: value for name, value in names.items() if name.startswith(("bug_", "ok_"))}


def pause_before_each_read(seconds):
    read = torch.cuda.Event.elapsed_time

    def paused(start, end):
        time.sleep(seconds)
        return read(start, end)

    torch.cuda.Event.elapsed_time = paused


def main(module, pause=None):
    sys.path.insert(0, ".")
    if pause:
        pause_before_each_read(float(pause))
    for name, function in functions_of(module).items():
        try:
            function()
        except (RuntimeError, ValueError):
            print("raised", name)
        torch.cuda.synchronize()


if __name__ == "__main__":
    main(*sys.argv[1:])
