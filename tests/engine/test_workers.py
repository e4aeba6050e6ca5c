import sys
from functools import partial

import pytest

from support import BUG, findings, write


def test_workers_find_what_one_process_finds_wherever_the_faulty_files_lie(tmp_path):
    files = {f"{n:03}.py": BUG if n in (0, 30, 31, 400, 699) else "x = 1\n" for n in range(700)}
    write(tmp_path, files | {"200.md": f"```python\n{BUG}```\n", "201.py": BUG + "def ("})
    alone = findings("--jobs=1", cwd=tmp_path)
    assert len(alone) == 7
    assert findings("--jobs=3", cwd=tmp_path) == alone


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
@pytest.mark.parametrize("jobs", [1, 2])
def test_with_no_room_for_a_thread_only_suspect_files_fail_and_say_why(tmp_path, jobs):
    import resource

    write(tmp_path, {"a.py": "x = 1\n", "b.py": BUG, "c.py": "x = 1\n"})
    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (200 * 2**20,) * 2)
    (found,) = findings(f"--jobs={jobs}", cwd=tmp_path, preexec_fn=limit)
    assert (found["path"], found["code"]) == ("b.py", "CUD900")
    assert "cannot start a thread" in found["message"]
