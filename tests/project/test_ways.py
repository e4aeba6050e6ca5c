"""A layer that waits is found from a capture in another file, however the two are joined."""

import pytest

from support import findings, write

LAYERS = """\
import torch
{head}
class Gate(torch.nn.Module):
    def forward(self, x):
        return x * x.sum(){ending}
"""
CAPTURE = """\
import torch
{lines}
x = torch.ones(8, device="cuda")
with torch.cuda.graph(torch.cuda.CUDAGraph()):
    y = net(x)
"""
HOLDER = """\
import torch
from layers import Gate

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = {made}

    def forward(self, x):
        {run}
        return x
"""
REGISTRY = """\
KINDS = {}

def register(name):
    def add(of):
        KINDS[name] = of
        return of
    return add
"""
USES_A_NET = "from net import Net\nnet = Net()"
IN_TURN = "for part in self.parts{}:\n            x = part(x)"
WAYS = {
    "re-export": ("from api import Gate\nnet = Gate()", {"api.py": "from layers import *"}, ""),
    "factory": (
        "from make import make\nnet = make()",
        {"make.py": "import layers\ndef make():\n    return layers.Gate()"},
        "",
    ),
    "table": (
        "from kinds import KINDS\nnet = KINDS['gate']()",
        {"kinds.py": "from layers import Gate\nKINDS = {'gate': Gate}"},
        "",
    ),
    "registry": (
        "import layers\nfrom kinds import KINDS\nnet = KINDS['gate']()",
        {"kinds.py": REGISTRY},
        "from kinds import register\n@register('gate')",
    ),
    "subclass": (
        "from more import Door\nnet = Door()",
        {"more.py": "from layers import Gate\nclass Door(Gate): ..."},
        "",
    ),
    "generator": (
        "from more import each\nnet = next(each())",
        {"more.py": "from layers import Gate\ndef each():\n    yield Gate()"},
        "",
    ),
    **{
        name: (USES_A_NET, {"net.py": HOLDER.format(made=f"torch.nn.{name}({made})", run=run)}, "")
        for name, made, run in [
            ("ModuleList", "Gate() for _ in range(12)", IN_TURN.format("")),
            ("ModuleDict", "{'gate': Gate()}", IN_TURN.format(".values()")),
            ("Sequential", "torch.nn.ReLU(), Gate()", "x = self.parts(x)"),
        ]
    },
}


@pytest.mark.parametrize(("lines", "others", "head"), WAYS.values(), ids=WAYS)
def test_a_wait_is_found_through(tmp_path, lines, others, head):
    def lint(ending):
        layers = LAYERS.format(head=head, ending=ending)
        write(tmp_path, {**others, "layers.py": layers, "main.py": CAPTURE.format(lines=lines)})
        return findings(cwd=tmp_path)

    assert lint("") == []
    (finding,) = lint(".item()")
    assert (finding["path"], finding["code"]) == ("main.py", "CUD404")
    assert "layers.py" in [note["path"] for note in finding["notes"]]
