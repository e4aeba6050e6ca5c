"""The LibCST visitor that lowers statements to operations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import libcst as cst

from cudalint.syntax import operations as op
from cudalint.syntax.lowering.lower_expressions import ExpressionVisitor, operator_symbol


class StatementVisitor(ExpressionVisitor):
    """Lowers one piece. The definitions that are pieces of their own are left out."""

    def __init__(self, origin: op.Origin) -> None:
        super().__init__(origin)
        self._inside_function = False
        self._outlined = 0

    def piece(self, node: cst.CSTNode) -> op.Block:
        if isinstance(node, cst.FunctionDef):
            return [self.anchored(self._function(node), node)]
        if isinstance(node, cst.ClassDef):
            return [self.anchored(self._class(node, self.statements(node.body.body)), node)]
        return self.statements([node])

    def statements(self, nodes: Iterable[cst.CSTNode]) -> op.Block:
        block: op.Block = []
        for node in nodes:
            if type(node) is cst.SimpleStatementLine or type(node) is cst.SimpleStatementSuite:
                block += self.statements(node.body)
            else:
                visit = self.visit_for(type(node))
                block.append(self.anchored(visit(self, node) if visit else op.Jump("pass"), node))
        return block

    def _clause(self, node: cst.Else | cst.Finally | None) -> op.Block:
        return [] if node is None else self.statements(node.body.body)

    def visit_Expr(self, node: cst.Expr) -> op.Statement:
        return op.Evaluate(self.expression(node.value))

    def visit_Assign(self, node: cst.Assign) -> op.Statement:
        targets = [self.expression(each.target) for each in node.targets]
        return op.Assign(self.expression(node.value), targets)

    def visit_AnnAssign(self, node: cst.AnnAssign) -> op.Statement:
        return op.Assign(self.optional(node.value), [self.expression(node.target)], annotated=True)

    def visit_AugAssign(self, node: cst.AugAssign) -> op.Statement:
        symbol = operator_symbol(node.operator)
        return op.Update(self.expression(node.target), symbol, self.expression(node.value))

    def visit_Del(self, node: cst.Del) -> op.Statement:
        return op.Delete(self.expression(node.target))

    def visit_Return(self, node: cst.Return) -> op.Statement:
        return op.Return(self.optional(node.value))

    def visit_Raise(self, node: cst.Raise) -> op.Statement:
        return op.Raise(self.optional(node.exc))

    def visit_Assert(self, node: cst.Assert) -> op.Statement:
        return op.Assert(self.expression(node.test), self.optional(node.msg))

    def visit_Break(self, node: cst.Break) -> op.Statement:
        return op.Jump("break")

    def visit_Continue(self, node: cst.Continue) -> op.Statement:
        return op.Jump("continue")

    def visit_Global(self, node: cst.Global) -> op.Statement:
        return op.Declare("global", tuple(each.name.value for each in node.names))

    def visit_Nonlocal(self, node: cst.Nonlocal) -> op.Statement:
        return op.Declare("nonlocal", tuple(each.name.value for each in node.names))

    def visit_Import(self, node: cst.Import) -> op.Statement:
        """With no alias, it is the package that is bound."""
        names = ((each.evaluated_name, each.evaluated_alias) for each in node.names)
        paths = ((path if alias else path.partition(".")[0], alias) for path, alias in names)
        return op.Import({alias or path: path for path, alias in paths})

    def visit_ImportFrom(self, node: cst.ImportFrom) -> op.Statement:
        prefix = "." * len(node.relative)
        if node.module is not None:
            prefix += op.dotted_name(self.expression(node.module)) + "."
        if isinstance(node.names, cst.ImportStar):
            return op.Import({"*": prefix})
        return op.Import(
            {
                each.evaluated_alias or each.evaluated_name: prefix + each.evaluated_name
                for each in node.names
            }
        )

    def visit_If(self, node: cst.If) -> op.If:
        test, body = self.expression(node.test), self.statements(node.body.body)
        if not isinstance(node.orelse, cst.If):
            return op.If(test, body, self._clause(node.orelse), "if")
        branch = self.anchored(self.visit_If(node.orelse), node.orelse)
        branch.keyword = "elif"
        return op.If(test, body, [branch], "if")

    def visit_Match(self, node: cst.Match) -> op.Statement:
        return op.Match(self.expression(node.subject), [self._case(each) for each in node.cases])

    def _case(self, node: cst.MatchCase) -> op.Case:
        values, captures = self._compared(node.pattern), tuple(sorted(_captures(node.pattern)))
        body = self.statements(node.body.body)
        return self.anchored(op.Case(values, captures, self.optional(node.guard), body), node)

    def _compared(self, pattern: cst.MatchPattern) -> list[op.Expression]:
        if isinstance(pattern, (cst.MatchValue, cst.MatchSingleton)):
            return [self.expression(pattern.value)]
        if isinstance(pattern, cst.MatchOr):
            return [value for each in pattern.patterns for value in self._compared(each.pattern)]
        if isinstance(pattern, cst.MatchAs):
            return [] if pattern.pattern is None else self._compared(pattern.pattern)
        return [self.anchored(op.Opaque(), pattern)]

    def visit_For(self, node: cst.For) -> op.Statement:
        iterable, target = self.expression(node.iter), self.expression(node.target)
        return op.For(iterable, target, self.statements(node.body.body), self._clause(node.orelse))

    def visit_While(self, node: cst.While) -> op.Statement:
        body = self.statements(node.body.body)
        return op.While(self.expression(node.test), body, self._clause(node.orelse))

    def visit_Try(self, node: cst.Try | cst.TryStar) -> op.Statement:
        body = self.statements(node.body.body)
        handlers = [self._handler(each) for each in node.handlers]
        return op.Try(body, handlers, self._clause(node.orelse), self._clause(node.finalbody))

    visit_TryStar = visit_Try

    def _handler(self, node: cst.ExceptHandler | cst.ExceptStarHandler) -> op.Handler:
        target = self.optional(node.name and node.name.name)
        body = self.statements(node.body.body)
        return self.anchored(op.Handler(self.optional(node.type), target, body), node)

    def visit_With(self, node: cst.With) -> op.Statement:
        return op.With([self._item(each) for each in node.items], self.statements(node.body.body))

    def _item(self, node: cst.WithItem) -> op.WithItem:
        target = self.optional(node.asname and node.asname.name)
        return self.anchored(op.WithItem(self.expression(node.item), target), node)

    def visit_FunctionDef(self, node: cst.FunctionDef) -> op.Statement:
        return self._function(node) if self._inside_function else self._next_outlined()

    def visit_ClassDef(self, node: cst.ClassDef) -> op.Statement:
        if self._inside_function:
            return self._class(node, self.statements(node.body.body))
        return self._next_outlined()

    def _next_outlined(self) -> op.Statement:
        self._outlined += 1
        return op.Outlined(self._outlined - 1)

    def _function(self, node: cst.FunctionDef) -> op.FunctionDef:
        decorators = [self.expression(each.decorator) for each in node.decorators]
        parameters = self.parameters(node.params)
        outer = self._inside_function, self.saw_yield
        self._inside_function, self.saw_yield = True, False
        body = self.statements(node.body.body)
        function = op.FunctionDef(node.name.value, decorators, parameters, body, self.saw_yield)
        self._inside_function, self.saw_yield = outer
        return function

    def _class(self, node: cst.ClassDef, body: op.Block) -> op.ClassDef:
        decorators = [self.expression(each.decorator) for each in node.decorators]
        bases = [self.expression(each.value) for each in node.bases]
        return op.ClassDef(node.name.value, decorators, bases, body)


def _captures(pattern: cst.CSTNode) -> Iterator[str]:
    if isinstance(pattern, (cst.MatchAs, cst.MatchStar)) and pattern.name is not None:
        yield pattern.name.value
    for child in pattern.children:
        yield from _captures(child)
