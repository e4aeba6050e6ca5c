"""The terms in which a table describes a library."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Meaning(NamedTuple):
    """`action` names a handler in `flow`, which asks for its arguments by role."""

    action: str
    roles: Mapping[str, tuple[int | None, str]]
    """For each role, the position and the keyword by which it can be passed."""
    detail: object = None


def means(action: str, signature: str = "", detail: object = None) -> Meaning:
    """`signature` lists roles in order, a method's receiver first.

    `role=keyword` is for a parameter with another name, and roles after `*` are keyword-only.
    """
    positional, _, keyword_only = signature.partition("*")
    places = [*enumerate(positional.split()), *((None, each) for each in keyword_only.split())]
    roles = {word.split("=")[0]: (position, word.split("=")[-1]) for position, word in places}
    return Meaning(action, roles, detail)


def under(prefix: str, table: Mapping[str, Meaning]) -> dict[str, Meaning]:
    """Each key of `table` is one or more names, separated by spaces."""
    return {prefix + name: meaning for names, meaning in table.items() for name in names.split()}


class Library(NamedTuple):
    namespace: str
    functions: Mapping[str, Meaning]
    """By dotted path."""
    methods: Mapping[str, Mapping[str, Meaning]] = {}
    """By the kind of receiver (`event`, `stream`, `graph`, `device`), then by name."""
    aliases: Mapping[str, str] = {}
    """From a dotted path to the one that the tables use."""
    conventions: Mapping[str, str] = {}
    """What a name stands for in a snippet that omits its imports."""
    families: Mapping[str, tuple[str, Meaning]] = {}
    """By module: a pattern for the names of its other functions, and what they all mean."""
    device_wait: str = ""
    """The function that waits for the current device."""
    event_wait: str = ""
    """The function that waits for an event, if events have no `synchronize` of their own."""
    status_check: str = ""
    """The function that raises for a status of failure."""
    device_context: str = ""
    current_stream: str = "current_stream"
    default_stream: str = "default_stream"
    is_available: str = "is_available"
    """These three lie under `namespace`."""
    timing_event: str = ""
    """The class of event to hand to one of its streams."""
    timing_keyword: str = "enable_timing"
    times_by_default: bool = True
    elapsed_waits: bool = False
    has_one_device: bool = False
    streams_block: bool = False
    """Whether a new stream is ordered against the default stream."""
    returns_status: bool = False
    launches_on_torch: bool = False
    """Whether its kernels run on PyTorch's current device and stream."""
    kernels_take_host_arrays: bool = False
    has_views: bool = True
    """Whether `reshape`, `split` and the like share their array's memory."""

    def __hash__(self) -> int:
        return hash(self.namespace)

    @property
    def package(self) -> str:
        """The libraries of one package share their current stream."""
        return self.namespace.partition(".")[0]
