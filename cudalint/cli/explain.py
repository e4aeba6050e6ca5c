"""`cudalint explain [CODE]`."""

from __future__ import annotations

import sys

from cudalint.cli import terminal
from cudalint.cli.arguments import Parser
from cudalint.engine.settings.selection import matching
from cudalint.report import explanation
from cudalint.rules.common.catalogue import all_rules


def main(words: list[str]) -> int:
    parser = Parser("cudalint explain", "List the rules, or explain some.")
    parser.add_argument(
        "rules", nargs="*", metavar="CODE", help="a code, a prefix or a rule's name"
    )
    codes = sorted(matching(parser.parse_args(words).rules))
    pages = "\n".join(explanation.explain(all_rules()[code]) for code in codes)
    terminal.write([(pages or explanation.overview(), "")], sys.stdout)
    return 0
