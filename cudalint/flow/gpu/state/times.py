"""The values that stand for times: what a clock read, how long something took, and rates."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.state.values import Native, Unknown

if TYPE_CHECKING:
    from cudalint.flow.gpu.observations.of_clocks import ClockInterval
    from cudalint.flow.gpu.observations.of_events import IntervalRead
    from cudalint.flow.state.sites import Site


class Time(Unknown):
    def __init__(self, scale: float | None) -> None:
        super().__init__()
        self.scale = scale
        """What a second comes to in it, if that is known."""


class TimeSpan(Time):
    """How long something took, or a multiple, a sum or an average of such times."""

    is_setting = True

    def __init__(self, source: Site | None, scale: float | None) -> None:
        super().__init__(scale)
        self.source = source
        """Where it is measured. `None` if it has nothing to do with a GPU."""
        self.holds_a_loop = False
        self.is_a_sum = False
        self.is_of_a_list = False
        self.is_an_average = False
        """Whether it has been divided by a count."""
        self.is_a_fraction = False
        """Whether it has been divided by a number, which may be a batch's size."""
        self.is_a_multiple = False
        """Whether it has been multiplied by a variable, which may be a count."""


class Duration(TimeSpan):
    """Between two events."""

    def __init__(self, source: Site | None, reads: list[IntervalRead], scale: float | None) -> None:
        super().__init__(source, scale)
        self.reads = reads
        """Empty if a library's benchmark has made them."""


class Elapsed(TimeSpan):
    """Between two reads of the host's clock."""

    def __init__(
        self, source: Site | None, intervals: list[ClockInterval], scale: float | None
    ) -> None:
        super().__init__(source, scale)
        self.intervals = intervals
        self.attributes["total_seconds"] = Native(lambda _: self)


class Rate(Unknown):
    """A count over a duration."""

    def __init__(self, time: Duration, factor: float) -> None:
        super().__init__()
        self.time = time
        self.factor = factor
        """How many times the count for one second it is."""
