"""The pieces of a file and the lowering, against `ast` on Python's own library."""

import ast
import sysconfig
from pathlib import Path

import pytest

from cudalint import lint_source
from cudalint.engine.running import deep_stack
from cudalint.index.building import index_of
from cudalint.index.units import FileIndex
from cudalint.syntax import operations as op
from cudalint.syntax.lowering.condensing import condense
from cudalint.syntax.masking import FORMATTED, STRING, mask
from cudalint.syntax.program import Program

from support import BUG

LIBRARY = Path(sysconfig.get_path("stdlib"))
NAMES = ["argparse", "dataclasses", "enum", "tokenize", "typing", "asyncio/tasks", "email/utils"]
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def extents(nodes):
    for node in nodes:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        yield (
            getattr(node, "name", "") if isinstance(node, DEFINITIONS) else "",
            first,
            node.end_lineno,
        )
        has_a_block = isinstance(node, ast.ClassDef) and node.body[0].lineno > node.lineno
        yield from extents(node.body if has_a_block else [])


def outlined(pieces):
    for piece in pieces:
        yield piece.name, piece.first, piece.last
        yield from outlined(piece.children if piece.kind == "class" else [])


def pieces_of(text):
    return FileIndex("", index_of(text)).pieces


@pytest.mark.parametrize("name", NAMES)
def test_the_pieces_agree_with_ast(name):
    text = (LIBRARY / f"{name}.py").read_text(encoding="utf-8")
    assert list(outlined(pieces_of(text))) == list(dict.fromkeys(extents(ast.parse(text).body)))


@pytest.mark.parametrize(
    "string",
    [
        '"{a} # {b!r:>8}"',
        '""',
        '"{{ {a} }}"',
        "\"{a['#']}\"",
        '"{a["}"]}"',
        '"\\" {a}"',
        '"{a:{width}}"',
        '"""{a} " """',
    ],
)
def test_an_f_string_ends_where_python_ends_it(string):
    assert mask(f'f{string} + "b"') == f"f{FORMATTED * len(string)} + {STRING * 3}"


def test_a_lowered_name_is_where_its_span_says():
    program = Program((LIBRARY / "dataclasses.py").read_text(encoding="utf-8"))
    blocks = deep_stack.run(lambda: [program.lower(piece) for piece in pieces_of(program.text)])
    names = [n for block in blocks for s in block for n in s.walk() if isinstance(n, op.Name)]
    assert len(names) > 500
    assert [name.name for name in names] == [name.text for name in names]


def test_syntax_newer_than_the_running_python_is_read():
    newer = 'type Pair[T] = tuple[T, T]\nprint(f"{ {"a": 1}["a"] }")\n'
    assert [finding.code for finding in lint_source(newer + BUG)] == ["CUD101"]


def test_columns_count_code_points_even_past_what_libcst_misprints():
    source = BUG.replace("print(", 'try: pass\nexcept E : x = "é😀"; print(')
    (finding,) = lint_source(source)
    assert source.split("\n")[finding.line - 1][finding.column - 1 :].startswith("start.elapsed")


@pytest.mark.parametrize(
    "line", ["assert(a if b else c)", "a = not(lambda: b)", "a = (b if c else d)or(e if f else g)"]
)
def test_a_bracket_that_touches_a_word_is_read(line):
    source = f"import torch\n{line}; torch.cuda.synchronize\n"
    assert [(each.code, each.column) for each in lint_source(source)] == [("CUD105", len(line) + 3)]


def test_nesting_past_the_limit_is_refused_and_below_it_is_analysed():
    def with_sum(terms):
        return lint_source(BUG.replace("print(", "print(" + "x + " * terms))[0]

    assert with_sum(900).code == "CUD101"
    assert "more than 1,000 deep" in with_sum(20_000).message


def test_a_decorator_on_what_is_no_definition_is_a_syntax_error():
    source = "if a:\n    start.elapsed_time(end)\n    @staticmethod\n    import b\nimport c"
    (finding,) = lint_source(source)
    assert (finding.code, finding.line, "internal" in finding.message) == ("CUD900", 4, False)


def test_a_syntax_error_far_into_a_huge_file_is_given_its_own_line():
    padding = f"def f():\n    '{'x' * 999}'\n" * 1200
    (finding,) = lint_source(BUG + padding + "def g():\n    x = = 1\n")
    assert (finding.code, finding.line) == ("CUD900", BUG.count("\n") + 2402)


def test_a_stray_byte_order_mark_is_a_syntax_error():
    (finding,) = lint_source(BUG.replace("\n\n", "\n\ufeff\n"))
    assert (finding.code, finding.line, "internal" in finding.message) == ("CUD900", 2, False)


ODD_LAYOUTS = [
    "x = f(  # one\n\n    a,  # two\n    b\n)\n",
    'x = (\n    "a"\n    """b\n  # c\n"""\n    f"{d = }"\n)\n',
    "if (a and\n    b):  # c\n\n  # d\n\tpass\nelse: x = [1,\n2]; y = 3\n",
    "x = 1 + \\\n    2\n",
    "x = (not\na)\ny = (1\n.real)\nz = (a\nif b\nelse c)\n",
    "x = '''\\\\'''; y = '''\\''' # '''\n",
]


@pytest.mark.parametrize(
    "text",
    [*ODD_LAYOUTS, pytest.param((LIBRARY / "argparse.py").read_text("utf-8"), id="argparse")],
)
def test_condensing_changes_nothing_that_python_sees(text):
    assert ast.dump(ast.parse(condense(text).code)) == ast.dump(ast.parse(text))


def test_condensing_leaves_one_line_for_a_statement():
    assert condense(ODD_LAYOUTS[0]).code == "x = f( a, b )\n"


@pytest.mark.parametrize("inner", ["\t\t\t", " \t  "])
def test_a_block_may_be_indented_in_another_way_than_its_parent(inner):
    head, body = BUG.split("\n\n")
    body = "".join(f"{inner}{line}\n" for line in body.splitlines())
    text = f"{head}\ndef lap(twice):\n  if twice:\n{body}"
    ast.parse(text)
    assert [(each.line, each.code) for each in lint_source(text)] == [(8, "CUD101")]
