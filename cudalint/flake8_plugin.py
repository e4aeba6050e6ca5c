"""The flake8 plugin. It reports what the command reports."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from cudalint import __version__
from cudalint.core.errors import UsageError
from cudalint.engine.running.lint import lint_document
from cudalint.engine.settings.tree import SettingsTree
from cudalint.rules.common.catalogue import NOT_ANALYSED, all_rules
from cudalint.source.document import Document

if TYPE_CHECKING:
    import argparse


class Plugin:
    name = "cudalint"
    version = __version__
    _settings: ClassVar[SettingsTree]

    def __init__(self, tree: object, lines: list[str], filename: str) -> None:
        # Asking for `tree` is what makes flake8 call a plugin once for each file.
        self._document = Document(filename, "".join(lines))

    @staticmethod
    def add_options(manager: Any) -> None:
        manager.add_option(
            "--cudalint-strict",
            action="store_true",
            parse_from_config=True,
            help="also report what cudalint merely cannot prove safe",
        )

    @classmethod
    def parse_options(cls, options: argparse.Namespace) -> None:
        """As on the command line, a strict rule is turned on by its full code, not by a prefix."""
        selected = [*(options.select or ()), *(options.extend_select or ())]
        overrides: dict[str, object] = {"extend-select": [c for c in selected if c in all_rules()]}
        cls._settings = SettingsTree(
            overrides | ({"strict": True} if options.cudalint_strict else {})
        )

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        """An exception here would lose the findings of every file."""
        path = self._document.path
        try:
            if self._settings.excludes(path):
                return
            options = self._settings.options_for(path)._replace(obeys_noqa=False)
        except UsageError as error:
            yield 1, 0, f"{NOT_ANALYSED} cannot use the settings: {error}", type(self)
            return
        for finding in lint_document(self._document, options).findings:
            message = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in finding.message)
            yield finding.line, finding.column - 1, f"{finding.code} {message}", type(self)
