"""Prints what the monitor's ordering is told while a fixture runs, for `fixtures/traces/`.

cd fixtures && python ../tests/gpu/record_trace.py events_unfinished
"""

import contextlib
import json
import sys

import torch
from call_all import functions_of, pause_before_each_read

from cudalint.runtime.monitor import hooks


class Tap:
    def __init__(self, ordering):
        self.ordering, self.operations = ordering, []

    def __getattr__(self, name):
        def tapped(*arguments):
            self.operations.append([name, *arguments])
            return getattr(self.ordering, name)(*arguments)

        return tapped


def main(module):
    sys.path.insert(0, ".")
    monitor = hooks.install(lambda _: None)
    monitor.ordering = tap = Tap(monitor.ordering)
    pause_before_each_read(0.05)
    print(json.dumps({"recorded on": torch.cuda.get_device_name(), "torch": torch.__version__}))
    for name, function in functions_of(module).items():
        with contextlib.redirect_stdout(sys.stderr):
            function()
        torch.cuda.synchronize()
        print(json.dumps({"function": name, "operations": tap.operations}))
        tap.operations = []


if __name__ == "__main__":
    main(sys.argv[1])
