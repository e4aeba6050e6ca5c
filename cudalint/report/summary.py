"""The line that ends a run."""

from __future__ import annotations

from collections import Counter

from cudalint.core.finding import FileResult
from cudalint.report.text import plural


def summary(results: list[FileResult], *, is_preview: bool, stale: int = 0) -> str:
    findings = [finding for result in results for finding in result.findings]
    fixed = sum(result.fixed for result in results)
    safeties = [finding.fix.safety for finding in findings if finding.fix]
    safe, unsafe = safeties.count("safe"), safeties.count("unsafe")
    checked = plural(len(results), "file")
    if fixed:
        verb = "Would fix" if is_preview else "Fixed"
        sentences = [f"{verb} {plural(fixed, 'finding')}; {len(findings):,} left in {checked}."]
    else:
        sentences = [
            f"{plural(len(findings), 'finding') if findings else 'No findings'} in {checked}."
        ]
    if safe:
        more = f", and --unsafe-fixes {unsafe:,} more" if unsafe else ""
        sentences.append(f"--fix would mend {safe:,}{more}.")
    elif unsafe:
        sentences.append(f"--fix --unsafe-fixes would mend {unsafe:,}.")
    if cut_short := sum(result.cut_short for result in results):
        sentences.append(f"{plural(cut_short, 'function')} analysed only in part; see --verbose.")
    for comment, count in Counter(each for result in results for each in result.surprises).items():
        sentences.append(f"{plural(count, 'finding')} hidden by {comment}.")
    if known := sum(result.known for result in results):
        sentences.append(f"The baseline leaves out {known:,}.")
    if stale:
        verb = (
            "entry of the baseline no longer matches"
            if stale == 1
            else "entries of the baseline no longer match"
        )
        sentences.append(f"{stale:,} {verb}.")
    return " ".join(sentences)
