"""Time and memory at a usual size and at ten times that, in the shapes that cost most.

    python benchmarks/scaling.py

It fails if ten times the size costs more than 15 times as much.
"""

import sys
import tempfile
from pathlib import Path

from speed import measure

USUAL, LIMIT = 60, 15
EVENTS = "a{n}, b{n} = torch.cuda.Event(True), torch.cuda.Event(True)\n"
READ = "a{n}.record(); b{n}.record(); b{n}.synchronize(); a{n}.elapsed_time(b{n})\n"
ONCE = (EVENTS + READ).format(n=0)
SHAPES = {
    "branches": ("if flag{n} and other{m}:\n    value{m} = compute({n})\n", ONCE),
    "events": (EVENTS + READ, ""),
    "mutually recursive helpers": (
        "def f{n}(a, b):\n    if more(a):\n        f{next}(a, b), f{m}(b, a)\n"
        "    b.synchronize()\n    return a.elapsed_time(b)\n",
        ONCE + "f0(a0, b0)\n",
    ),
    "functions with findings": (
        "def f{n}():\n    " + EVENTS + "    " + READ.replace(" b{n}.synchronize();", ""),
        "",
    ),
}


IN_A_CHAIN = """from part{next} import step as following
def step(x):
    return following(x @ x)
def timed():
    x = torch.ones(8, device="cuda")
    began = time.time()
    step(x).sum().item()
    return time.time() - began
"""


def cost(part, ending, count):
    """With no ending, each part is a file of its own."""
    parts = [part.format(n=n, m=n % 7, next=(n + 1) % count) for n in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(parts if ending is None else ["".join(parts) + ending]):
            Path(folder, f"part{number}.py").write_text(f"import time, torch\n{text}")
        return min(measure("cudalint", ["--no-cache", "--jobs=1"], folder, "") for _ in range(3))


def main():
    worst = 0
    for name, shape in {**SHAPES, "files that import each other": (IN_A_CHAIN, None)}.items():
        small, large = (cost(*shape, count) for count in (USUAL, 10 * USUAL))
        print(f"| {name} |", *(f"{s:.1f} s, {mb:.0f} MB |" for s, mb in (small, large)))
        worst = max(worst, large[0] / small[0], large[1] / small[1])
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
