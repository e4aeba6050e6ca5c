"""Path patterns, written as in `.gitignore`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable


class Patterns:
    def __init__(self, root: str, lines: Iterable[str]) -> None:
        self._root = os.path.join(root, "")
        self._rules = [rule for line in lines if (rule := _compiled(line))]
        # Nearly every path matches none, which one search shows.
        self._any = re.compile("|".join(f"(?:{regex.pattern})" for regex, _ in self._rules))

    def __bool__(self) -> bool:
        return bool(self._rules)

    @classmethod
    def from_settings(cls, root: str, patterns: Iterable[str]) -> Patterns:
        """These may also be typed as paths: absolute, or with `./` or backslashes."""

        def anchored(pattern: str) -> str:
            if os.path.isabs(pattern) and pattern.startswith(os.path.join(root, "")):
                pattern = "./" + os.path.relpath(pattern, root)
            return re.sub(r"^\./", "/", re.sub(r"\\(?=[\w.])", "/", pattern))

        return cls(root, map(anchored, patterns))

    def verdict(self, path: str, is_folder: bool = False) -> bool | None:
        """For an absolute path: true if it matches, false if a `!` takes it back, else `None`."""
        if not self._rules:
            return None
        relative = path.removeprefix(self._root).replace(os.sep, "/") + "/" * is_folder
        if not self._any.search(relative):
            return None
        return next(matches for regex, matches in reversed(self._rules) if regex.search(relative))


def _compiled(line: str) -> tuple[re.Pattern[str], bool] | None:
    import pathspec

    try:
        patterns = pathspec.GitIgnoreSpec.from_lines([line]).patterns
    except (ValueError, re.error):
        return None  # Git passes over a malformed line too.
    for pattern in patterns:
        regex = getattr(pattern, "regex", None)
        if regex is not None:
            return re.compile(re.sub(r"\(\?P<\w+>", "(?:", regex.pattern)), bool(pattern.include)
    return None
