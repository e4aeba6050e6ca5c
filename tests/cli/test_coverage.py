from support import BUG, FIXTURES, MENDED, cudalint, findings, write

PROGRAM = """\
import time
import torch
import torch.distributed as dist
from vendor import finish

def timed():
    x = torch.ones(64, 64, device="cuda")
    began = time.time()
    y = x @ x
    torch.cuda.synchronize()
    print(time.time() - began)  # timing right
    began = time.time()
    y = x @ x
    print(time.time() - began)  # timing faulty

def handed(work):
    torch.manual_seed(0)
    began = time.time()
    work()
    print(time.time() - began)  # timing unknown

def overlapped():
    x, side = torch.ones(8, device="cuda"), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):  # stream block right
        x.add_(1)
    torch.cuda.current_stream().wait_stream(side)
    host = x.to("cpu", non_blocking=True)  # asynchronous copy right
    torch.cuda.synchronize()
    later = x.to("cpu", non_blocking=True)  # asynchronous copy unknown
    return host, later

def reduced():
    x = torch.ones(8, device="cuda")
    dist.all_reduce(x)  # collective right
    dist.all_reduce(x, async_op=True).wait()  # collective right
    dist.all_reduce(x, async_op=True)  # collective faulty
    return x * 2

def captured():
    x = torch.ones(8, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()):  # capture right
        x.add_(1)
    with torch.cuda.graph(torch.cuda.CUDAGraph()):  # capture unknown
        finish(x)
    with torch.cuda.graph(torch.cuda.CUDAGraph()):  # capture faulty
        x.sum().item()
"""


def test_each_place_is_right_faulty_or_unknown(tmp_path):
    write(tmp_path, {"a.py": PROGRAM})
    report = findings("--coverage", cwd=tmp_path)
    marks = enumerate((line.partition("# ")[2] for line in PROGRAM.split("\n")), 1)
    listed = [(e["line"], f"{e['kind']} {e['verdict']}") for e in report["coverage"]]
    assert listed == [(number, mark) for number, mark in marks if mark]
    assert report["totals"]["total"] == {"right": 6, "faulty": 3, "unknown": 3}
    assert report["findings"] == findings(cwd=tmp_path)
    assert findings("--coverage", cwd=tmp_path) == report


def test_an_unknown_one_says_what_would_settle_it_and_that_does(tmp_path):
    program = PROGRAM.split("def overlapped")[0].replace("    work()", "    work()\n    finish()")
    write(tmp_path, {"a.py": program, "b.py": BUG, "c.py": MENDED})
    said = cudalint("--coverage", cwd=tmp_path).stdout
    assert "a.py:21: timing: unknown: `finish()` is out of sight" in said
    assert "list it in `sync-functions`; otherwise `cudalint run`" in said
    assert "b.py:7: timing: faulty: CUD101\nc.py:8: timing: proved right\n" in said
    write(tmp_path, {"pyproject.toml": "[tool.cudalint]\nsync-functions = ['finish']\n"})
    assert "a.py:21: timing: proved right" in cudalint("--coverage", cwd=tmp_path).stdout


def test_no_wrong_clock_of_the_fixtures_is_called_right():
    report = findings("--coverage", "scripts", cwd=FIXTURES)
    verdicts = {
        (e["path"], e["line"]): e["verdict"] for e in report["coverage"] if e["kind"] == "timing"
    }
    clocks = [e for e in report["findings"] if e["code"] in ("CUD101", "CUD301")]
    assert {verdicts.get((each["path"], each["line"]), "faulty") for each in clocks} == {"faulty"}
    assert "right" in verdicts.values()
