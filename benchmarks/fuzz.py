"""Feeds the linter damaged fixtures, as code, pages and notebooks, to find crashes and hangs.

    python benchmarks/fuzz.py [--seconds N] [--seed N]

It is not part of CI. Each input that fails is saved in the working folder.
"""

import argparse
import json
import random
import signal
import sys
import time
from pathlib import Path
from textwrap import indent

from cudalint.engine.running.files import process_bytes
from cudalint.engine.settings.tree import SettingsTree
from cudalint.report import full, github, sarif

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
SCRAPS = [
    *"()[]{}:;,*@=\\'\"#\t\r\n\f\0é😀",
    *("```", "```python\n", "~~~\n", ":::{note}\n", "::\n", ".. code:: python\n", ">>> ", "... "),
    *(
        "%time ",
        "%%time\n",
        "!",
        "> ",
        "- ",
        "    ",
        "lambda: ",
        "yield ",
        "await ",
        "not ",
        " if x else ",
    ),
    *("None", "0", "-1", "*a", "**k", "f'{x}'", "del ", "return ", "\ufeff", '"cpu"', "[:]"),
]
LONGEST_SECONDS = 30


def damaged(text, chance):
    for _ in range(chance.choice((0, 1, 1, 2, 4))):
        lines, place = text.split("\n"), chance.randrange(len(text) + 1)
        words = text.split(" ")
        how = chance.randrange(5)
        if how == 0:
            text = text[:place] + chance.choice(SCRAPS) + text[place:]
        elif how == 1:
            text = text[:place] + text[place + chance.randrange(12) :]
        elif how == 2:
            lines.insert(chance.randrange(len(lines)), chance.choice(lines))
            text = "\n".join(lines)
        elif how == 3:
            del lines[chance.randrange(len(lines))]
            text = "\n".join(lines)
        else:
            names = [word for word in words if word.isidentifier()] or ["x"]
            text = text.replace(chance.choice(names), chance.choice(names), chance.choice((1, -1)))
    return text


def as_file(code, chance):
    blocks = [block + "\n" for block in code.split("\n\n\n")]
    cells = [
        {"cell_type": "code", "source": chance.choice((b, b.splitlines(True)))} for b in blocks
    ]
    prompted = "".join(f"{'...' if n[:1] == ' ' else '>>>'} {n}\n" for n in code.split("\n"))
    return chance.choice(
        [
            *[("a.py", code)] * 3,
            (
                "a.md",
                "".join(f"- Step\n\n{indent(f'```python{chr(10)}{b}```', '  ')}\n" for b in blocks),
            ),
            ("a.md", f"```\n{prompted}```\n"),
            ("a.rst", "".join(f"Step::\n\n{indent(block, '   ')}\n" for block in blocks)),
            ("a.ipynb", json.dumps({"cells": cells}, indent=1)),
        ]
    )


def fault_in(name, data, options):
    result, fixed = process_bytes(name, data, options)
    for report in (full, github, sarif):
        list(report.render([result]))
    crashes = [each.message for each in result.findings if "internal error" in each.message]
    if fixed != data and process_bytes(name, fixed, options)[1] != fixed:
        return "a second fix changed the file"
    return next(iter(crashes), "")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    chance, deadline = random.Random(given.seed), time.monotonic() + given.seconds
    programs = [
        path.read_text() for path in sorted(FIXTURES.rglob("*.py")) if "fixed" not in path.parts
    ]
    options = SettingsTree({"strict": True}, isolated=True, cache_folder="").options_for("a.py")
    options = options._replace(mode="fix", unsafe_fixes=True, follows_imports=False)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    count, faults = 0, set()
    while time.monotonic() < deadline:
        name, text = as_file(damaged(chance.choice(programs), chance), chance)
        data = (damaged(text, chance) if chance.random() < 0.4 else text).encode()
        signal.alarm(LONGEST_SECONDS)
        try:
            fault = fault_in(name, data, options)
        except (Exception, KeyboardInterrupt) as error:
            fault = repr(error)
        count += 1
        if fault and fault not in faults:
            faults.add(fault)
            Path(f"fuzz-{count}-{name}").write_bytes(data)
            print(f"fuzz-{count}-{name}: {fault}", flush=True)
    print(f"{count:,} inputs, {len(faults)} faults")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
