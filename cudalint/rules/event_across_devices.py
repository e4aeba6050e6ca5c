"""CUD202: one event, or one interval, is on two devices."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns
from cudalint.rules.common.declaration import Probe, Report, Rule
from cudalint.rules.common.wording import device_name, quoted

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.gpu.state.values import Record
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for moves in analysis.moved_records():
        for move in [each for each in moves if _is_meant(each.earlier, each.later)][:1]:
            message = (
                f"{quoted(move.node)} belongs to {_place(move.earlier)}, where it was first "
                f"recorded, so recording it on {_place(move.later)} raises"
            )
            yield Report(move.site, message, [(move.earlier.site, "first recorded here")])
    for reads in analysis.interval_reads():
        spanning = [
            (r, r.two_devices) for r in reads if r.two_devices and _is_meant(*r.two_devices)
        ]
        for read, records in spanning[:1]:
            message = (
                f"{quoted(read.start.node)} is on {_place(records[0])} and {quoted(read.end.node)} "
                f"on {_place(records[1])}, so this raises"
            )
            notes = [(record.site, f"recorded on {_place(record)} here") for record in records]
            yield Report(read.site, message, notes)


def _is_meant(*records: Record) -> bool:
    """A record that merely omits its device is CUD201."""
    return not any(record.is_misdirected for record in records)


def _place(record: Record) -> str:
    return device_name(record.stream.device)


RULE = Rule(
    "CUD202",
    "event-across-devices",
    "an event is recorded on a second device, or an interval spans two",
    explanation="""
        An event belongs to the device on which it is first recorded, and recording it on another
        raises. Two devices share no clock, so `elapsed_time` between them raises too. Make a pair
        of events for each device. Waiting for another device's event is fine.
    """,
    wrong="""
        done = torch.cuda.Event()
        for index in (0, 1):
            with torch.cuda.device(index):
                done.record()
    """,
    right="""
        for index in (0, 1):
            with torch.cuda.device(index):
                done = torch.cuda.Event()
                done.record()
    """,
    concerns=concerns.on_another_gpu("record record_on_stream"),
    check=check,
    probe=Probe("ordering", r"Event device|does not match|invalid resource handle", gpus=2),
)
