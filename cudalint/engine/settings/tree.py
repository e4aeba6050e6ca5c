"""The settings that hold in each folder: the nearest file's, under the command line's."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any

from cudalint.engine.settings import config
from cudalint.engine.settings.config import Layer
from cudalint.engine.settings.options import FileOptions
from cudalint.engine.settings.patterns import Patterns
from cudalint.engine.settings.selection import matching, selected_codes

DEFAULT_EXCLUDES = frozenset(
    """.bzr .direnv .eggs .git .hg .ipynb_checkpoints .mypy_cache .nox .pytest_cache .ruff_cache
    .svn .tox .venv __pycache__ __pypackages__ _build node_modules site-packages venv""".split()
)


class Settings:
    def __init__(self, layers: list[Layer], shared: FileOptions) -> None:
        self._shared = shared
        self._layers = layers

    def get(self, key: str, default: Any = None) -> Any:
        return next(
            (each.values[key] for each in reversed(self._layers) if key in each.values), default
        )

    def excludes(self, path: str, *, is_folder: bool = False) -> bool:
        """Whether the last part of an absolute path is excluded, or a pattern covers the whole."""
        if self._has_default_excludes and path.rpartition(os.sep)[2] in DEFAULT_EXCLUDES:
            return True
        return bool(self._excludes) and any(p.verdict(path, is_folder) for p in self._excludes)

    def options_for(self, path: str) -> FileOptions:
        options = self._options
        for patterns, codes in self._per_file_ignores:
            if patterns.verdict(path):
                options = options._replace(codes=options.codes - codes)
        if self.baseline:
            from cudalint.engine.settings import baseline

            known = baseline.load(self.baseline).get(os.path.realpath(path), ())
            options = options._replace(known=known, baseline=self.baseline)
        return options

    @cached_property
    def baseline(self) -> str | None:
        return self.path("baseline")

    def path(self, key: str) -> str | None:
        layer = next((each for each in reversed(self._layers) if key in each.values), None)
        return os.path.join(layer.root, layer.values[key]) if layer and layer.values[key] else None

    @cached_property
    def _options(self) -> FileOptions:
        return self._shared._replace(
            codes=selected_codes(
                (layer.values for layer in self._layers), self.get("strict", False)
            ),
            sync_functions=tuple(self.get("sync-functions", ())),
            device_setters=tuple(self.get("device-setters", ())),
            device_contexts=tuple(self.get("device-contexts", ())),
            source_roots=self._source_roots(),
            assumes_gpu=self.get("assume-gpu", True),
            strict=self.get("strict", False),
        )

    def _source_roots(self) -> tuple[str, ...]:
        layers = [layer for layer in self._layers if "source-roots" in layer.values][-1:]
        return tuple(
            os.path.normpath(os.path.join(layer.root, folder))
            for layer in layers
            for folder in layer.values["source-roots"]
        )

    @cached_property
    def _has_default_excludes(self) -> bool:
        return self.get("exclude") is None

    @cached_property
    def _excludes(self) -> list[Patterns]:
        replacing = [layer for layer in self._layers if "exclude" in layer.values][-1:]
        return [
            Patterns.from_settings(layer.root, layer.values[key])
            for key, layers in (("exclude", replacing), ("extend-exclude", self._layers))
            for layer in layers
            if key in layer.values
        ]

    @cached_property
    def _per_file_ignores(self) -> list[tuple[Patterns, set[str]]]:
        return [
            (Patterns.from_settings(layer.root, [pattern]), matching(selectors))
            for layer in self._layers
            for pattern, selectors in layer.values.get("per-file-ignores", {}).items()
        ]


def _usual_cache() -> str:
    if folder := os.environ.get("CUDALINT_CACHE_DIR"):
        return os.path.abspath(folder)
    import platformdirs

    return platformdirs.user_cache_dir("cudalint")


class SettingsTree:
    def __init__(
        self,
        overrides: dict[str, Any],
        config_file: str | None = None,
        *,
        isolated: bool = False,
        cache_folder: str | None = None,
    ) -> None:
        """No file can name the cache, so that a cloned repository cannot bring its own."""
        self.shared = FileOptions(
            frozenset(),
            config=config_file and os.path.abspath(config_file),
            isolated=isolated,
            cache_folder=_usual_cache() if cache_folder is None else cache_folder,
        )
        self._overrides = Layer(config.checked(overrides), os.getcwd())
        self._fixed = config.load(config_file, is_required=True) if config_file else []
        self._searches = not isolated and not config_file
        self._outermost = Settings([*self._fixed, self._overrides], self.shared)
        self._by_folder: dict[str, Settings] = {}
        self._by_spelling: dict[str, tuple[str, Settings]] = {}
        """For each folder as files' paths spell it: its absolute path, and its settings."""

    def for_folder(self, folder: str) -> Settings:
        """`folder` is absolute."""
        if not self._searches:
            return self._outermost
        if folder not in self._by_folder:
            layers = config.load(os.path.join(folder, "pyproject.toml"), is_required=False)
            parent = os.path.dirname(folder)
            if layers:
                self._by_folder[folder] = Settings([*layers, self._overrides], self.shared)
            else:
                self._by_folder[folder] = (
                    self._outermost if parent == folder else self.for_folder(parent)
                )
        return self._by_folder[folder]

    def options_for(self, path: str) -> FileOptions:
        """A relative path's folder is looked up once, so the current one must not change."""
        name = os.path.basename(path)
        spelling = path.removesuffix(name)
        if spelling not in self._by_spelling:
            folder = os.path.abspath(spelling)
            self._by_spelling[spelling] = os.path.join(folder, ""), self.for_folder(folder)
        absolute, settings = self._by_spelling[spelling]
        return settings.options_for(absolute + name)

    def excludes(self, path: str) -> bool:
        """For a path that was named: whether it, or a folder that it is in, is excluded."""
        absolute = os.path.abspath(path)
        settings = self.for_folder(os.path.dirname(absolute))
        inside = os.path.join(os.getcwd(), "")
        is_folder = os.path.isdir(absolute)
        while not settings.excludes(absolute, is_folder=is_folder):
            absolute, is_folder = os.path.dirname(absolute), True
            if not absolute.startswith(inside) or absolute == inside:
                return False
        return True
