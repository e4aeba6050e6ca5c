"""The user's code as a tree, for what a run alone does not show: what a value is wanted for."""

from __future__ import annotations

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache


class Source:
    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self.parents = {inner: node for node in self.nodes for inner in ast.iter_child_nodes(node)}
        self.by_line: dict[int, list[ast.expr]] = defaultdict(list)
        """The expressions that start on each line."""
        for node in self.nodes:
            if isinstance(node, ast.expr):
                self.by_line[node.lineno].append(node)

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node


@lru_cache(maxsize=64)
def source_of(path: str) -> Source:
    """It is empty if the file cannot be read."""
    try:
        with open(path, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return Source(ast.parse(file.read()))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return Source(ast.Module([], []))


def last_name(node: ast.AST) -> str:
    if isinstance(node, ast.Subscript):
        return last_name(node.value)
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
