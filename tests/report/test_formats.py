"""The formats for CI, and that the user's text stays text in every format."""

import json
import os
import re
import subprocess
import sys

import pytest

from support import BUG, MENDED, ROOT, cudalint, write

HOSTILE_NAME = "a%,:\x1b[2J\n::error ::[red]##[error]x.py"
HOSTILE = BUG.replace(
    "start.elapsed_time(end)", "start.elapsed_time({'\x1b[2J[a](1)': end}['\x1b[2J[a](1)'])"
)


def test_sarif_has_the_place_the_notes_and_a_fix_that_applies(tmp_path):
    write(tmp_path, {"a b.py": BUG})
    done = cudalint("--output-format=sarif", "--output-file=out.sarif", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    log = json.loads((tmp_path / "out.sarif").read_text())
    ((result,),) = (run["results"] for run in log["runs"])
    assert (log["version"], log["runs"][0]["columnKind"]) == ("2.1.0", "unicodeCodePoints")
    assert result["ruleId"] in [rule["id"] for rule in log["runs"][0]["tool"]["driver"]["rules"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.py"},
        "region": {"startLine": 7, "startColumn": 7, "endLine": 7, "endColumn": 30},
    }
    assert result["relatedLocations"][0]["physicalLocation"]["region"] == {"startLine": 6}
    (edit,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    lines = BUG.splitlines(keepends=True)
    lines.insert(edit["deletedRegion"]["startLine"] - 1, edit["insertedContent"]["text"])
    assert "".join(lines) == MENDED


def test_github_annotations_and_statistics(tmp_path):
    write(tmp_path, {"a.py": BUG, "b.py": BUG})
    done = cudalint("--output-format=github", "--statistics", cwd=tmp_path)
    assert done.stdout.startswith(
        "::error title=CUD101 unfinished-event,file=a.py,line=7,endLine=7,col=7,"
        "endColumn=30::a.py:7:7: "
    )
    assert "    2 CUD101 unfinished-event\n" in done.stderr


@pytest.mark.parametrize("name", ["full", "concise", "json", "sarif", "github"])
def test_no_escape_or_command_gets_through(tmp_path, name):
    write(tmp_path, {HOSTILE_NAME: HOSTILE, "::stop-commands::x.py": BUG})
    output = cudalint(f"--output-format={name}", cwd=tmp_path).stdout
    assert output.count("CUD101") >= 2
    assert "\x1b" not in output
    assert len(re.findall(r"(?m)^\s*::", output)) == (2 if name == "github" else 0)
    assert "##[" not in output or name in ("json", "sarif")
    for result in json.loads(output)["runs"][0]["results"] if name == "sarif" else ():
        assert "[a](1)" not in result["message"]["text"]


def test_an_output_file_that_cannot_be_written_is_refused_first(tmp_path):
    for target in ("no/out.json", "a.py"):
        done = cudalint("--fix", "--output-file", target, cwd=write(tmp_path, {"a.py": BUG}))
        assert (done.returncode, (tmp_path / "a.py").read_text()) == (2, BUG)


def test_a_long_run_shows_its_progress_on_a_terminal():
    pty = pytest.importorskip("pty")
    script = "from cudalint.cli import progress; progress._QUIET_SECONDS = -1\n"
    script += "assert progress.gathered(iter(range(9)), 9) == list(range(9))"
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, stderr=theirs, env=environment, check=True
    )
    assert b"Linting" in os.read(ours, 9999)


def test_sarif_has_edits_for_a_page_and_plain_brackets(tmp_path):
    program = BUG.replace("end", "ends[0]").replace("ends[0] = ", "ends = [None]\nends[0] = ")
    page = "Timing:\n\n" + "".join(f"> {line}\n" for line in f"```\n{program}```".split("\n"))
    write(tmp_path, {"a.md": page})
    (result,) = json.loads(cudalint("--output-format=sarif", cwd=tmp_path).stdout)["runs"][0][
        "results"
    ]
    assert "`ends[0]`" in result["message"]["text"]
    (edit,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    lines, at = page.split("\n"), edit["deletedRegion"]
    line, column = lines[at["startLine"] - 1], at["startColumn"] - 1
    lines[at["startLine"] - 1] = line[:column] + edit["insertedContent"]["text"] + line[column:]
    cudalint("--fix", cwd=tmp_path)
    assert (tmp_path / "a.md").read_text() == "\n".join(lines)


def test_gitlab_gets_the_fields_that_it_requires_and_lasting_fingerprints(tmp_path):
    def report():
        return json.loads(cudalint("--output-format=gitlab", "-q", cwd=tmp_path).stdout)

    assert report() == []
    twice = BUG + "end.record()\nprint(start.elapsed_time(end))\n"
    write(tmp_path, {"sub/a.py": twice})
    first, second = report()
    assert first["location"] == {"path": "sub/a.py", "lines": {"begin": 7, "end": 7}}
    assert (first["check_name"], first["severity"]) == ("unfinished-event", "major")
    assert first["description"].startswith("CUD101 ")
    assert first["fingerprint"] != second["fingerprint"]
    write(tmp_path, {"sub/a.py": "\n" + twice})
    assert report()[0]["fingerprint"] == first["fingerprint"]
