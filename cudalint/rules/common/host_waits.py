"""The fixes that wait for pending work, which the clock and race rules share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.rules.common.declaration import fix_from

if TYPE_CHECKING:
    from cudalint.core.edits import Edit, Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.gpu.observations.of_races import Race
    from cudalint.flow.outcome import Analysis
    from cudalint.flow.state.sites import Site


def insert(fixer: Fixer, site: Site, lines: list[str], cause: Site | None) -> list[Edit] | None:
    """Before the site, or before the call that leads to it in another file."""
    home = site.at_home
    if not lines or (home is not site and home.is_context_manager):
        return None
    after = [each.node for each in (cause, *cause.callers())] if cause else []
    return fixer.insert_before(home.node, lines, after=after)


def wait_for_copy(analysis: Analysis, fixer: Fixer, race: Race) -> Fix | None:
    """Where no statement can stand between the copy and its use, the copy itself blocks."""
    copy = race.earlier.site
    lines = race.remedy.stream_wait(analysis.around(race.site), fixer.fresh_name("_status"))
    if edits := insert(fixer, race.site, lines, copy):
        return fix_from("unsafe", "wait for the copy first", edits)
    flag = fixer.keyword_value(copy.node, "non_blocking")
    return fix_from("unsafe", "make the copy block", fixer.replace_constant(flag, "False"))
