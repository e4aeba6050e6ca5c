import pytest

from support import cudalint, findings, run_module, sites, write

EXAMPLE = """\
    >>> start = torch.cuda.Event(enable_timing=True)
    >>> end = torch.cuda.Event(enable_timing=True)
    >>> start.record()
    >>> end.record()

    Then, in µs:

    >>> print(start.elapsed_time(end))"""
WAIT = ">>> end.synchronize()\n    >>> print"


@pytest.mark.parametrize(
    "text",
    [
        f'def f():\n    """Times it.\n\n{EXAMPLE}\n    0.5\n    """\n',
        f"class A:\n    r'''{EXAMPLE.lstrip()}'''\n",
        f'add_docstr(\n    torch.Event,\n    """é\n{EXAMPLE}\n""".format(**notes),\n)\n',
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_example_is_linted_and_fixed(tmp_path, text, ending):
    write(tmp_path, {"a.py": text.replace("\n", ending).encode()})
    (found,) = findings(cwd=tmp_path)
    assert text.split("\n")[found["line"] - 1][found["column"] - 1 :].startswith("start.elapsed")
    assert cudalint("--fix", cwd=tmp_path).returncode == 0
    fixed = text.replace(">>> print", WAIT).replace("\n", ending)
    assert (tmp_path / "a.py").read_bytes() == fixed.encode()


def test_data_an_expected_error_and_a_silenced_example_are_left_alone(tmp_path):
    raises = "\n    Traceback (most recent call last):\n    RuntimeError"
    files = {
        "data.py": f'SAMPLE = """\n{EXAMPLE}\n"""\n',
        "raises.py": f'"""\n{EXAMPLE}{raises}\n"""\n',
        "silenced.py": f'"""\n{EXAMPLE}  # noqa: CUD101\n"""\n',
        "wrong.py": f'"""\n{EXAMPLE}\n"""\n',
    }
    write(tmp_path, files)
    assert [(each["path"], each["line"]) for each in findings(cwd=tmp_path)] == [("wrong.py", 9)]
    assert run_module("flake8", "--select=CUD", cwd=tmp_path).stdout.startswith("./wrong.py:9:15:")


def test_one_docstring_s_wait_does_not_serve_another(tmp_path):
    mended = EXAMPLE.replace(">>> print", WAIT)
    write(tmp_path, {"a.py": f'def f():\n    """\n{mended}"""\ndef g():\n    """\n{EXAMPLE}"""\n'})
    assert sites(findings(cwd=tmp_path)) == [(21, "CUD101")]
