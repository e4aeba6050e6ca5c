"""`try` and `raise`. An error that the code does not raise itself strikes at the end of a body."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.state.conditions import FALSE, Condition
from cudalint.flow.state.values import Unknown
from cudalint.libraries import naming
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter


def then_always(m: Interpreter, body: Callable[[], object], cleanup: Callable[[], object]) -> None:
    """The cleanup also runs on the paths that return, break or continue."""
    entry = m.path
    body()
    normal = m.path
    m.path = everyone = normal if normal is entry else normal | (entry & m.frame.jumped)
    cleanup()
    m.path = normal if m.path is everyone else m.path & normal


def is_expected(m: Interpreter, since: int = 0) -> bool:
    """Whether an error is caught by something that was entered after the tick `since`."""
    return any(entered >= since for entered in m.error_guards)


def run_raise(m: Interpreter, node: op.Raise) -> None:
    if node.error is not None:
        m.evaluate(node.error)
    if m.is_catching and not (m.raised | m.path).is_intricate(LIMITS.paths.value):
        m.raised |= m.path
    m.path = FALSE


def run_try(m: Interpreter, node: op.Try) -> None:
    then_always(m, partial(_attempt, m, node), partial(m.execute, node.final))


def _attempt(m: Interpreter, node: op.Try) -> None:
    if m.is_wary and node.handlers:
        m.branch(m.atoms.fresh(), partial(_handle, m, node.handlers), partial(_run_body, m, node))
    else:
        _run_body(m, node)


def _run_body(m: Interpreter, node: op.Try) -> None:
    if not node.handlers or m.is_declaring or isinstance(node.body[0], op.Import):
        m.execute(node.body + node.otherwise)
        return
    entry, unwind, guards = m.path, m.gpu.checkpoint(), m.error_guards
    outer, m.raised = m.raised, FALSE
    if any(map(_absorbs_gpu_errors, node.handlers)):
        m.error_guards = [*guards, m.gpu.now()]
    was_catching, m.is_catching = m.is_catching, True
    m.execute(node.body)
    m.error_guards, m.is_catching = guards, was_catching
    strikes = m.atoms.fresh()
    if _is_a_fallback(node):
        m.assume(~strikes)
    failed = entry & strikes | m.raised
    m.raised = outer
    _cancel_jumps(m, failed)
    m.path &= ~failed
    m.execute(node.otherwise)
    done, m.path = m.path, failed
    unwind()
    _handle(m, node.handlers)
    m.path |= done


def _is_a_fallback(node: op.Try) -> bool:
    """It returns an answer, or a constant where that cannot be had, as with an old library."""
    first, last = node.body[0], node.handlers[0].body[0]
    is_a_constant = isinstance(last, op.Return) and isinstance(last.value, op.Constant)
    return isinstance(first, op.Return) and is_a_constant


def _handle(m: Interpreter, handlers: list[op.Handler]) -> None:
    def first() -> None:
        if handlers[0].target is not None:
            m.assign(handlers[0].target, Unknown())
        m.execute(handlers[0].body)

    if len(handlers) == 1:
        first()
    else:
        m.branch(m.atoms.fresh(), first, lambda: _handle(m, handlers[1:]))


def _cancel_jumps(m: Interpreter, failed: Condition) -> None:
    frame = m.frame
    frame.returned &= ~failed
    frame.loop.broken &= ~failed
    frame.loop.continued &= ~failed


def _absorbs_gpu_errors(handler: op.Handler) -> bool:
    if isinstance(handler.body[-1], op.Raise) and len(handler.body) <= 2:
        return any(isinstance(statement, op.If) for statement in handler.body)
    if handler.catches is None:
        return True
    caught = handler.catches.items if isinstance(handler.catches, op.Display) else [handler.catches]
    names = (op.dotted_name(each).rpartition(".")[2] for each in caught)
    return any(
        naming.CATCHES_GPU_ERROR.search(name) or (name == "AttributeError" and _is_probe(handler))
        for name in names
    )


def _is_probe(handler: op.Handler) -> bool:
    """Whether the `try` holds only a name, to see if it exists."""
    statement = handler.parent
    assert isinstance(statement, op.Try)
    first = statement.body[0]
    return isinstance(first, op.Evaluate) and not isinstance(first.value, op.Call)
