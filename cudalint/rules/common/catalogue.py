"""Finds the rules: there is no list of them to keep."""

from __future__ import annotations

import importlib
import os
from functools import cache
from itertools import chain

from cudalint.core.search import Sieve
from cudalint.rules.common.declaration import Rule

NOT_ANALYSED = "CUD900"


@cache
def all_rules() -> dict[str, Rule]:
    """By code, in order."""
    folder = os.path.dirname(os.path.dirname(__file__))
    names = (name[:-3] for name in os.listdir(folder) if name.endswith(".py") and name[0].isalpha())
    rules = (importlib.import_module(f"cudalint.rules.{name}").RULE for name in names)
    return {rule.code: rule for rule in sorted(rules, key=lambda rule: rule.code)}


@cache
def sieve() -> Sieve:
    """A file with none of its first clues, in itself or in a helper, triggers no rule."""
    rules = all_rules().values()
    first = (clue for rule in rules for each in rule.triggers for clue in each.first_clues)
    # A strict rule's other clues are so common that they would slow the passes of every run.
    triggers = {trigger for rule in rules if not rule.is_strict for trigger in rule.triggers}
    groups = (group for each in triggers for group in (each.sites, *each.evidence))
    return Sieve(first, chain.from_iterable(groups))
