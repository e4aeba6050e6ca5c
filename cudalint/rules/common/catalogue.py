"""Finds the rules: there is no list of them to keep."""

from __future__ import annotations

import importlib
import os
from functools import cache

from cudalint.rules.common.declaration import Rule

NOT_ANALYSED = "CUD900"
UNUSED_NOQA = "CUD901"
SEEN_BY_A_RUN = """CUD101 CUD102 CUD103 CUD104 CUD201 CUD202 CUD204 CUD207 CUD301 CUD302 CUD303
    CUD401 CUD402 CUD403 CUD405 CUD406 CUD407 CUD601""".split()
"""What `cudalint run` or `no_stalls` can report."""


@cache
def all_rules() -> dict[str, Rule]:
    """By code, in order."""
    folder = os.path.dirname(os.path.dirname(__file__))
    names = (name[:-3] for name in os.listdir(folder) if name.endswith(".py") and name[0].isalpha())
    rules = (importlib.import_module(f"cudalint.rules.{name}").RULE for name in names)
    return {rule.code: rule for rule in sorted(rules, key=lambda rule: rule.code)}
