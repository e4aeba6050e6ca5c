"""A sketch may clear a file only because it has the very operations that LibCST would give."""

import ast
import sysconfig
from pathlib import Path

import pytest

from cudalint import lint_source
from cudalint.syntax import operations as op
from cudalint.syntax.program import Program
from cudalint.syntax.references import walk
from cudalint.syntax.sketch.program import Sketch, SketchError
from cudalint.syntax.sketch.statements import StatementSketcher

from support import BUG, MENDED, PROGRAMS, imported_by_a_run, write

LIBRARY = Path(sysconfig.get_path("stdlib"))
EVERY_KIND = r'''
import a.b.c, d.e as f; from ..g import h as i, j; from . import *
x: int; y: T = ...; z = w = 1j, 0x1F, 1_0.5e3, None, True, b"a" b"\n", b"b", rb"\d"
s = "a" 'b' "\N{DEGREE SIGN}", "", f"", f"plain", f"{{a}}\t{b!r:>{c}.{d}f}" "e" rf"\t{g = }{h=}"
t = f"""\"{a}\
'""", f"{a}" f"{b}", "{{" f"}}"
a @= b ** c << d >> e & f | g ^ h @ i // j % k / l * m - n + -o + +p + ~q
del a, b[1:2:3, ::], c.d; del e[f,]; del (g)
f(a, b=1, *c, **d)(e for e in f if g if h for i in j)
u = a and b and (c and d) or not e, a < b <= c > d >= e == f != g is h is not i in j not in k
v = [*a, b], {c}, {d: e, **f}, [a for a in b], {a for a in b}, {a: b for a, b in c}, (n := 1)
@a.b
async def f(a, /, b: int = 1, *c: T, d, e=2, **g) -> None:
    global h, i
    async with a as (b, c), d:
        async for e in await f: yield from g
        else: yield
    class Local(Base, *more, metaclass=M):
        def method(self, *, k): nonlocal a; return lambda x, *y: (yield x) if y else None
    try: raise A from b
    except (A, B) as error: raise
    except: assert a, b
    else: assert c
    finally: return
@decorated
class C(A): field: int = 1; other = 2
if a:
    def inner(): pass
elif b:
    while c:
        if d: break
        else:
            if e: continue
    else: pass
else:
    class Inner: pass
match a:
    case 1 | -2 | "s" | None | b.c as z if d: pass
    case [y, *x, _] | {"k": y, **x} | P(y, k=x): pass
    case w: pass
'''


def shape(node):
    """Only a fix looks at `echoes`, which `ast` does not keep."""
    if isinstance(node, op.Node):
        assert node.origin
        parts = (getattr(node, name) for name in node.__match_args__ if name != "echoes")
        return type(node).__name__, *map(shape, parts)
    return [shape(each) for each in node] if isinstance(node, list) else repr(node)


def lowered(program):
    return [shape(program.lower(piece)) for piece in walk(program.pieces)]


def test_every_kind_of_syntax_gives_the_same_operations():
    assert lowered(Sketch(EVERY_KIND)) == lowered(Program(EVERY_KIND))


def test_real_code_gives_the_same_operations():
    library = [LIBRARY / f"{name}.py" for name in ("argparse", "dataclasses", "asyncio/tasks")]
    for path in [*library, *PROGRAMS[::4]]:
        text = path.read_text(encoding="utf-8")
        assert lowered(Sketch(text)) == lowered(Program(text)), path


def test_each_kind_of_node_of_this_python_is_known():
    kinds = {*ast.stmt.__subclasses__(), *ast.expr.__subclasses__()}
    inside_others = {"Name", "FormattedValue", "Interpolation"}
    assert {kind.__name__ for kind in kinds - StatementSketcher.methods.keys()} <= inside_others


def test_nothing_can_be_placed_from_a_sketch():
    sketch = Sketch("x = 1\n")
    with pytest.raises(SketchError):
        _ = sketch.lower(sketch.pieces[0])[0].span


@pytest.mark.parametrize(("text", "codes"), [(BUG, ["CUD101"]), (MENDED, [])])
def test_a_piece_in_newer_syntax_goes_to_libcst(text, codes):
    newer = text.replace("print(", 'print(f"{ {"a": 1}["a"] }", ')
    assert [finding.code for finding in lint_source(newer)] == codes


def test_python_that_libcst_refuses_is_cleared_if_clean_and_never_if_faulty():
    odd = "print(1 or.5, "
    assert lint_source(MENDED.replace("print(", odd)) == []
    (finding,) = lint_source(BUG.replace("print(", odd))
    assert finding.code == "CUD101" or finding.message.startswith("LibCST cannot parse the file")


@pytest.mark.parametrize("terms", [2_000, 24_000, 400_000])
@pytest.mark.parametrize("link", ["x+", "x or "])
def test_code_past_the_limit_of_nesting_is_refused_though_it_has_no_fault(link, terms):
    deep = MENDED.replace("print(", "print(" + link * terms) + "# padding\n" * 2000
    messages = [each.message for each in lint_source(deep)]
    assert messages == ["the code is nested more than 1,000 deep, which is the limit"]


@pytest.mark.parametrize("text", [BUG, MENDED])
def test_libcst_is_imported_for_a_file_with_a_finding_and_no_other(tmp_path, text):
    write(tmp_path, {"a.py": text})
    names = imported_by_a_run(tmp_path)
    assert ("cudalint.flow.gpu.state.machine" in names, "libcst" in names) == (True, text == BUG)
