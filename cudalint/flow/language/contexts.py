"""`with`, and the context managers of Python's own library."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cudalint.flow.language import exceptions, objects
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE
from cudalint.flow.state.values import (
    NONE,
    Const,
    Context,
    Generator,
    Instance,
    Native,
    Unknown,
    Value,
    known,
)
from cudalint.libraries import naming

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.flow.state.sites import Site
    from cudalint.syntax import operations as op

Entered = tuple[Value, Callable[[], object]]


def _nothing() -> None:
    pass


def run_with(m: Interpreter, node: op.With, place: int = 0) -> None:
    if place == len(node.items):
        m.execute(node.body)
        return
    item = node.items[place]

    def body(value: Value) -> None:
        if item.target is not None:
            m.assign(item.target, value)
        run_with(m, node, place + 1)

    within(m, m.evaluate(item.manager), m.site(item.manager), body)


def within(m: Interpreter, manager: Value, site: Site, body: Callable[[Value], object]) -> None:
    if isinstance(manager, Generator):
        _within_generator(m, manager, body)
    elif any(isinstance(option, Generator) for option in m.possible(manager)):
        for option in m.split(manager):
            within(m, option, site, body)
    else:
        value, leave = _enter_each(m, manager, site)
        if m.sight.explains:
            m.gpu.notice_entry(site)
        exceptions.then_always(m, partial(m.gpu.run_block, partial(body, value)), leave)


def as_decorator(m: Interpreter, manager: Value, function: Value) -> Value:
    def wrapper(call: Invocation) -> Value:
        results: list[Value] = [NONE]
        within(m, manager, call.site, lambda _: results.append(m.call(function, call)))
        return results[-1]

    return Native(wrapper)


def _within_generator(m: Interpreter, manager: Generator, body: Callable[[Value], object]) -> None:
    frame, entry = m.frame, m.path
    left = FALSE

    def at_yield(value: Value) -> None:
        nonlocal left
        here = m.path
        with m.inside(frame):
            body(value)
        if m.path is not here:
            left |= here & frame.jumped
            m.path |= here & frame.jumped

    manager.run(at_yield)
    m.path &= entry & ~left


def _enter_each(m: Interpreter, manager: Value, site: Site) -> Entered:
    exits = []

    def enter_one(option: Value) -> Value:
        value, leave = _enter(m, option, site)
        exits.append((m.path, leave))
        return value

    return m.each(manager, enter_one), lambda: [m.branch(*each) for each in exits]


def _enter(m: Interpreter, manager: Value, site: Site) -> Entered:
    subject = known(manager)
    if isinstance(subject, Context):
        return subject.enter()
    if isinstance(manager, Instance):
        for prefix in ("__", "__a"):
            if enter := objects.special_method(m, manager, prefix + "enter__"):
                leave = objects.special_method(m, manager, prefix + "exit__") or NONE
                return m.call(enter, Invocation(site)), partial(
                    m.call, leave, Invocation(site, [NONE] * 3)
                )
    if isinstance(manager, Generator) and manager.function:
        summarise = partial(m.gpu.summarise, manager.function, Invocation(site))
        summarise()
        return Unknown(), summarise
    return manager, m.gpu.enter(manager)


def _guarding(m: Interpreter, since: Callable[[], float]) -> Context:
    def enter() -> Entered:
        guards, m.error_guards = m.error_guards, [*m.error_guards, since()]
        return Unknown(), partial(setattr, m, "error_guards", guards)

    return Context(enter)


@action
def null_context(m: Interpreter, call: Invocation) -> Value:
    return Context(lambda: (call["value"], _nothing))


@action
def suppress(m: Interpreter, call: Invocation) -> Value:
    if any(naming.CATCHES_GPU_ERROR.search(getattr(each, "label", "")) for each in call.values):
        return _guarding(m, m.gpu.now)
    return Context(lambda: (NONE, _nothing))


@action
def expect_error(m: Interpreter, call: Invocation) -> Value:
    guard = _guarding(m, lambda: math.inf)
    rest = [value for value in call.positional[1:] if not isinstance(value, Const)]
    if rest:
        inner = Invocation(call.site, rest[1:], call.keywords)
        within(m, guard, call.site, lambda _: m.call(rest[0], inner))
    return guard


@action
def exit_stack(m: Interpreter, call: Invocation) -> Value:
    exits: list[Callable[[], object]] = []

    def enter_context(inner: Invocation) -> Value:
        value, leave = _enter_each(m, inner.values[0] if inner.values else NONE, inner.site)
        exits.append(leave)
        return value

    def callback(inner: Invocation) -> Value:
        rest = replace(inner, positional=inner.positional[1:], nodes=[], is_written=False)
        run = partial(m.call, inner.values[0] if inner.values else NONE, rest)
        exits.append(partial(m.branch, m.path, run))
        return NONE

    def close(_: Invocation | None = None) -> Value:
        while exits:
            exits.pop()()
        return NONE

    stack = Unknown()
    handlers = {"enter_context": enter_context, "callback": callback, "close": close}
    stack.attributes = {name: Native(handler) for name, handler in handlers.items()}
    stack.role = Context(lambda: (stack, close))
    return stack


@action
def enter_by_hand(m: Interpreter, call: Invocation) -> Value | None:
    context = known(call["context"])
    assert isinstance(context, Context)
    if call.meaning.detail == "__enter__":
        value, context.leave = context.enter()
        return value
    if context.leave:
        context.leave()
    return None
