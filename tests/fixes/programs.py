"""Makes small faulty programs, in the shapes that a fix can go wrong in."""

from textwrap import indent

PRELUDE = """\
import itertools, sys, time
{imports}
flag = "--flag" in sys.argv
def noisy(value):
    print("evaluated")
    return value
class HostEvent:
    def record(self, stream=None): pass
    def elapsed_time(self, other): return 0
class Holder:
    def __init__(self, event): self.kept = event
    @property
    def event(self):
        print("fetched")
        return self.kept
"""
IMPORTS = ["import torch"] * 3 + ["import torch as T", "import torch\nfrom torch import cuda"]

EVENT = "torch.cuda.Event(enable_timing=True)"
MAKERS = [EVENT] * 4 + [
    f"{EVENT} if flag else HostEvent()",
    f"{EVENT} if torch.cuda.is_available() else HostEvent()",
]
EVENTS = """\
def make(): return {maker}
_ = e = s = event = "mine"
starts, ends = [make() for n in range(3)], [make() for n in range(3)]
for i in range(3):
    starts[i].record({stream})
    ends[i].record()
start, end = starts[2], ends[2]
def again():
    end.record()
    return 1
"""
SOURCES = [
    "zip(starts, ends)",
    "list(zip(starts, ends))",
    "zip(starts, ends + [None])",
    "zip(starts, itertools.islice(ends, 3))",
    "zip(filter(None, starts), ends)",
    "iter([(start, end), (start, end)])",
]
READS = [
    "start.elapsed_time(end)",
    "starts[0].elapsed_time(ends[-1])",
    "ends[-2].elapsed_time(ends.pop())",
    "noisy(start).elapsed_time(noisy(end))",
    "start.elapsed_time(Holder(end).event)",
    "start.elapsed_time(holder.event)",
    "ends.pop().elapsed_time(ends.pop())",
    "[s.elapsed_time(e) for s, e in pairs]",
    "[s.elapsed_time(e) for s, e in {source}]",
    "sum(s.elapsed_time(e) for s, e in {source})",
    "{{noisy(1): s.elapsed_time(e) for s, e in pairs if noisy(flag)}}",
    "next(s.elapsed_time(e) for s, e in [(start, end), (None, None)])",
    "any(s.elapsed_time(e) for s, e in [(start, end), (None, None)])",
    "(lambda end: start.elapsed_time(end))(ends[2])",
    "maybe and start.elapsed_time(maybe)",
    "(start.elapsed_time(maybe) if maybe else 0)",
]
SETTINGS = [
    "{}",
    "{}",
    "(noisy(1), {})",
    "(len(ends), {})",
    "(again(), {})",
    "(flag and {})",
    "(noisy(flag) or {})",
    "({} if flag else 0)",
    "(0 < noisy(flag) < bool({}))",
    "[{} for n in range(2)]",
]
STATEMENTS = [
    "print({})",
    "took = {}; print(took)",
    "for _ in range(1):\n    print({}, _)",
    "if not flag: pass\nelif {}: print('long')",
    "while {}:\n    break",
    "assert flag, {}",
]

DEVICES = [
    '"cuda"',
    '"cuda" if flag else "cpu"',
    '"cuda" if torch.cuda.is_available() else "cpu"',
]
ON_THE_SIDE = "with torch.cuda.stream(side):\n    x = torch.ones(9, device=device)\n"
MADE_ON_THE_SIDE = indent("side = torch.cuda.Stream()\n" + ON_THE_SIDE, "    ")
STREAMS = [
    "side = torch.cuda.Stream()\n" + ON_THE_SIDE,
    "side = torch.cuda.Stream() if flag else None\n" + ON_THE_SIDE,
    "side = torch.cuda.Stream() if torch.cuda.is_available() else None\n" + ON_THE_SIDE,
    "try: side = torch.cuda.Stream()\nexcept RuntimeError: side = None\n" + ON_THE_SIDE,
    f"if flag:\n{MADE_ON_THE_SIDE}else:\n    x = torch.ones(9, device=device)\n",
    f"x = torch.ones(9, device=device)\nfor n in sys.argv[1:]:\n{MADE_ON_THE_SIDE}",
    f"side = torch.cuda.Stream()\n{ON_THE_SIDE}if flag:\n    side.synchronize()\n    del side\n",
]
USES = [
    "print(x.sum())",
    "print(flag and x.sum())",
    "def use(side): print(x.sum())\nuse(None)",
    "def use(torch): print(x.sum())\nuse(None)",
]
CLOCKS = [
    "began = time.time()\ny = x @ x\nprint(time.time() - began)",
    "def lap(torch):\n    began = time.time()\n    x @ x\n    print(time.time() - began)\nlap(0)",
    "began = time.time()\nif flag: x @ x\nprint(time.time() - began)",
    "y = x @ x\ntorch.cuda.synchronize",
]


def _events(rng):
    stream = rng.choice(["", "", "torch.cuda.Stream()"])
    read = rng.choice(READS).format(source=rng.choice(SOURCES))
    return (
        EVENTS.format(maker=rng.choice(MAKERS), stream=stream)
        + f"pairs, holder = {rng.choice(SOURCES)}, Holder(end)\nmaybe = end if flag else None\n"
        + rng.choice(STATEMENTS).format(rng.choice(SETTINGS).format(read))
        + "\nprint(_, e, s, event, len(ends), len(list(pairs)))"
    )


def _streams(rng):
    return f"device = {rng.choice(DEVICES)}\n{rng.choice(STREAMS)}{rng.choice(USES)}"


def _clocks(rng):
    return f"x = torch.ones(9, 9, device={rng.choice(DEVICES)})\n{rng.choice(CLOCKS)}"


def program(rng):
    body, imports = rng.choice([_events] * 3 + [_streams, _clocks])(rng), rng.choice(IMPORTS)
    if rng.random() < 0.5:
        body = f"def main():\n{indent(body, '    ')}\nmain()"
    if imports.endswith("T"):
        body = body.replace("torch.", "T.")
    return PRELUDE.format(imports=imports) + body + "\n"
