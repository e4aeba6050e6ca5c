"""Writes `rules.md`, beside this file, from the rules' declarations."""

from pathlib import Path

from cudalint.report.explanation import explain
from cudalint.rules.common.catalogue import all_rules

OPENING = """\
# Rules

An error rests on evidence: some path through the code has the fault. A warning rests on one
assumption, which its message states, or on a convention (CUD106 and CUD203). `--strict` adds the
rules marked strict, and CUD501 in clean-up code. These report what merely cannot be proven safe, or
costs only speed, so expect them to flag correct code.
A safe fix cannot make a working program fail or compute something else; the others need
`--unsafe-fixes`.

`cudalint explain CODE` prints a section of this page. A bare `torch` in an example is PyTorch.
`python docs/make_rules_page.py` writes the page from the rules' declarations.

| Code | Name | Reported when | Fix |
|---|---|---|---|
"""


def row(rule):
    anchor = f"{rule.code.lower()}-{rule.name}-{rule.severity}" + "-with---strict" * rule.is_strict
    level = " (strict)" if rule.is_strict else " (warning)" * (rule.severity == "warning")
    fix = rule.fix.partition(":")[0] or "none"
    return f"| [{rule.code}](#{anchor}) | {rule.name} | {rule.summary}{level} | {fix} |\n"


def page():
    rules = all_rules().values()
    return "\n".join([OPENING + "".join(map(row, rules)), *map(explain, rules)])


if __name__ == "__main__":
    Path(__file__).with_name("rules.md").write_text(page(), encoding="utf-8", newline="\n")
