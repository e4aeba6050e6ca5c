"""CUD107: a time of GPU work is taken for one in another unit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.rules.common import concerns
from cudalint.rules.common.declaration import Report, Rule, fix_from
from cudalint.rules.common.wording import quoted

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for seen, *_ in analysis.wrong_units():
        note = "it is measured here" if seen.is_by_the_host else "this gives milliseconds"
        notes = [(seen.read, note)] * (seen.read.node is not seen.site.node)
        if not seen.label:
            message = "a time from the host's clock meets one from events, in another unit"
            yield Report(seen.site, message, notes)
            continue
        factor = round(max(seen.excess, 1 / seen.excess))
        symbol, size = ("/", "large") if seen.excess > 1 else ("*", "small")
        edits = fixer.scale(seen.site.node, f"{symbol} {factor}")
        yield Report(
            seen.site,
            f"{quoted(seen.site.node, 'the figure')} is labelled `{seen.label}`, "
            f"and is {factor:,} times too {size} for that",
            notes,
            fix_from("unsafe", "scale it", edits),
        )


RULE = Rule(
    "CUD107",
    "wrong-time-unit",
    "milliseconds from events meet seconds, or a GPU time is labelled with another unit",
    explanation="""
        `elapsed_time` gives milliseconds, and the host's clocks give seconds. The two are reported
        where they meet: in a sum, a ratio, a comparison, one variable or one function's result. So
        is a time from events whose variable, function, key or keyword, or the text beside it, names
        a unit that is out by a factor of a thousand or a million. Other factors may be counts of
        repeats. The same holds for a count over such a time that is called `fps`, `tokens/s` or the
        like, and for the milliseconds of Triton's `do_bench`, whatever their variable is called.

        The label of a time from the host's clock is checked too, if it is a time of GPU work. A
        division by the number of a loop's rounds is an average, and changes no unit.
    """,
    wrong="""
        start.record()
        end.record()
        end.synchronize()
        print(f"{start.elapsed_time(end):.2f} s")
    """,
    right="""
        start.record()
        end.record()
        end.synchronize()
        print(f"{start.elapsed_time(end) / 1000:.2f} s")
    """,
    fix="unsafe: scales a time to the unit that it is labelled with",
    concerns=(
        concerns.READS_AN_INTERVAL,
        Concern("benchmark capture_callables", helpers="gives_milliseconds"),
        *concerns.TIMES_ON_THE_HOST,
        Concern("lap", own="wait_for_device"),
    ),
    check=check,
)
