"""Code in notebooks and in pages of documentation."""

import difflib
import json
from textwrap import indent

import nbformat
import pytest

from support import BUG, codes_by_path, cudalint, findings, write

SETUP, READ = BUG[: BUG.index("print")], BUG[BUG.index("print") :]
WAIT = "end.synchronize()"
PAGES = {
    "fence.md": "# T\n\n```python\n{setup}```\n\nThen:\n\n```py title='é'\n{read}```\n",
    "unlabelled.md": "~~~\n{setup}~~~\n```\n$ pip install x\n```\n```\n{read}```",
    "other_languages.md": "```python\n{setup}```\n```sh\nsync\n```\n````\n{read}````\n",
    "list.md": "1. First\n\n   ```python\n{setup3}   ```\n2. ```python\n{read3}   ```\n",
    "quote.md": "> ```python\n{quoted}> ```\n",
    "myst.md": "````{{note}}\n```{{code-block}} python\n:linenos:\n{setup}```\n````\n"
    "```{{code-cell}}\n{read}```\n",
    "session.md": "```pycon\n{prompted}0.25\n```\n",
    "directive.rst": ".. code-block:: python\n   :caption: T\n\n{setup3}\n"
    ".. code:: text\n\n   sync\n\n.. testcode::\n\n{read3}",
    "literal.rst": "Set up::\n\n{setup3}\nNot Python::\n\n   $ ls -l |\n\n"
    ".. sourcecode:: python\n\n{read3}\nEnd.\n",
    "doctest.rst": "Try:\n\n{prompted}0.25\n\nEnd.\n",
}
SAVED_AS = {
    "lf": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: text.encode("latin-1"),
}


def page(template):
    parts = {"setup": SETUP, "read": READ, "setup3": indent(SETUP, "   "), "read3": "   " + READ}
    return template.format(
        **parts, quoted=indent(BUG, "> "), prompted=indent(BUG.replace("\n\n", "\n"), ">>> ")
    )


def changes(before, after):
    return [
        line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"
    ]


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_the_bug_is_found_at_its_place_and_fixed_with_one_line(tmp_path, save):
    texts = {name: page(template) for name, template in PAGES.items()}
    found = findings(cwd=write(tmp_path, {name: save(text) for name, text in texts.items()}))
    assert [each["path"] for each in found] == sorted(PAGES)
    assert cudalint("--fix", cwd=tmp_path).returncode == 0
    for finding in found:
        lines = texts[finding["path"]].split("\n")
        line = lines[finding["line"] - 1]
        assert line[finding["column"] - 1 : finding["end_column"] - 1] == "start.elapsed_time(end)"
        assert lines[finding["notes"][0]["line"] - 1].endswith("end.record()")
        lines.insert(finding["line"] - 1, line[: line.index("print")] + WAIT)
        assert (tmp_path / finding["path"]).read_bytes() == save("\n".join(lines))


def test_a_block_can_be_wrong_on_purpose_and_an_unreadable_one_may_wait(tmp_path):
    files = {
        "a.md": f"<!-- cudalint: skip -->\n\n```python\n{BUG}```\n",
        "a.rst": f".. cudalint: skip\n\n.. code:: python\n\n{indent(BUG, '  ')}",
        "b.rst": f".. cudalint: skip\n\nDo not\ndo this::\n\n{indent(BUG, '  ')}",
        "b.md": f"```\n{SETUP}```\n```\n<your code>; {WAIT}\n```\n```\n{READ}```\n",
    }
    assert codes_by_path(cwd=write(tmp_path, files)) == []


def test_new_lines_of_a_session_get_the_right_prompts(tmp_path):
    device = "'cuda' if torch.cuda.is_available() else 'cpu'"
    code = f"import time, torch\nx = torch.ones(9, device={device})\n"
    session = indent(code + "x.sum().item()\nt = time.time()\nx @ x\ntime.time() - t\n", ">>> ")
    cudalint("--fix", "--unsafe-fixes", cwd=write(tmp_path, {"a.rst": session}))
    assert changes(session, (tmp_path / "a.rst").read_text()) == [
        "+ >>> if torch.cuda.is_available():",
        "+ ...     torch.cuda.synchronize()",
    ]


def notebook(*sources):
    cells = [nbformat.v4.new_markdown_cell("é"), *map(nbformat.v4.new_code_cell, sources)]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells))


def test_a_notebook_with_magics_differs_only_in_the_fixed_line(tmp_path):
    magics = "%load_ext x\n!pip install \\\n  y\nfiles = !ls\ntorch.ones?"
    text = notebook(magics, f"%%time\n{SETUP}", "%%bash\nsync", f"# é\n{READ}")
    (finding,) = findings(cwd=write(tmp_path, {"a.ipynb": text.encode()}))
    assert (finding["cell"], finding["line"], finding["column"]) == (5, 2, 7)
    assert (finding["notes"][0]["cell"], finding["notes"][0]["line"]) == (3, 7)
    assert "a.ipynb:cell 5:2:7: CUD101" in cudalint(cwd=tmp_path).stdout
    assert cudalint("--fix", cwd=tmp_path).returncode == 0
    fixed = (tmp_path / "a.ipynb").read_text(encoding="utf-8")
    assert changes(text, fixed) == [f'+     "{WAIT}\\n",']
    nbformat.validate(nbformat.reads(fixed, 4))


def test_a_timed_line_is_code_and_a_source_may_be_one_string(tmp_path):
    cells = [{"cell_type": "code", "source": source} for source in (SETUP, "%time " + READ)]
    cudalint("--fix", cwd=write(tmp_path, {"a.ipynb": json.dumps({"cells": cells})}))
    cells[1]["source"] = f"%time {WAIT}; {READ}"
    assert (tmp_path / "a.ipynb").read_text() == json.dumps({"cells": cells})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"cells": ["torch"', "not valid JSON"),
        ('{"worksheets": ["torch"]}', "nbformat 4"),
        ('{"cells": [{"cell_type": "code", "source": ["torch", 1]}]}', "cell 1 is not text"),
        ("[" * 200_000 + '"torch"', "too deep"),
    ],
    ids=range(4),
)
def test_a_broken_notebook_names_its_cause(tmp_path, text, cause):
    (finding,) = findings(cwd=write(tmp_path, {"a.ipynb": text}))
    assert (finding["code"], cause in finding["message"]) == ("CUD900", True)


def test_only_code_counts_towards_the_limit_of_size(tmp_path):
    padding = "#" * 10_000_001
    large = json.loads(notebook(BUG))
    large["cells"][1]["outputs"] = [padding]
    files = {"a.ipynb": json.dumps(large), "b.ipynb": notebook(BUG + padding), "c.py": padding}
    found = findings(cwd=write(tmp_path, {name: text.encode() for name, text in files.items()}))
    assert [each["code"] for each in found] == ["CUD101", "CUD900", "CUD900"]
    assert all("10 MB" in each["message"] for each in found[1:])
