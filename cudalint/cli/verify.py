"""`cudalint verify PROGRAM`."""

from __future__ import annotations

from cudalint.cli import arguments, outputs, programs, terminal
from cudalint.engine.settings import config
from cudalint.runtime import environment, reports
from cudalint.runtime.verify.trial import Request, Trial
from cudalint.runtime.verify.verdicts import exit_status

_INCONCLUSIVE, _INTERRUPTED = 3, 130


def main(words: list[str]) -> int:
    parser = programs.parser_for(
        "verify", "Show each finding's race on a GPU, and its fix curing it."
    )
    add = parser.add_argument
    add(
        "--fix",
        dest="writes",
        action="store_true",
        help="write the verified fixes, unsafe ones too",
    )
    add(
        "--only",
        action="append",
        default=[],
        metavar="FILE[:LINE]",
        help="stop once these are seen",
    )
    add("--timeout", type=float, metavar="SECONDS", help="the longest that each run may take")
    add("--strict", action="store_true", default=None, help="as for linting, like those below")
    for flag in ("--select", "--extend-select", "--ignore"):
        add(flag, action="extend", type=config.split_list, metavar="RULES")
    add("--config", metavar="FILE")
    add("--isolated", action="store_true")
    given, program = programs.parse(parser, words)
    outputs.check_writable(given.output_file)
    request = Request(
        program, given.only, given.timeout, arguments.overrides(given), given.config, given.isolated
    )
    trial = Trial(request, terminal.say)
    verdicts = trial.verdicts(environment.require_gpu())
    endings, errors = [run.ending for run in trial.runs], trial.errors_with_no_finding()
    with programs.report_stream(given.output_file) as stream:
        if given.output_format == "json":
            terminal.write(
                reports.as_json(reports.verify_object(verdicts, endings, errors)), stream
            )
        else:
            terminal.write(reports.verify_text(verdicts, errors), stream)
    if any(ending.cause == "interrupt" for ending in endings):
        return _INTERRUPTED
    if given.writes and not trial.write_fixes(verdicts):
        return 1
    # A program that failed may not have got as far as loading its faulty files.
    is_cut_short = not verdicts and any(ending.has_failed for ending in endings)
    return _INCONCLUSIVE if is_cut_short else exit_status(verdicts)
