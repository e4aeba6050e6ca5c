"""The fix that makes the host wait for pending work, which the clock and race rules share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.libraries import naming, registry

if TYPE_CHECKING:
    from cudalint.core.edits import Edit
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.observations import Remedy, Site
    from cudalint.libraries.meaning import Library


def insert(fixer: Fixer, site: Site, lines: list[str], cause: Site | None) -> list[Edit] | None:
    """Before the site, or before the call that leads to it in another file."""
    home = site.at_home
    if not lines or (home is not site and home.is_context_manager):
        return None
    after = [each.node for each in (cause, *cause.callers())] if cause else []
    return fixer.insert_before(home.node, lines, after=after)


def for_device(remedy: Remedy, site: Site) -> list[str]:
    library, argument = _library(remedy), _device_argument(remedy)
    wait = remedy.names.library(library.device_wait) if library.device_wait else None
    if wait is None or argument is None:
        return []
    return _guarded(remedy, site, f"{'_ = ' * library.returns_status}{wait}({argument})")


def for_stream(remedy: Remedy, site: Site) -> list[str]:
    """The whole device, if the stream has no name there."""
    stream = stream_of(remedy)
    return _guarded(remedy, site, f"{stream}.synchronize()") if stream else for_device(remedy, site)


def stream_of(remedy: Remedy) -> str | None:
    if remedy.is_current:
        return current_stream(remedy)
    named = remedy.names.of(remedy.stream)
    if named or remedy.stream.kind != "default":
        return next(iter(named), None)
    return _call(remedy, "default_stream")


def current_stream(remedy: Remedy) -> str | None:
    return _call(remedy, "current_stream")


def _call(remedy: Remedy, name: str) -> str | None:
    path, argument = f"{_library(remedy).namespace}.{name}", _device_argument(remedy)
    function = remedy.names.library(path) if path in registry.FUNCTIONS else None
    return f"{function}({argument})" if function and argument is not None else None


def _library(remedy: Remedy) -> Library:
    """Code that never names its back end gets a fix that names none."""
    library = registry.for_device(remedy.stream.library, remedy.device.type)
    code = remedy.names.module.program.skeleton
    is_neutral = registry.NEUTRAL.namespace in code and library.namespace not in code
    return registry.NEUTRAL if library is registry.DEFAULT and is_neutral else library


def _device_argument(remedy: Remedy) -> str | None:
    """Empty if the device is the current one, or nothing says that it is not."""
    device = remedy.device
    if device.is_same(remedy.here.device) or not _library(remedy).device_context:
        return ""
    spellings = remedy.names.device(device)
    return spellings[0] if spellings else None if getattr(device.index, "origin", "") else ""


def _guarded(remedy: Remedy, site: Site, line: str) -> list[str]:
    """A wait raises on a machine with no GPU, so it must not run where the CPU may be chosen."""
    module = site.at_home.module
    is_gpu_only = remedy.device.type and not naming.CHOOSES_A_DEVICE.search(module.program.text)
    library = _library(remedy)
    if not library.device_context or (is_gpu_only and remedy.made_in in (None, module)):
        return [line]
    test = remedy.names.library(f"{library.namespace}.is_available")
    return [f"if {test}():", f"\t{line}"] if test else []
