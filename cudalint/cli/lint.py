"""`cudalint [PATH ...]`."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from typing import TextIO

from cudalint.cli import arguments, terminal
from cudalint.core.errors import UsageError
from cudalint.core.finding import FileResult
from cudalint.engine.discovery import discover
from cudalint.engine.files import process_bytes
from cudalint.engine.options import FileOptions
from cudalint.engine.run import lint_files
from cudalint.engine.settings import SettingsTree
from cudalint.report.summary import summary


def main(words: list[str]) -> int:
    given = arguments.parse(words)
    if given.config and given.isolated:
        raise UsageError("--config and --isolated cannot be used together")
    return _Run(given).status()


class _Run:
    def __init__(self, given: argparse.Namespace) -> None:
        self._given = given
        self._tree = SettingsTree(
            arguments.overrides(given), given.config, isolated=bool(given.isolated)
        )
        # What concerns the whole run is read where the command is run.
        self._setting = self._tree.for_folder(os.getcwd()).get
        self._is_preview = bool(self._setting("diff"))
        self._reads_input = "-" in given.paths or (given.stdin_filename and not given.paths)

    def status(self) -> int:
        results = [self._lint_input()] if self._reads_input else self._lint_paths()
        results.sort(key=lambda result: result.path)
        if self._is_preview:
            terminal.write_bytes(b"".join(result.diff for result in results))
        is_output_taken = self._is_preview or (self._reads_input and self._setting("fix"))
        self._report(results, sys.stderr if is_output_taken else sys.stdout)
        is_faulty = any(result.findings or result.diff for result in results)
        return int(is_faulty and not self._setting("exit-zero"))

    def _options_for(self, path: str) -> FileOptions:
        return self._tree.options_for(path)._replace(
            mode="diff" if self._is_preview else "fix" if self._setting("fix") else "lint",
            unsafe_fixes=bool(self._setting("unsafe-fixes")),
        )

    def _lint_paths(self) -> list[FileResult]:
        force_exclude = bool(self._setting("force-exclude"))
        paths = discover(self._given.paths or ["."], self._tree, force_exclude=force_exclude)
        tasks = [(path, self._options_for(path)) for path in paths]
        return list(lint_files(tasks, self._setting("jobs")))

    def _lint_input(self) -> FileResult:
        if len(self._given.paths) > 1:
            raise UsageError("'-' reads standard input, and cannot be used with other paths")
        if sys.stdin is None:
            raise UsageError("standard input is closed")
        path, data = self._given.stdin_filename or "-", sys.stdin.buffer.read()
        options = self._options_for(path)
        if self._setting("force-exclude") and self._tree.excludes(path):
            options = options._replace(codes=frozenset())
        result, fixed = process_bytes(path, data, options)
        if options.mode == "fix":
            terminal.write_bytes(fixed)
        return result

    def _report(self, results: list[FileResult], stream: TextIO) -> None:
        name = self._setting("output-format", "full")
        if name == "json" or any(result.findings for result in results):
            terminal.write(
                importlib.import_module(f"cudalint.report.{name}").render(results), stream
            )
        for result in results if self._setting("verbose") else ():
            for bound in result.bounds_hit:
                terminal.say(f"{result.path}: the analysis hit its bound on {bound}")
        if not self._setting("quiet"):
            terminal.say(summary(results, is_preview=self._is_preview))
