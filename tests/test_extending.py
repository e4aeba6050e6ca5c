"""A rule is one new file, and so is a library: each is added to a copy of the package."""

import shutil

import pytest

from support import ROOT, findings, sites, write

RULE = """
    from cudalint.core.signs import Concern
    from cudalint.rules.common.declaration import Report, Rule

    def check(analysis, fixer):
        for visits in analysis.event_waits():
            if visits[0].by_host:
                yield Report(visits[0].site, "the host waits here")

    RULE = Rule(
        "CUD199", "host-waits", "the host waits for an event", "", "", "",
        concerns=(Concern("wait_for_event"),), check=check,
    )
"""
TABLE = """
    from cudalint.libraries.meaning import Library, means

    EVENT = {
        "stamp": means("record", "event"),
        "synchronize": means("wait_for_event", "event"),
        "elapsed_time": means("read_interval", "start end"),
    }
    LIBRARIES = (Library("acme", {"acme.marker": means("make_event")}, {"event": EVENT}),)
"""


@pytest.fixture
def lint_with(tmp_path):
    def lint(added, program):
        # Python looks in the working directory first, so the copy is what runs.
        shutil.copytree(ROOT / "cudalint", tmp_path / "cudalint", dirs_exist_ok=True)
        write(tmp_path, {**added, "program.py": program})
        return sites(findings("program.py", cwd=tmp_path))

    return lint


def test_a_new_rule(lint_with):
    program = "import torch\ndone = torch.cuda.Event()\ndone.record()\ndone.synchronize()\n"
    assert lint_with({}, program) == []
    assert lint_with({"cudalint/rules/host_waits.py": RULE}, program) == [(4, "CUD199")]


def test_a_new_library(lint_with):
    program = """\
        import acme
        start, end = acme.marker(), acme.marker()
        start.stamp()
        end.stamp()
        start.elapsed_time(end)
    """
    assert lint_with({}, program) == []
    assert lint_with({"cudalint/libraries/tables/acme.py": TABLE}, program) == [(5, "CUD101")]
