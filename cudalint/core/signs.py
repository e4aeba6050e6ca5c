"""What code shows that it may do: the actions of the library tables, and a few more."""

from __future__ import annotations

from functools import cache
from typing import Literal, NamedTuple

_BITS: dict[str, int] = {}


@cache
def signs(names: str) -> int:
    """A set of them, as bits, from their names with spaces between."""
    return sum({_BITS.setdefault(name, 1 << len(_BITS)) for name in names.split()})


class Concern(NamedTuple):
    """Which functions a rule needs run. Each string is signs, of which any one will do."""

    sites: str
    """In the function itself."""
    helpers: str = ""
    """Or in what it calls, where a call can leave the fault half made."""
    evidence: tuple[str, ...] = ()
    """Each of these must be in it, in what it uses, or in the caller that it is run from."""
    callers: str = ""
    """What a caller can add that makes it worth running too."""
    open_when: Literal["timing", "device", "thread", "unknowns"] = "unknowns"
    """When it may: a clock times unknowns, its device or a thread's matters, or any are used."""
    own: str = ""
    """What the function itself must add to the site."""
