"""Chooses the command, and turns every way of ending into an exit status."""

from __future__ import annotations

import importlib
import os
import sys

from cudalint.cli import terminal
from cudalint.core.errors import UsageError
from cudalint.engine.running import garbage

_COMMANDS = ("explain", "run", "timeline", "verify")
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main() -> int:
    garbage.collect_rarely()
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    words = sys.argv[1:]
    command = words.pop(0) if words and words[0] in _COMMANDS else "lint"
    try:
        status: int = importlib.import_module(f"cudalint.cli.{command}").main(words)
    except UsageError as error:
        terminal.say(f"cudalint: {error}")
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        # Python would try to flush standard output once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        terminal.say(f"cudalint: {error}")
        return 2
    garbage.keep_for_good()
    return status
