"""What was written against release 0.1.0, and what it stored, against this release."""

import json
import shutil

import pytest

import cudalint as package

from support import BUG, FIXTURES, MENDED, REVERSED, ROOT, cudalint, findings, write

RULES = """CUD101 unfinished-event CUD102 event-without-timing CUD103 unrecorded-event
    CUD104 reversed-interval CUD105 synchronize-not-called CUD106 unawaited-argument
    CUD201 wrong-device CUD202 event-across-devices CUD203 outside-device-context
    CUD204 launch-on-wrong-device CUD205 context-not-entered CUD206 unproven-device
    CUD301 unsynchronized-clock CUD302 events-miss-stream CUD401 missing-stream-wait
    CUD402 download-read-early CUD403 missing-record-stream CUD404 sync-during-capture
    CUD405 upload-source-overwritten CUD501 unchecked-status CUD900 not-analysed""".split()
FIELDS = "code rule severity message path cell line column end_line end_column notes fix".split()
SETTINGS = """\
[tool.cudalint]
extend = "base.toml"
select = ["CUD1"]
extend-select = ["unproven-device"]
ignore = ["CUD104"]
exclude = ["old"]
extend-exclude = ["vendor"]
force-exclude = true
source-roots = ["src"]
sync-functions = ["settle"]
device-setters = ["pin_to_gpu"]
device-contexts = ["on_device"]
fix = false
unsafe-fixes = false
diff = false
strict = true
quiet = true
exit-zero = true
verbose = false
statistics = false
jobs = 1
output-format = "concise"
output-file = "out.txt"
baseline = "known.json"
per-file-ignores = {"tests/*" = ["CUD101"]}
"""


@pytest.mark.parametrize(
    ("flags", "status", "shown"),
    [
        ("--fix --unsafe-fixes --strict --jobs 1", 0, "Fixed 1 finding"),
        ("--diff --isolated --verbose", 1, "+end.synchronize()"),
        (
            "--select CUD2 --extend-select CUD101 --ignore CUD201 --statistics",
            1,
            "a.py:7:7: CUD101",
        ),
        ("--exclude b.py --extend-exclude a.py --force-exclude a.py", 0, "in 0 files"),
        ("--config empty.toml --quiet --exit-zero --output-format concise", 0, "a.py:7:7: CUD101"),
        ("--stdin-filename b.py --output-format github -", 1, "::error title=CUD101"),
        ("--output-format sarif", 1, '"version": "2.1.0"'),
        ("--output-format full --output-file out.txt", 1, "1 finding in 1 file"),
        ("--write-baseline known.json", 0, "Wrote 1 finding"),
        ("--version", 0, "cudalint "),
        ("--select CUD0", 2, "unknown rule"),
    ],
)
def test_its_flags_and_exit_statuses(tmp_path, flags, status, shown):
    write(tmp_path, {"a.py": BUG, "empty.toml": ""})
    done = cudalint(*flags.split(), cwd=tmp_path, input=BUG)
    assert (done.returncode, shown in done.stdout + done.stderr) == (status, True)


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("run", "timeline timeout output-format output-file"),
        ("verify", "fix only timeout strict select extend-select ignore config isolated"),
        ("timeline", "merge"),
    ],
)
def test_the_flags_of_its_other_commands(command, flags):
    shown = cudalint(command, "--help", cwd=ROOT).stdout.split()
    assert [flag for flag in flags.split() if f"--{flag}" not in shown] == []


def test_its_settings_and_its_baseline(tmp_path):
    settled = "from vendor import settle\n" + BUG.replace("print", "settle()\nprint")
    files = dict.fromkeys(["new.py", "src/a.py", "old/a.py", "vendor/a.py", "tests/a.py"], BUG)
    files |= {"pyproject.toml": SETTINGS, "base.toml": "", "b.py": REVERSED, "c.py": settled}
    shutil.copy(FIXTURES / "baselines/version_1.json", write(tmp_path, files) / "known.json")
    done = cudalint(cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert [line[:18] for line in (tmp_path / "out.txt").read_text().splitlines()] == [
        "new.py:7:7: CUD101"
    ]


def test_its_timeline(tmp_path):
    done = cudalint(
        "timeline", "--merge=one.json", FIXTURES / "timelines/format_1.json", cwd=tmp_path
    )
    assert "DDP steps" in done.stdout + done.stderr
    assert json.loads((tmp_path / "one.json").read_text())["cudalintTimelineVersion"] == 1


def test_its_rules_hooks_fields_and_functions(tmp_path):
    listed = [line.split()[:2] for line in cudalint("explain", cwd=ROOT).stdout.splitlines()]
    assert [
        pair for pair in zip(RULES[::2], RULES[1::2], strict=True) if [*pair] not in listed
    ] == []
    hooks = (ROOT / ".pre-commit-hooks.yaml").read_text()
    assert "id: cudalint\n" in hooks and "id: cudalint-fix\n" in hooks
    (shown,) = findings(cwd=write(tmp_path, {"a.py": BUG}))
    (found,) = package.lint_source(BUG, strict=True)
    assert [name for name in FIELDS if name not in shown or not hasattr(found, name)] == []
    assert package.fix_source(BUG, strict=True, unsafe_fixes=True) == MENDED
