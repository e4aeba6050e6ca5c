"""Known findings, which are left out. Each is told by its file, its code and its line's text."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate

from cudalint.core.errors import UsageError
from cudalint.core.finding import FileResult, Finding
from cudalint.engine.settings.options import FileOptions
from cudalint.rules.common.catalogue import NOT_ANALYSED

VERSION = 1
Known = tuple[tuple[str, str], ...]
"""One file's codes and lines, each as often as it is known."""
Found = tuple[Finding, Sequence[tuple[str, str]]]
"""With its other ends."""

_STRING_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|#.*""")
_LAYOUT = re.compile(r"""\b[bfru]{1,2}(?=["'])|[\s"'(),;\\]""")
_FRACTION = re.compile(r"(?<![\w.])(?:\d+\.\d*|\.\d+)")


@cache
def load(path: str) -> dict[str, Known]:
    """By real path."""
    try:
        with open(path, "rb") as file:
            data = json.loads(file.read())
        if data["version"] != VERSION:
            raise UsageError(
                f"{path} is a baseline of version {data['version']!r:.20}; upgrade cudalint"
            )
        known = defaultdict(list)
        for entry in data["findings"]:
            real = os.path.realpath(os.path.join(_folder(path), entry["path"].replace("\\", "/")))
            known[real].append((str(entry["code"]), str(entry["source"])))
    except OSError as error:
        raise UsageError(f"cannot read the baseline {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"{path} is not a baseline: {type(error).__name__}: {error}") from None
    return {real: tuple(entries) for real, entries in known.items()}


def forget() -> None:
    load.cache_clear()
    _gone.cache_clear()


def without_known(found: list[Found], text: str, options: FileOptions) -> tuple[list[Finding], str]:
    """The new findings, and the file that this one was, if it has moved.

    An entry for one of a finding's other ends counts too.
    """
    assert options.baseline
    known, source = load(options.baseline), _Source(text)
    findings = [
        finding
        for finding, ends in found
        if not any(
            code == finding.code and _is_part_of_the_other(entry, line)
            for path, line in ends
            for code, entry in known.get(os.path.realpath(path), ())
        )
    ]
    if options.known or not options.may_have_moved:
        return source.unmatched(findings, options.known), ""
    # It takes over the entries of a file that is gone, if it has that name or most of its faults.
    best, name = (0, False, findings, ""), os.path.basename(found[0][0].path)
    for old, entries in _gone(options.baseline).items():
        new, has_its_name = source.unmatched(findings, entries), os.path.basename(old) == name
        count = len(findings) - len(new)
        if count and (has_its_name or 2 * count > len(entries)):
            best = max(best, (count, has_its_name, new, old), key=lambda each: each[:2])
    return best[2:]


def copies(results: list[FileResult]) -> list[str]:
    """Of the files that took over the same entries, all but the likeliest."""
    claims = defaultdict(list)
    for each in (result for result in results if result.moved_from):
        is_renamed = os.path.basename(each.path) != os.path.basename(each.moved_from)
        claims[each.moved_from].append((-each.known, is_renamed, each.path))
    return [path for claim in claims.values() for *_, path in sorted(claim)[1:]]


def unmatched(
    path: str, results: list[FileResult], options_for: Callable[[str], FileOptions]
) -> int:
    """The entries that match no finding: of the rules that were run, or of files that are gone."""
    count = sum(map(len, _gone(path).values()))
    for result in results:
        options = options_for(result.path)
        count += sum(code in options.codes for code, _ in options.known) - result.known
    return max(count, 0)


def text_for(path: str, results: Iterable[FileResult]) -> str:
    """The entries of files that were not linted are kept."""
    is_there = os.path.exists(path) and os.path.getsize(path)
    known = {f: k for f, k in load(path).items() if os.path.exists(f)} if is_there else {}
    for result in results:
        found = (f.in_program or f for f in result.findings if f.code != NOT_ANALYSED)
        lines = result.text.split("\n")
        known[os.path.realpath(result.path)] = tuple(_key(finding, lines) for finding in found)
    rows = sorted(
        (os.path.relpath(file, _folder(path)).replace(os.sep, "/"), *key)
        for file, keys in known.items()
        for key in keys
    )
    entries = [json.dumps({"path": p, "code": code, "source": source}) for p, code, source in rows]
    listed = ",".join(f"\n    {entry}" for entry in entries)
    return f'{{\n  "version": {VERSION},\n  "findings": [{listed}\n  ]\n}}\n'


class _Source:
    """A file without its layout, in which a line is found however it has since been wrapped."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        bare = list(map(_bare, self._lines))
        self._bare, self._starts = "".join(bare), [0, *accumulate(map(len, bare))]

    def unmatched(self, findings: list[Finding], entries: Known) -> list[Finding]:
        """Lines that still read the same go first. Of those alike, the last are the new ones."""
        left = list(entries)
        for matches in (self._is_the_same, self._is_laid_out_anew):
            new = []
            for finding in findings:
                if entry := next((each for each in left if matches(finding, each)), None):
                    left.remove(entry)
                else:
                    new.append(finding)
            findings = new
        return findings

    def _is_the_same(self, finding: Finding, entry: tuple[str, str]) -> bool:
        return entry[0] == finding.code and _key(finding, self._lines) == entry

    def _is_laid_out_anew(self, finding: Finding, entry: tuple[str, str]) -> bool:
        if entry[0] != finding.code or not (wanted := _bare(entry[1])):
            return False
        start, end = self._starts[finding.line - 1], self._starts[finding.end_line]
        return wanted in self._bare[max(0, start - len(wanted) + 1) : end + len(wanted) - 1]


@lru_cache(maxsize=4096)
def _bare(line: str) -> str:
    """Without all that a formatter may change."""
    code = _STRING_OR_COMMENT.sub(r"\1", line).lower()
    return _LAYOUT.sub("", _FRACTION.sub(lambda number: str(float(number[0])), code))


def _is_part_of_the_other(first: str, second: str) -> bool:
    short, long = sorted((_bare(first), _bare(second)), key=len)
    return bool(short) and short in long


@cache
def _gone(path: str) -> dict[str, Known]:
    return {file: known for file, known in load(path).items() if not os.path.exists(file)}


def _key(finding: Finding, lines: list[str]) -> tuple[str, str]:
    return finding.code, " ".join("".join(lines[finding.line - 1 : finding.line]).split())


def _folder(path: str) -> str:
    return os.path.realpath(os.path.dirname(path) or ".")
