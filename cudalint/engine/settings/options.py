"""All that linting one file depends on, besides the file. It can be sent to a worker."""

from __future__ import annotations

from typing import Literal, NamedTuple


class FileOptions(NamedTuple):
    codes: frozenset[str]
    sync_functions: tuple[str, ...] = ()
    device_setters: tuple[str, ...] = ()
    device_contexts: tuple[str, ...] = ()
    source_roots: tuple[str, ...] = ()
    strict: bool = False
    assumes_gpu: bool = True
    follows_imports: bool = True
    known: tuple[tuple[str, str], ...] = ()
    """The baseline's entries for the file."""
    may_have_moved: bool = True
    explains: bool = False
    """For `--coverage`."""
    mode: Literal["lint", "fix", "diff"] = "lint"
    unsafe_fixes: bool = False
    obeys_noqa: bool = True
    """Without it, flake8's comments are left to flake8."""
    baseline: str | None = None
    config: str | None = None
    isolated: bool = False
    """These two say which settings decide what belongs to the file's project."""
    cache_folder: str = ""
    """Empty for no cache."""
    skips: bool = True
    """Without skipping, every function is run. The findings are the same."""

    @property
    def analysis(self) -> tuple[object, ...]:
        """Those that can change what is found, besides the codes."""
        names = self.sync_functions, self.device_setters, self.device_contexts, self.source_roots
        ways = self.strict, self.assumes_gpu, self.skips, self.explains
        return *names, *ways, self.config, self.isolated
