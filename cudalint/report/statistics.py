"""How many findings each rule has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from cudalint.core.finding import FileResult


def lines(results: list[FileResult]) -> Iterator[str]:
    counts = Counter((each.code, each.rule) for result in results for each in result.findings)
    for (code, rule), count in sorted(counts.items(), key=lambda each: (-each[1], each[0])):
        yield f"{count:5} {code} {rule}"
