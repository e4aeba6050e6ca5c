"""`cudalint [PATH ...]`."""

from __future__ import annotations

import argparse
import importlib.util
import os
import sys
from functools import partial
from itertools import takewhile
from typing import TextIO

from cudalint.cli import arguments, outputs, progress, signals, terminal
from cudalint.core.errors import UsageError
from cudalint.core.finding import FileResult
from cudalint.engine.discovery import affected
from cudalint.engine.discovery.walk import discover
from cudalint.engine.running.files import process_bytes, write_fixes
from cudalint.engine.running.run import lint_files
from cudalint.engine.settings.options import FileOptions
from cudalint.engine.settings.tree import SettingsTree
from cudalint.report.summary import summary
from cudalint.report.text import plural
from cudalint.rules.common.catalogue import NOT_ANALYSED

_VERBS_OF_OTHERS = {"check": [], "lint": [], "fix": ["--fix"], "server": ["--lsp"]}


def main(words: list[str]) -> int:
    given = arguments.parse(words)
    if given.config and given.isolated:
        raise UsageError("--config and --isolated cannot be used together")
    if (
        given.paths[:1]
        and given.paths[0] in _VERBS_OF_OTHERS
        and not os.path.lexists(given.paths[0])
    ):
        verb, instead = given.paths[0], _VERBS_OF_OTHERS[given.paths[0]]
        command = " ".join(["cudalint", *instead, *given.paths[1:]])
        raise UsageError(f"there is no verb {verb!r}, and no such path; run `{command}`")
    return _serve(given) if given.lsp else _Run(given).status()


def _serve(given: argparse.Namespace) -> int:
    if importlib.util.find_spec("pygls") is None:
        raise UsageError("--lsp needs pygls: install cudalint with its extra, as `cudalint[lsp]`")
    from cudalint.editor import server

    _settings(given)  # A mistake in the flags is told at once.
    return server.serve(partial(_settings, given))


def _settings(given: argparse.Namespace) -> SettingsTree:
    afresh = {"baseline": "", "fix": False, "diff": False, "affected": False}
    return SettingsTree(
        arguments.overrides(given) | (afresh if given.write_baseline else {}),
        given.config,
        isolated=bool(given.isolated),
        cache_folder="" if given.no_cache else given.cache_dir and os.path.abspath(given.cache_dir),
    )


class _Run:
    def __init__(self, given: argparse.Namespace) -> None:
        self._given = given
        self._tree = _settings(given)
        # What concerns the whole run is read where the command is run.
        settings = self._tree.for_folder(os.getcwd())
        self._setting, self._baseline = settings.get, settings.baseline
        self._output_file = settings.path("output-file")
        outputs.check_writable(self._output_file, given.write_baseline)
        self._is_preview = bool(self._setting("diff"))
        self._is_fixing = bool(self._setting("fix"))
        if sys.stdout is None and not self._output_file:
            raise UsageError(terminal.CLOSED)  # Before any file is fixed.
        self._reads_input = "-" in given.paths or (given.stdin_filename and not given.paths)

    def status(self) -> int:
        results = [self._lint_input()] if self._reads_input else self._lint_paths()
        results.sort(key=lambda result: result.path)
        if self._given.write_baseline:
            return self._write_baseline(self._given.write_baseline, results)
        if self._is_preview:
            terminal.write_bytes(b"".join(result.diff for result in results))
        is_output_taken = self._is_preview or (self._reads_input and self._is_fixing)
        self._report(results, sys.stderr if is_output_taken else sys.stdout)
        is_faulty = any(result.findings or result.diff for result in results)
        return int(is_faulty and not self._setting("exit-zero"))

    def _write_baseline(self, path: str, results: list[FileResult]) -> int:
        from cudalint.engine.settings import baseline

        text = baseline.text_for(path, results)
        outputs.write_whole(path, text.encode())
        count = sum(each.code != NOT_ANALYSED for result in results for each in result.findings)
        for finding in (f for result in results for f in result.findings if f.code == NOT_ANALYSED):
            terminal.say(f"{finding.path}: {finding.message}")
        terminal.say(f"Wrote {plural(count, 'finding')} to {path}.")
        return 0

    def _options_for(self, path: str) -> FileOptions:
        options = self._tree.options_for(path)
        options = options._replace(explains=True) if self._given.coverage else options
        if not self._is_preview and not self._is_fixing:
            return options
        return options._replace(
            mode="diff" if self._is_preview else "fix",
            unsafe_fixes=bool(self._setting("unsafe-fixes")),
        )

    def _lint_paths(self) -> list[FileResult]:
        force_exclude = bool(self._setting("force-exclude"))
        paths = discover(self._given.paths or ["."], self._tree, force_exclude=force_exclude)
        tasks = [(path, self._options_for(path)) for path in paths]
        others = affected.candidates(tasks, self._tree) if self._setting("affected") else []
        tasks += [(path, self._tree.options_for(path)) for path in others]
        results = lint_files(tasks, self._setting("jobs"))
        done = list(results) if self._setting("quiet") else progress.gathered(results, len(tasks))
        done = self._without_copies(done, dict(tasks))
        done = affected.narrowed(done, paths) if others else done
        due = sorted((each for each in done if each.rewrite), key=lambda result: result.path)
        return [each for each in done if not each.rewrite] + self._write_fixes(due)

    def _without_copies(
        self, results: list[FileResult], tasks: dict[str, FileOptions]
    ) -> list[FileResult]:
        """Only one file can be the one that has moved."""
        if not any(each.moved_from for each in results):
            return results
        from cudalint.engine.settings import baseline

        again = {p: tasks[p]._replace(may_have_moved=False) for p in baseline.copies(results)}
        return [e for e in results if e.path not in again] + list(lint_files([*again.items()], 1))

    def _write_fixes(self, due: list[FileResult]) -> list[FileResult]:
        written: list[FileResult] = []
        with signals.held_back() as received:
            for result in takewhile(lambda _: not received, due):
                written.append(write_fixes(result, self._options_for(result.path)))
            if received:
                count = sum(bool(result.fixed) for result in written)
                terminal.say(f"Interrupted. Fixed {count:,} of {plural(len(due), 'file')}.")
        return written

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
        segments = []
        if name in ("json", "sarif", "gitlab") or any(result.findings for result in results):
            segments = list(importlib.import_module(f"cudalint.report.{name}").render(results))
        if self._given.coverage:
            from cudalint.report import coverage

            if name == "json":
                segments = list(coverage.as_json(results))
            elif name in ("full", "concise"):
                segments += coverage.render(results)
            else:
                terminal.write(list(coverage.render(results)), sys.stderr)
        if self._output_file:
            text = "".join(text for text, _ in segments)
            outputs.write_whole(self._output_file, text.encode(errors="backslashreplace"))
        else:
            terminal.write(segments, stream)
        if self._setting("statistics"):
            from cudalint.report import statistics

            for line in statistics.lines(results):
                terminal.say(line)
        for result in results if self._setting("verbose") else ():
            for bound in result.bounds_hit:
                terminal.say(f"{result.path}: the analysis hit its bound on {bound}")
        if not self._setting("quiet"):
            terminal.say(summary(results, is_preview=self._is_preview, stale=self._stale(results)))

    def _stale(self, results: list[FileResult]) -> int:
        if not self._baseline:
            return 0
        from cudalint.engine.settings import baseline

        return baseline.unmatched(self._baseline, results, self._options_for)
