"""Each fixture gives exactly its `# expect:` lines, and is fixed to its twin in `fixed/`."""

import ast
import re

import pytest

from cudalint.cli import arguments
from cudalint.engine.running.files import process_bytes
from cudalint.engine.settings.tree import SettingsTree

from support import FIXED, PROGRAMS, expected, fixture_id, flags_of

each_program = pytest.mark.parametrize("path", PROGRAMS, ids=fixture_id)


def process(path, data, **changes):
    overrides = arguments.overrides(arguments.parse(flags_of(path.read_text())))
    options = SettingsTree(overrides, isolated=True, cache_folder="").options_for(str(path))
    return process_bytes(str(path), data, options._replace(**changes))


def sites(result):
    return sorted((finding.line, finding.code) for finding in result.findings)


def fixed(path, data):
    unsafe = not path.read_text().startswith("# fixes: all safe")
    return process(path, data, mode="fix", unsafe_fixes=unsafe)


@each_program
def test_findings_are_the_expected_ones(path):
    unmarked = re.sub(rb" *# expect: .*", b"", path.read_bytes())
    assert sites(process(path, unmarked)[0]) == expected(path.read_text())


@each_program
def test_skipping_changes_nothing(path):
    data = path.read_bytes()
    assert process(path, data)[0].findings == process(path, data, skips=False)[0].findings


@each_program
def test_fixes_give_the_expected_text_and_are_final(path):
    before, data = process(path, path.read_bytes())
    twin = FIXED / fixture_id(path)
    after, once = fixed(path, data)
    assert once == (twin.read_bytes() if twin.exists() else data)
    ast.parse(once)
    unfixable = [finding.code for finding in before.findings if not finding.fix]
    assert [finding.code for finding in after.findings] == unfixable
    assert fixed(path, once)[1] == once


SAVED_AS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "tabs": lambda data: re.sub(rb"(?m)^(?:    )+", lambda m: b"\t" * (len(m[0]) // 4), data),
    "no last newline": lambda data: data.rstrip(b"\n"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@each_program
def test_how_a_file_is_saved_changes_neither_findings_nor_fixes(path, save):
    data = path.read_bytes()
    assert sites(process(path, save(data))[0]) == expected(path.read_text())
    mended = fixed(path, data)[1]
    # A file with no indentation does not show which kind it would use.
    assert fixed(path, save(data))[1] == (save(mended) if save(data) != data else mended)
