"""Known findings, which are left out. Each is told by its file, its code and its line's text."""

from __future__ import annotations

import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from cudalint.core.errors import UsageError
from cudalint.core.finding import FileResult, Finding
from cudalint.engine.settings.options import FileOptions
from cudalint.rules.common.catalogue import NOT_ANALYSED

VERSION = 1
Known = tuple[tuple[str, str], ...]
"""One file's codes and lines, each as often as it is known."""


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


def without_known(
    found: list[tuple[Finding, Sequence[tuple[str, str]]]], text: str, options: FileOptions
) -> list[Finding]:
    """Of lines that read alike, the last are taken to be the new ones.

    Each finding comes with its other ends, and an entry for one of those counts too.
    """
    left, lines, new = Counter(options.known), text.split("\n"), []
    known = load(options.baseline) if options.baseline else {}
    for finding, ends in found:
        key = _key(finding, lines)
        left[key] -= 1
        is_known_elsewhere = any(
            (finding.code, " ".join(line.split())) in known.get(os.path.realpath(path), ())
            for path, line in ends
        )
        new += [finding] * (left[key] < 0 and not is_known_elsewhere)
    return new


def unmatched(
    path: str, results: list[FileResult], options_for: Callable[[str], FileOptions]
) -> int:
    """The entries that match no finding: of the rules that were run, or of files that are gone."""
    count = sum(len(known) for file, known in load(path).items() if not os.path.exists(file))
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


def _key(finding: Finding, lines: list[str]) -> tuple[str, str]:
    return finding.code, " ".join("".join(lines[finding.line - 1 : finding.line]).split())


def _folder(path: str) -> str:
    return os.path.realpath(os.path.dirname(path) or ".")
