"""Whatever state the cache is in, it changes no result."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from cudalint.engine.cache import store
from cudalint.engine.running.run import lint_files
from cudalint.engine.settings.tree import SettingsTree

from support import BUG, findings, imported_by_a_run, write

TIMES = """\
import time, torch
from steps import step
def bench(x):
    began = time.perf_counter()
    step(x)
    return time.perf_counter() - began
"""
CALLS = "import torch\nfrom bench import bench\nbench(torch.ones(8, device={!r}))\n"
READS = "from steps import settle\n" + BUG.replace("print(", "settle()\nprint(")
WAITS = "import torch\ndef settle():\n    torch.cuda.synchronize()\n"
IDLES = "def settle():\n    pass\n"
STEP = "def step(x):\n    y = x @ x\n    settle()\n    return y\n"
VERSIONS = {
    "bench.py": [TIMES, TIMES.replace("    return", "    torch.cuda.synchronize()\n    return")],
    "main.py": [CALLS.format("cuda"), CALLS.format("cpu"), "bench("],
    "far/away.py": [CALLS.format("cuda"), ""],
    "reads.py": [READS, READS.replace("end))", "end))  # noqa")],
    "steps.py": [WAITS + STEP, IDLES + STEP, "from inner import settle\n" + STEP],
    "steps/__init__.py": [WAITS + STEP, IDLES + STEP],
    "inner.py": [WAITS, IDLES],
    ".gitignore": ["far", "main.py"],
    "pyproject.toml": ["", "[tool.cudalint]\nsync-functions = ['steps.settle']"],
}


def linted(folder, cache):
    tree = SettingsTree({}, cache_folder=cache)
    paths = sorted(map(str, folder.rglob("*.py")))
    return sorted(lint_files([(path, tree.options_for(path)) for path in paths], jobs=1))


@pytest.mark.parametrize("seed", range(4))
def test_a_warm_run_equals_a_cold_one_after_random_changes(tmp_path, seed):
    chance, folder = random.Random(seed), tmp_path / "project"
    write(folder, {name: VERSIONS[name][0] for name in ("bench.py", "main.py", "reads.py")})
    write(folder, {"setup.py": "", "steps.py": IDLES + STEP})
    verdicts = set()
    for _ in range(60):
        name = chance.choice(list(VERSIONS))
        if (folder / name).exists() and chance.random() < 1 / len(VERSIONS[name]):
            (folder / name).unlink()
        else:
            write(folder, {name: chance.choice(VERSIONS[name])})
        warm = linted(folder, str(tmp_path / "cache"))
        assert warm == linted(folder, "")
        verdicts.add(tuple(finding[:4] for result in warm for finding in result.findings))
    assert len(verdicts) > 2


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(tmp_path):
    path = write(tmp_path, {"a.py": BUG}) / "a.py"
    before = path.stat()
    assert len(findings(cwd=tmp_path)) == 1
    path.write_text(BUG.replace("print(s", "#rint(s"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert findings(cwd=tmp_path) == []


def test_a_warm_run_analyses_nothing(tmp_path):
    write(tmp_path, {"a.py": BUG})
    assert ["cudalint.flow" in imported_by_a_run(tmp_path) for _ in range(2)] == [True, False]


def test_it_is_kept_where_it_is_told_to_be_and_never_in_the_project(tmp_path):
    folder = write(tmp_path / "project", {"a.py": BUG})
    env = {"CUDALINT_CACHE_DIR": str(tmp_path / "named")}
    findings("--no-cache", cwd=folder, env=env)
    assert not (tmp_path / "named").exists()
    findings("--cache-dir=../flag", cwd=folder, env=env)
    findings(cwd=folder, env=env)
    assert {path.parent.name for path in tmp_path.rglob("*.sqlite")} == {"flag", "named"}
    assert os.listdir(folder) == ["a.py"]


def scrambled(data):
    chance = random.Random(0)
    return data[:200] + bytes(b ^ (chance.random() < 0.01) for b in data[200:])


@pytest.mark.parametrize("damage", [lambda _: b"text" * 99, lambda d: d[:5000], scrambled])
def test_a_damaged_cache_changes_nothing(tmp_path, damage):
    write(tmp_path, {"reads.py": READS, "steps.py": IDLES})
    first = findings("--cache-dir=cache", cwd=tmp_path)
    (path,) = tmp_path.glob("cache/*.sqlite")
    path.write_bytes(damage(path.read_bytes()))
    assert [findings("--cache-dir=cache", cwd=tmp_path) for _ in range(2)] == [first] * 2 != []


def test_a_cache_that_cannot_be_written_changes_nothing(tmp_path):
    write(tmp_path, {"a.py": BUG, "taken": ""})
    assert len(findings("--cache-dir=taken/cache", cwd=tmp_path)) == 1


def test_runs_can_share_it(tmp_path):
    write(tmp_path, {f"{n}.py": f"{BUG}n = {n}\n" for n in range(10)})
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda _: findings("--cache-dir=cache", cwd=tmp_path), range(4))
    assert [len(each) for each in runs] == [10] * 4


def test_its_size_is_bounded_and_the_oldest_entries_go(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 200_000)
    kept, chance = store.Store(str(tmp_path)), random.Random(0)
    for number in range(200):
        with kept.session():
            kept.put(str(number), chance.randbytes(10_000))
    with kept.session():
        assert [bool(kept.get(key)) for key in ("0", "199")] == [False, True]
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 300_000
