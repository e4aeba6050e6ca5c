"""A rule's declaration as Markdown, which also reads well as plain text."""

from __future__ import annotations

from textwrap import dedent

from cudalint.rules.common.catalogue import all_rules
from cudalint.rules.common.declaration import Rule


def example(source: str) -> str:
    return dedent(source).strip() + "\n"


def explain(rule: Rule) -> str:
    level = f"{rule.severity}, with --strict" if rule.is_strict else rule.severity
    return "\n".join(
        [
            f"## {rule.code} {rule.name} ({level})\n",
            f"Reported when {rule.summary}.\n",
            example(rule.explanation),
            f"Wrong:\n\n```python\n{example(rule.wrong)}```\n",
            f"Right:\n\n```python\n{example(rule.right)}```\n",
            f"Fix: {rule.fix or 'none'}.\n",
        ]
    )


def overview() -> str:
    rules = all_rules().values()
    width = max(len(rule.name) for rule in rules)
    return "".join(
        f"{rule.code}  {rule.name:<{width}}  {rule.summary}{' (strict)' * rule.is_strict}\n"
        for rule in rules
    )
