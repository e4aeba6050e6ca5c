"""The flags of the linting command."""

from __future__ import annotations

import argparse
import re
from typing import Any, NoReturn

from cudalint import __version__
from cudalint.core.errors import UsageError, suggest
from cudalint.engine.settings import config

_EPILOGUE = """\
other commands:
  cudalint explain [CODE]    list the rules, or explain one
  cudalint verify PROGRAM    show each finding's race on a GPU, and its fix curing it
  cudalint run PROGRAM       report the races that a run got away with, and late ranks
  cudalint timeline FILE...  sum up the timelines that `run --timeline` wrote

Exit status: 0 if clean or all fixed, 1 for findings, 2 for bad usage or settings.
Settings come from the nearest pyproject.toml with a [tool.cudalint] table."""


class Parser(argparse.ArgumentParser):
    """A mistake gives one line, with the nearest valid choice."""

    def __init__(self, prog: str, description: str, **options: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(
            prog, description=description, allow_abbrev=False, formatter_class=formatter, **options
        )

    def takes_value(self, flag: str) -> bool:
        action = self._option_string_actions.get(flag)
        return action is not None and action.nargs != 0

    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"unrecognized arguments: (-[^\s=]*)", message):
            flag = unknown.group(1)
            raise UsageError(f"unknown option {flag!r}{suggest(flag, self._option_string_actions)}")
        raise UsageError(message)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = Parser(
        "cudalint", "Find and fix CUDA synchronization bugs in Python.", epilog=_EPILOGUE
    )
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help='files or folders (default "."); "-" is standard input',
    )

    def flag(name: str, text: str) -> None:
        add(name, action="store_true", default=None, help=text)

    def listed(name: str, kind: str, text: str) -> None:
        add(name, action="extend", type=config.split_list, metavar=kind, help=text)

    flag("--fix", "apply the safe fixes")
    flag("--unsafe-fixes", "with --fix or --diff, also those that may change behaviour")
    flag("--diff", "print the fixes as a patch, and write nothing")
    flag("--strict", "also report what merely cannot be proven safe")
    listed("--select", "RULES", "only these codes, prefixes or rule names, comma-separated")
    listed("--extend-select", "RULES", "these as well")
    listed("--ignore", "RULES", "not these")
    listed("--exclude", "PATTERNS", "paths to leave out, in place of the default ones")
    listed("--extend-exclude", "PATTERNS", "more paths to leave out")
    flag("--force-exclude", "leave out excluded paths even when they are named")
    flag("--affected", "also report the findings of other files that have a note in a named one")
    add("--config", metavar="FILE", help="read settings from this file only")
    flag("--isolated", "read no settings file")
    add("--stdin-filename", metavar="PATH", help="the name of standard input")
    add("--output-format", metavar="|".join(config.FORMATS), help="default: full")
    add("--output-file", metavar="FILE", help="write the findings here")
    flag("--statistics", "also count the findings of each rule")
    flag(
        "--coverage", "also list what is proved right, what is faulty, and what is unknown and why"
    )
    add("--baseline", metavar="FILE", help="leave out the findings that this file lists")
    add("--write-baseline", metavar="FILE", help="list the present findings there, and exit with 0")
    add("-q", "--quiet", action="store_true", default=None, help="print findings, but no summary")
    flag("--exit-zero", "exit with 0 even if there are findings")
    add("--jobs", type=int, metavar="N", help="worker processes (default: as the work needs)")
    add("--cache-dir", metavar="FOLDER", help="default: $CUDALINT_CACHE_DIR, or your cache folder")
    flag("--no-cache", "neither read nor write the cache")
    flag("--verbose", "say where the analysis hit one of its bounds")
    flag("--lsp", "be a language server, on standard input and output")
    add("--version", action="version", version=f"cudalint {__version__}")
    if "--" in arguments:
        return parser.parse_args(arguments)
    return parser.parse_intermixed_args(arguments)


def overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    """The flags that are also settings."""
    if arguments.select == [] and not arguments.extend_select:
        raise UsageError("--select names no rule")
    given = {name.replace("_", "-"): value for name, value in vars(arguments).items()}
    return {key: value for key, value in given.items() if key in config.KEYS and value is not None}
