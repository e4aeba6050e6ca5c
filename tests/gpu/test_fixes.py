"""The fixes on a real GPU, with each race forced by a delay before every record."""

import json

import pytest

from support import FIXTURES, cudalint, run_module, write

DRIVER = """
    import json, torch
    import program

    functions = {n: f for n, f in vars(program).items() if n.startswith(("bug_", "ok_"))}
    record = torch.cuda.Event.record

    def delayed(event, stream=None):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(40_000_000)
        record(event, stream)

    torch.cuda.Event.record = delayed
    # The first use of a kernel waits for the GPU, so only the second round counts.
    for _ in range(2):
        raised = []
        for name, function in functions.items():
            try:
                function()
            except RuntimeError:
                raised.append(name)
            torch.cuda.synchronize()
    print(json.dumps({"raised": raised, "faulty": [n for n in functions if n[0] == "b"]}))
"""


@pytest.mark.gpu
def test_every_faulty_function_raises_until_it_is_fixed(tmp_path):
    def outcome():
        return json.loads(run_module("driver", cwd=tmp_path).stdout.splitlines()[-1])

    program = (FIXTURES / "events_unfinished.py").read_bytes()
    write(tmp_path, {"program.py": program, "driver.py": DRIVER})
    before = outcome()
    assert before["raised"] == before["faulty"]
    assert len(before["faulty"]) == 15
    assert cudalint("--fix", "program.py", cwd=tmp_path).returncode == 0
    assert outcome()["raised"] == []
