"""Calls each `bug_` and `ok_` function of a module: `call_all.py MODULE [PAUSE_SECONDS]`.

A function with a parameter is given the second device.
"""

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
            function(
                *["cuda:1"] * (function.__code__.co_argcount > len(function.__defaults__ or ()))
            )
        except (RuntimeError, ValueError):
            print("raised", name)
        for device in range(torch.cuda.device_count()):
            torch.cuda.synchronize(device)


if __name__ == "__main__":
    main(*sys.argv[1:])
