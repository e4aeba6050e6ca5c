"""What a file may hold, told with no parse. It errs only towards too much."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from cudalint.index import meanings
from cudalint.index.words import words_in
from cudalint.libraries import packages

_NAME = r"(?!import\b)\w+\b"
"""The word in a comment or a string must not swallow the statement after it."""
_STATEMENT = re.compile(
    r"(?:from[\s\\]*([\w.\s\\]*?)[\s\\]*)?\bimport\b[ \t]*"
    rf"(\((?:{_NAME}|[\s,\\]+|#.*)*|(?:{_NAME}|[.,* \t\f]+|\\\n?)*)"
)
_OBJECT = re.compile(r"\n(\w+)[^\n=(]*=[^\n(]*\(")
_ITEM = re.compile(r"([\w.]+|\*)(?:[\s\\]+as[\s\\]+(\w+))?")


def glance_at(text: str) -> dict[str, Any]:
    """The signs that its words allow, its imports from the project, and its global objects."""
    bindings = dict.fromkeys(each for line in _import_lines(text) for each in _bound_by(line))
    libraries = [path for _, path in bindings if packages.is_described(path)]
    signs = meanings.of_words(words_in(text.encode(errors="replace")), libraries)
    imports = [each for each in bindings if not packages.is_described(each[1])]
    return {"signs": signs, "imports": imports, "objects": sorted(set(_OBJECT.findall(text)))}


def _import_lines(text: str) -> list[str]:
    """Each line with the word, together with those that it goes on from or to."""
    found, end = [], 0
    while (word := text.find("import", end)) >= 0:
        start = text.rfind("\n", 0, word) + 1
        while text[max(start - 2, 0) : start] == "\\\n":
            start = text.rfind("\n", 0, start - 1) + 1
        statement = _STATEMENT.match(text, word)
        end = statement.end() if statement else word + 1
        found += [text[start:end]] * bool(statement)
    return found


@lru_cache(maxsize=16384)
def _bound_by(line: str) -> list[tuple[str, str]]:
    bound = []
    for module, items in _STATEMENT.findall(line):
        module = re.sub(r"[\s\\]", "", module)
        prefix = module if module.endswith(".") or not module else f"{module}."
        named = _ITEM.findall(re.sub(r"#.*", "", items))
        bound += [(alias or name, prefix + name.strip("*")) for name, alias in named]
    return bound
