"""CUD901: the codes in `noqa` comments that are unknown, or silence nothing."""

from __future__ import annotations

from collections.abc import Iterator, Set

from cudalint.core.edits import Edit, Fix, Span
from cudalint.core.finding import Finding
from cudalint.engine.cache.results import Checked
from cudalint.engine.settings.options import FileOptions
from cudalint.rules.common.catalogue import SEEN_BY_A_RUN, UNUSED_NOQA, all_rules
from cudalint.source import noqa
from cudalint.source.document import Document

Use = tuple[int, str]
"""The line of a comment, and a code that it has silenced."""


def uses(document: Document, checked: Checked) -> set[Use]:
    comments, found = noqa.comments_in(document.text), {(n, code) for n, code in checked.uses}
    for finding, _ in checked.findings:
        # Where two comments silence it, both are in use.
        ways = (
            comments.at(finding.code, finding.line),
            comments.in_the_file(finding.code, finding.rule),
        )
        found |= {(each.line, finding.code) for each in ways if each}
    return found


def judged(checked: Checked, options: FileOptions) -> frozenset[str]:
    """The codes of which every finding is known."""
    return frozenset() if checked.cut_short else options.codes - {UNUSED_NOQA}


def idle(text: str, uses: Set[Use], judged: Set[str]) -> Iterator[tuple[noqa.Comment, list[str]]]:
    """Each comment with its idle words. Of known codes, only the `judged` ones can be idle."""
    for comment in noqa.comments_in(text).with_codes():
        meant = {word: _codes(word, comment) for _, word in comment.words}
        words = [
            word
            for word, codes in meant.items()
            if codes or word.upper().startswith("CUD") or (comment.is_for_the_file and "-" in word)
            if codes <= judged and not any((comment.line, code) in uses for code in codes)
        ]
        yield from [(comment, words)] * bool(words)


def findings(document: Document, uses: Set[Use], judged: Set[str]) -> Iterator[Finding]:
    rule = all_rules()[UNUSED_NOQA]
    for comment, words in idle(document.text, uses, judged):
        unknown = [word for word in words if not _codes(word, comment)]
        causes = [
            f"{word} is no rule of cudalint's" if word in unknown else f"{word} silences nothing"
            for word in words
        ]
        removed = [word for word in words if _codes(word, comment).isdisjoint(SEEN_BY_A_RUN)]
        hint = f"; if it is there for a run, add {UNUSED_NOQA}" * (removed != words)
        edit = _removal(document.text, comment, removed) if removed == words else None
        fix = Fix("safe", f"remove {', '.join(removed)}", (edit,)) if edit else None
        start, end = map(document.lines.position, comment.span)
        message = f"in this `noqa`, {', and '.join(causes)}{hint}"
        yield Finding(
            document.path, *start, rule.code, *end, rule.name, rule.severity, message, (), fix
        )


def _codes(word: str, comment: noqa.Comment) -> set[str]:
    return {
        code
        for code, rule in all_rules().items()
        if code.startswith(word) or (comment.is_for_the_file and word == rule.name)
    }


def _removal(text: str, comment: noqa.Comment, removed: list[str]) -> Edit | None:
    """Never a bare `noqa`, which would silence everything. A reason after the codes stays."""
    start, end = comment.span
    line = Span(text.rfind("\n", 0, start) + 1, (text + "\n").find("\n", end))
    if kept := [word for _, word in comment.words if word not in removed]:
        return Edit(comment.words[0][0].start, end, ", ".join(kept))
    before, rest = text[line.start : start], text[end : line.end].lstrip(", \t")
    if "noqa" in rest.lower():
        return None  # It would come into force.
    if rest:
        return Edit(start, line.end, rest if rest.startswith("#") else f"# {rest.lstrip('-: ')}")
    if before.strip():
        return Edit(line.start + len(before.rstrip()), line.end, "")
    return Edit(line.start, min(line.end + 1, len(text)), "")
