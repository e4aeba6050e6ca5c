"""Time and memory for files of a usual size and of ten times that, in the shapes that cost most.

    python benchmarks/scaling.py

It needs `cudalint` on the PATH. It fails if ten times the size costs more than 15 times as much.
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


def cost(folder, part, ending, count):
    parts = (part.format(n=n, m=n % 7, next=(n + 1) % count) for n in range(count))
    path = Path(folder, "program.py")
    path.write_text("import torch\n" + "".join(parts) + ending)
    return min(measure("cudalint", [path]) for _ in range(3))


def main():
    worst = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in SHAPES.items():
            small, large = (cost(folder, *shape, count) for count in (USUAL, 10 * USUAL))
            print(f"| {name} |", *(f"{s:.1f} s, {mb:.0f} MB |" for s, mb in (small, large)))
            worst = max(worst, large[0] / small[0], large[1] / small[1])
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
