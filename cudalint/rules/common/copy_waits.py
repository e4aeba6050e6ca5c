"""The fix that CUD402 and CUD405 share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.rules.common import host_waits
from cudalint.rules.common.declaration import fix_from

if TYPE_CHECKING:
    from cudalint.core.edits import Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.observations import Race


def wait_for_copy(fixer: Fixer, race: Race) -> Fix | None:
    """Where no statement can stand between the copy and its use, the copy itself blocks."""
    copy = race.earlier.site
    lines = host_waits.for_stream(race.remedy, race.site)
    if edits := host_waits.insert(fixer, race.site, lines, copy):
        return fix_from("unsafe", "wait for the copy first", edits)
    flag = fixer.keyword_value(copy.node, "non_blocking")
    return fix_from("unsafe", "make the copy block", fixer.replace_constant(flag, "False"))
