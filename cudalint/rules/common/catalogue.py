"""Finds the rules: there is no list of them to keep."""

from __future__ import annotations

import importlib
import os
from functools import cache

from cudalint.rules.common.declaration import Rule

NOT_ANALYSED = "CUD900"


@cache
def all_rules() -> dict[str, Rule]:
    """By code, in order."""
    folder = os.path.dirname(os.path.dirname(__file__))
    names = (name[:-3] for name in os.listdir(folder) if name.endswith(".py") and name[0].isalpha())
    rules = (importlib.import_module(f"cudalint.rules.{name}").RULE for name in names)
    return {rule.code: rule for rule in sorted(rules, key=lambda rule: rule.code)}
