"""Runs the program as it is written, and again with the fixes applied in memory."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple

from cudalint.core.errors import NotAnalysedError, UsageError
from cudalint.core.finding import Finding
from cudalint.engine.discovery.walk import discover
from cudalint.engine.running.files import process_bytes
from cudalint.engine.running.fixing import fix_document
from cudalint.engine.settings.tree import SettingsTree
from cudalint.rules.common.catalogue import all_rules
from cudalint.runtime import program, session
from cudalint.runtime.monitor import outcome
from cudalint.runtime.monitor.outcome import shown_path
from cudalint.runtime.verify.sites import Site, site_of
from cudalint.runtime.verify.verdicts import Run, Verdict, fault_at, judge, visits_to
from cudalint.source import files
from cudalint.source.document import Document
from cudalint.source.kinds import kind_of
from cudalint.source.line_map import original_lines

_CLEAN_VISITS = 3
"""With `--only`, a line that shows no fault this often has been seen."""


class Request(NamedTuple):
    program: list[str]
    only: list[str]
    timeout: float | None
    settings: dict[str, Any]
    config: str | None = None
    isolated: bool = False


class Trial:
    def __init__(self, request: Request, say: Callable[[str], None]) -> None:
        self._request = request
        self._say = say
        self._settings = SettingsTree(request.settings, request.config, isolated=request.isolated)
        self._originals: dict[str, bytes] = {}
        self._all: dict[str, list[Finding]] = {}
        self._chosen: dict[Site, Finding] = {}
        self.runs: list[Run] = []
        for choice in request.only:
            self._choose(choice)

    def verdicts(self, gpus: int) -> list[Verdict]:
        if self._request.only and not self._chosen:
            return []
        self._say("The program runs twice, side effects and all: as written, then with the fixes.")
        probed = [s for s in self._chosen if (p := all_rules()[s.code].probe) and p.gpus <= gpus]
        before = self._run("as written", probed, {}, dict.fromkeys(probed, _CLEAN_VISITS))
        for path in sorted({e["path"] for e in before.entries if e["kind"] == "loaded"}):
            self._chosen |= self._lint(shown_path(path))
        self._run_those_put_off(before)
        shown = [
            site for site, finding in self._chosen.items() if finding.fix and before.fault(site)
        ]
        after = None
        if shown and before.ending.cause != "interrupt":
            fixed = {
                site.path: self._fixed(site.path, shown).text
                for site in {s.path: s for s in shown}.values()
            }
            needed = {site: min(len(before.visits(site)), _CLEAN_VISITS) for site in shown}
            sites = [site for site in self._chosen if all_rules()[site.code].probe]
            after = self._run("with the fixes", sites, fixed, needed)
        return [judge(f, site, gpus, before, after) for site, f in sorted(self._chosen.items())]

    def errors_with_no_finding(self) -> list[Finding]:
        """The CUDA ordering errors that the program raised at other lines."""
        entries = self.runs[0].entries if self.runs else []
        raised = [e for e in entries if e["kind"] == "fault" and e["evidence"].startswith("raised")]
        known = [(shown_path(f.path), f) for found in self._all.values() for f in found]
        taken = {(path, n) for path, f in known for n in range(f.line, f.end_line + 1)}
        taken |= {(shown_path(n.path), n.line) for _, f in known for n in f.notes}
        return [f for f in outcome.merge(raised).findings if (f.path, f.line) not in taken]

    def _run_those_put_off(self, before: Run) -> None:
        put_off = [s for s in self._chosen if any(v["is_put_off"] for v in before.visits(s))]
        for site in put_off:
            if self.runs[-1].ending.cause != "interrupt":
                how = f"for {shown_path(site.path)}:{site.line} alone"
                before.entries.extend(self._run(how, put_off, {}, {}, site).visits(site))

    def write_fixes(self, verdicts: list[Verdict]) -> bool:
        """Only the verified ones. False if some could not be written."""
        verified = [each.finding for each in verdicts if each.verdict == "verified"]
        sites = [site for site, finding in self._chosen.items() if finding in verified]
        is_written = True
        for path in sorted({site.path for site in sites}):
            try:
                files.replace(path, self._originals[path], self._fixed(path, sites).encode())
                self._say(f"Wrote the verified fixes to {shown_path(path)}.")
            except OSError as error:
                self._say(f"Cannot write the fixes to {shown_path(path)}: {error.strerror}.")
                is_written = False
        return is_written

    def _choose(self, choice: str) -> None:
        path, _, line = choice.rpartition(":")
        if not line.isdecimal() or not path:
            path, line = choice, ""
        for file in discover([path], self._settings, force_exclude=False):
            if kind_of(file):
                continue  # No program loads a notebook or a page.
            found = self._lint(file)
            picked = {site: f for site, f in found.items() if not line or site.line == int(line)}
            if line and not picked:
                lines = ", ".join(str(site.line) for site in found) or "none"
                raise UsageError(f"{choice} has no finding; the lines that have one: {lines}")
            self._chosen |= picked

    def _lint(self, path: str) -> dict[Site, Finding]:
        real = os.path.realpath(path)
        try:
            self._originals[real] = files.read(path)
        except NotAnalysedError as error:
            raise UsageError(f"{path}: {error.cause}") from None
        result, _ = process_bytes(path, self._originals[real], self._settings.options_for(path))
        self._all[real] = list(result.findings)
        return {site_of(finding, result.text): finding for finding in result.findings}

    def _fixed(self, path: str, sites: list[Site]) -> Document:
        findings = self._all[path]
        document = Document.decode(findings[0].path, self._originals[path])
        chosen = {(site.line, site.code) for site in sites if site.path == path}
        spared = {(finding.line, finding.code) for finding in findings} - chosen

        def without_spared(current: Document, found: list[Finding]) -> list[Finding]:
            lines = original_lines(document.text, current.text)
            return [each for each in found if (lines[each.line], each.code) not in spared]

        options = self._settings.options_for(path)._replace(unsafe_fixes=True)
        return fix_document(document, findings, options, without_spared).document

    def _run(
        self,
        how: str,
        sites: list[Site],
        fixed: dict[str, str],
        needed: dict[Site, int],
        own: Site | None = None,
    ) -> Run:
        request, first = self._request, self.runs[0] if self.runs else None
        visits = {site.key: first.visits(site) for site in sites} if first else {}
        plan = {
            "sites": sites,
            "fixed": fixed,
            "homes": {key: seen[0]["device"] for key, seen in visits.items() if seen},
            "discovers": not request.only and first is None,
            "forces": True,
            "own_run": own and own.key,
            "settings": request.settings,
            "config": request.config and os.path.abspath(request.config),
            "isolated": request.isolated,
        }
        self._say(f"Running the program {how}.")
        with tempfile.TemporaryDirectory(prefix="cudalint-") as folder:

            def is_done() -> bool:
                entries = session.entries(folder, "log") if request.only or own else []
                if own:
                    return bool(fault_at(own, entries))
                return bool(request.only) and all(
                    len(seen := visits_to(site, entries)) >= count
                    or fault_at(site, entries)
                    or any(visit["is_put_off"] for visit in seen)
                    for site, count in needed.items()
                )

            session.write_plan(folder, {"verify": plan})
            # Bytecode of the instrumented or fixed code must never reach the user's cache.
            environment = {"PYTHONDONTWRITEBYTECODE": "1"}
            ending = program.run(
                request.program,
                folder,
                timeout=request.timeout,
                is_done=is_done,
                environment=environment,
            )
            self.runs.append(Run(session.entries(folder, "log"), ending))
        self._say(f"The program {ending}.")
        return self.runs[-1]
