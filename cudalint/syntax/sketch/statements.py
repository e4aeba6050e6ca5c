"""Lowers `ast` statements to the operations that the LibCST visitor would give."""

from __future__ import annotations

import ast

from cudalint.syntax import operations as op
from cudalint.syntax.normal_forms import import_of
from cudalint.syntax.sketch.expressions import OPERATORS, ExpressionSketcher

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class StatementSketcher(ExpressionSketcher):
    """Lowers one piece of the outline. The definitions that the outline holds are left out."""

    def __init__(self, origin: op.Origin) -> None:
        super().__init__(origin)
        self._inside_function = False
        self._outlined = 0

    def piece(self, nodes: list[ast.stmt]) -> op.Block:
        if isinstance(nodes[0], _Function):
            return [self.owned(self._function(nodes[0]))]
        if isinstance(nodes[0], ast.ClassDef):
            return [self.owned(self._class(nodes[0], []))]
        return self.lower_all(nodes)

    def sketch_Expr(self, node: ast.Expr) -> op.Statement:
        return op.Evaluate(self.lower(node.value))

    def sketch_Assign(self, node: ast.Assign) -> op.Statement:
        return op.Assign(self.lower(node.value), self.lower_all(node.targets))

    def sketch_AnnAssign(self, node: ast.AnnAssign) -> op.Statement:
        return op.Assign(self.optional(node.value), [self.lower(node.target)], annotated=True)

    def sketch_AugAssign(self, node: ast.AugAssign) -> op.Statement:
        symbol = OPERATORS[type(node.op)]
        return op.Update(self.lower(node.target), symbol, self.lower(node.value))

    def sketch_Delete(self, node: ast.Delete) -> op.Statement:
        targets = self.lower_all(node.targets)
        return op.Delete(targets[0] if len(targets) == 1 else self.owned(op.Display(targets)))

    def sketch_Return(self, node: ast.Return) -> op.Statement:
        return op.Return(self.optional(node.value))

    def sketch_Raise(self, node: ast.Raise) -> op.Statement:
        return op.Raise(self.optional(node.exc))

    def sketch_Assert(self, node: ast.Assert) -> op.Statement:
        return op.Assert(self.lower(node.test), self.optional(node.msg))

    def sketch_Pass(self, node: ast.stmt) -> op.Statement:
        return op.Jump("pass")

    sketch_TypeAlias = sketch_Pass

    def sketch_Break(self, node: ast.Break) -> op.Statement:
        return op.Jump("break")

    def sketch_Continue(self, node: ast.Continue) -> op.Statement:
        return op.Jump("continue")

    def sketch_Global(self, node: ast.Global) -> op.Statement:
        return op.Declare("global", tuple(node.names))

    def sketch_Nonlocal(self, node: ast.Nonlocal) -> op.Statement:
        return op.Declare("nonlocal", tuple(node.names))

    def sketch_Import(self, node: ast.Import) -> op.Statement:
        return import_of((each.name, each.asname) for each in node.names)

    def sketch_ImportFrom(self, node: ast.ImportFrom) -> op.Statement:
        prefix = "." * node.level + (f"{node.module}." if node.module else "")
        if node.names[0].name == "*":
            return op.Import({"*": prefix})
        return op.Import({each.asname or each.name: prefix + each.name for each in node.names})

    def sketch_If(self, node: ast.If) -> op.Statement:
        test, body = self.lower(node.test), self.lower_all(node.body)
        otherwise = self.lower_all(node.orelse)
        if otherwise and isinstance(otherwise[0], op.If):
            otherwise[0].keyword = "elif" if node.orelse[0].col_offset == node.col_offset else "if"
        return op.If(test, body, otherwise, "if")

    def sketch_Match(self, node: ast.Match) -> op.Statement:
        return op.Match(self.lower(node.subject), list(map(self._case, node.cases)))

    def _case(self, node: ast.match_case) -> op.Case:
        names = (getattr(each, "name", None) for each in ast.walk(node.pattern))
        values, captures = self._compared(node.pattern), tuple(sorted(filter(None, names)))
        body = self.lower_all(node.body)
        return self.owned(op.Case(values, captures, self.optional(node.guard), body))

    def _compared(self, pattern: ast.pattern) -> list[op.Expression]:
        if isinstance(pattern, ast.MatchValue):
            return [self.lower(pattern.value)]
        if isinstance(pattern, ast.MatchSingleton):
            return [self.owned(op.Constant(pattern.value))]
        if isinstance(pattern, ast.MatchOr):
            return [value for each in pattern.patterns for value in self._compared(each)]
        if isinstance(pattern, ast.MatchAs):
            return [] if pattern.pattern is None else self._compared(pattern.pattern)
        return [self.owned(op.Opaque())]

    def sketch_For(self, node: ast.For | ast.AsyncFor) -> op.Statement:
        iterable, target = self.lower(node.iter), self.lower(node.target)
        return op.For(iterable, target, self.lower_all(node.body), self.lower_all(node.orelse))

    sketch_AsyncFor = sketch_For

    def sketch_While(self, node: ast.While) -> op.Statement:
        test = self.lower(node.test)
        return op.While(test, self.lower_all(node.body), self.lower_all(node.orelse))

    def sketch_Try(self, node: ast.Try) -> op.Statement:
        body, handlers = self.lower_all(node.body), list(map(self._handler, node.handlers))
        return op.Try(body, handlers, self.lower_all(node.orelse), self.lower_all(node.finalbody))

    sketch_TryStar = sketch_Try

    def _handler(self, node: ast.ExceptHandler) -> op.Handler:
        target = self.owned(op.Name(node.name)) if node.name else None
        return self.owned(op.Handler(self.optional(node.type), target, self.lower_all(node.body)))

    def sketch_With(self, node: ast.With | ast.AsyncWith) -> op.Statement:
        return op.With(list(map(self._item, node.items)), self.lower_all(node.body))

    sketch_AsyncWith = sketch_With

    def _item(self, node: ast.withitem) -> op.WithItem:
        manager = self.lower(node.context_expr)
        return self.owned(op.WithItem(manager, self.optional(node.optional_vars)))

    def sketch_FunctionDef(self, node: _Function) -> op.Statement:
        return self._function(node) if self._inside_function else self._next_outlined()

    sketch_AsyncFunctionDef = sketch_FunctionDef

    def sketch_ClassDef(self, node: ast.ClassDef) -> op.Statement:
        if self._inside_function:
            return self._class(node, self.lower_all(node.body))
        return self._next_outlined()

    def _next_outlined(self) -> op.Statement:
        self._outlined += 1
        return op.Outlined(self._outlined - 1)

    def _function(self, node: _Function) -> op.FunctionDef:
        decorators, parameters = self.lower_all(node.decorator_list), self.parameters(node.args)
        outer = self._inside_function, self.saw_yield
        self._inside_function, self.saw_yield = True, False
        body = self.lower_all(node.body)
        function = op.FunctionDef(node.name, decorators, parameters, body, self.saw_yield)
        self._inside_function, self.saw_yield = outer
        return function

    def _class(self, node: ast.ClassDef, body: op.Block) -> op.ClassDef:
        bases = (each.value if isinstance(each, ast.Starred) else each for each in node.bases)
        decorators = self.lower_all(node.decorator_list)
        return op.ClassDef(node.name, decorators, self.lower_all(bases), body)
