import pytest

from cudalint import lint_source

from support import BUG, cudalint, write

SETUP, READ = BUG.split("print")


def test_hundreds_of_branches_do_not_hide_a_finding():
    branches = "".join(f"if a{n} and b{n % 7}:\n    x{n % 5} = f({n})\n" for n in range(400))
    assert [f.code for f in lint_source(SETUP + branches + "print" + READ)] == ["CUD101"]


def test_mutually_recursive_helpers_end():
    helpers = "".join(
        f"def f{n}(e):\n    e.record()\n    f{(n + 1) % 40}(e)\n    f{(n + 7) % 40}(e)\n"
        for n in range(40)
    )
    source = helpers + SETUP + "f0(end)\nend.record()\nprint" + READ
    assert [f.code for f in lint_source(source)] == ["CUD101"]


def test_verbose_names_the_bound(tmp_path):
    chain = "".join(f"def f{n}():\n    f{n + 1}()\n" for n in range(20))
    write(
        tmp_path,
        {"a.py": f"{chain}def f20():\n    torch.cuda.synchronize()\n{SETUP}f0()\nprint{READ}"},
    )
    done = cudalint("--verbose", cwd=tmp_path)
    assert "a.py: the analysis hit its bound on call depth" in done.stderr
    assert done.returncode == 0


@pytest.mark.parametrize("count", [3, 14, 40])
def test_a_wait_on_one_of_too_many_streams_still_counts(count):
    choices = "".join(
        f"    if flags[{n}]:\n        stream = torch.cuda.Stream()\n" for n in range(count)
    )
    source = (
        "def timed(flags, stream):\n"
        f"{choices}"
        "    start, end = torch.cuda.Event(True), torch.cuda.Event(True)\n"
        "    start.record(stream), end.record(stream)\n"
        "    stream.synchronize()\n"
        "    return start.elapsed_time(end)\n"
    )
    assert lint_source(source) == []
    unawaited = source.replace("stream.synchronize()", "pass")
    assert [finding.code for finding in lint_source(unawaited)] == ["CUD101"]
