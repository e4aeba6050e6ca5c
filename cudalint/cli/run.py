"""`cudalint run PROGRAM`."""

from __future__ import annotations

import tempfile

from cudalint.cli import outputs, programs, terminal
from cudalint.runtime import environment, program, reports, session, stall_table
from cudalint.runtime.monitor import outcome
from cudalint.runtime.timeline import summary, trace_file

_TIMED_OUT = 124
"""As `timeout` exits."""


def main(words: list[str]) -> int:
    parser = programs.parser_for("run", "Run a program, and report the races that passed by luck.")
    parser.add_argument("--timeline", metavar="FILE", help="write a Chrome trace of all ranks")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="stop the program then")
    parser.add_argument("--stalls", action="store_true", help="list the lines where the host waits")
    parser.add_argument(
        "--watch",
        choices=("new", "all", "off"),
        default="new",
        help="which operations to watch closely; new lines by default",
    )
    given, arguments = programs.parse(parser, words)
    outputs.check_writable(given.timeline, given.output_file)
    if not (environment.gpu_count() if given.timeline else environment.require_gpu()):
        terminal.say("There is no GPU, so the timeline has host times only.")
    with tempfile.TemporaryDirectory(prefix="cudalint-") as folder:
        session.write_plan(
            folder, {"timeline": bool(given.timeline), "watch": given.watch, "stalls": given.stalls}
        )
        ending = program.run(arguments, folder, timeout=given.timeout)
        entries, timeline = session.entries(folder, "log"), []
        if given.timeline:
            with open(given.timeline, "w", encoding="utf-8") as file:
                timeline = summary.summarise(
                    trace_file.write(file, trace_file.from_journals(folder))
                )
    seen, stalls = outcome.merge(entries), stall_table.merge(entries) if given.stalls else None
    report = reports.RunReport(seen, ending, given.watch, timeline, stalls)
    with programs.report_stream(given.output_file) as stream:
        if given.output_format == "json":
            terminal.write(reports.as_json(reports.run_object(report)), stream)
        else:
            terminal.write(reports.run_text(report), stream)
    return _TIMED_OUT if ending.cause == "timeout" else ending.status or int(bool(seen.findings))
