"""`cudalint timeline FILE...`."""

from __future__ import annotations

from itertools import chain

from cudalint.cli import outputs, programs, terminal
from cudalint.runtime import reports
from cudalint.runtime.timeline import summary, trace_file


def main(words: list[str]) -> int:
    parser = programs.parser_for("timeline", "Sum up timeline files.", "[OPTIONS] FILE [FILE ...]")
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--merge", metavar="FILE", help="also write them as one trace")
    given = parser.parse_intermixed_args(words)
    outputs.check_writable(given.merge, given.output_file)
    events = chain(*(trace_file.read(path, terminal.say) for path in given.files))
    if given.merge:
        with open(given.merge, "w", encoding="utf-8") as file:
            lines = summary.summarise(trace_file.write(file, events))
    else:
        lines = summary.summarise(events)
    if len(given.files) > 1:
        lines.append("This trusts the clocks of the files' machines to agree.")
    with programs.report_stream(given.output_file) as stream:
        is_json = given.output_format == "json"
        text = [(line + "\n", "") for line in lines]
        terminal.write(reports.as_json({"timeline": lines}) if is_json else text, stream)
    return 0
