"""CUD105: a statement is just the name of a `synchronize`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import quoted

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for visits in analysis.uncalled_waits():
        site, library, around = visits[0].site, visits[0].library, analysis.around(visits[0].site)
        test: str | None = ""
        if library and library.device_context and around.may_choose_the_cpu(library):
            test = around.gpu_test(visits[0].names, library)
        yield Report(
            site,
            f"{quoted(site.node, '`synchronize`')} is named but not called, so nothing waits",
            fix=fix_from(
                "unsafe", "call it", None if test is None else fixer.call(site.node, test)
            ),
        )


RULE = Rule(
    "CUD105",
    "synchronize-not-called",
    "a statement is just the name of a `synchronize`",
    explanation="""
        Without its parentheses the line does nothing, and the code after it runs while the GPU is
        still busy. Keeping the function for later, as in `wait = torch.cuda.synchronize`, is fine.
    """,
    wrong="""
        train()
        torch.cuda.synchronize
    """,
    right="""
        train()
        torch.cuda.synchronize()
    """,
    fix="unsafe: calls it",
    concerns=(Concern("uncalled_wait"),),
    check=check,
    probe=Probe("host wait", delays="here"),
)
