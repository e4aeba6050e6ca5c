"""What the commands that run a program share: its arguments, and where their report goes."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Iterator
from typing import TextIO

from cudalint.cli.arguments import Parser
from cudalint.core.errors import UsageError

PROGRAM = "[OPTIONS] (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]"


def parser_for(command: str, description: str, usage: str = PROGRAM) -> Parser:
    parser = Parser(f"cudalint {command}", description, usage=f"%(prog)s {usage}")
    parser.add_argument("--output-format", choices=("full", "json"), default="full")
    parser.add_argument("--output-file", metavar="FILE", help="write the report here")
    return parser


def parse(parser: Parser, words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Ours come first; from the script, `-m` or `-c` on, all is the program's."""
    place = 0
    while place < len(words) and (words[place].startswith("--") or words[place] == "-h"):
        if words[place] == "--":
            del words[place]
            break
        place += 1 + parser.takes_value(words[place])
    given, program = parser.parse_args(words[:place]), words[place:]
    if not program or program in (["-m"], ["-c"]):
        raise UsageError("name a program: a script, -m MODULE or -c CODE")
    return given, program


@contextlib.contextmanager
def report_stream(path: str | None) -> Iterator[TextIO]:
    with (
        open(path, "w", encoding="utf-8") if path else contextlib.nullcontext(sys.stdout) as stream
    ):
        yield stream
