"""Which rules are on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from cudalint.core.errors import UsageError, suggest
from cudalint.rules.common.catalogue import NOT_ANALYSED, all_rules

_FULL_CODE = len(NOT_ANALYSED)


def prefix_of(selector: str) -> str:
    """A rule's name stands for its full code."""
    rules = all_rules()
    by_name = {rule.name: rule.code for rule in rules.values()}
    prefix = by_name.get(selector.lower(), selector.upper())
    if prefix == "ALL":
        return "CUD"
    if not prefix.startswith("CUD") or not any(code.startswith(prefix) for code in rules):
        raise UsageError(f"unknown rule {selector!r}{suggest(selector, [*rules, *by_name])}")
    return prefix


def matching(selectors: Iterable[str]) -> set[str]:
    prefixes = tuple(map(prefix_of, selectors))
    return {code for code in all_rules() if code.startswith(prefixes)}


def selected_codes(layers: Iterable[Mapping[str, Any]], strict: bool) -> frozenset[str]:
    """A later layer overrides an earlier one. Within one, the longer prefix wins, then `ignore`."""
    by_prefix = {code for code, rule in all_rules().items() if strict or not rule.is_strict}
    codes = set(by_prefix)
    for layer in layers:
        if "select" in layer:
            codes &= {NOT_ANALYSED}
        added = map(prefix_of, [*layer.get("select", ()), *layer.get("extend-select", ())])
        steps = [(prefix, False) for prefix in added]
        steps += [(prefix_of(selector), True) for selector in layer.get("ignore", ())]
        for prefix, is_ignored in sorted(steps, key=lambda step: (len(step[0]), step[1])):
            if is_ignored:
                codes -= matching([prefix])
            else:
                codes |= {prefix} if len(prefix) == _FULL_CODE else matching([prefix]) & by_prefix
    return frozenset(codes)
