"""Calls: who is called, and whether the analysis follows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.language import (
    contexts,
    definitions,
    loops,
    methods,
    objects,
    parameters,
    scopes,
    sequences,
)
from cudalint.flow.language.invocation import Invocation, perform
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import FALSE
from cudalint.flow.state.values import (
    NONE,
    UNBOUND,
    Choice,
    Class,
    Const,
    Context,
    Function,
    Generator,
    Instance,
    Mapping,
    Native,
    Partial,
    Sequence,
    Unknown,
    Value,
    any_of,
    is_none,
    key_of,
    known,
    text,
)
from cudalint.libraries import python, registry
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter

_MAY_EXCUSE = """blocks joins order_after_event order_after_stream record record_on_stream
    stream_context set_stream device_context set_device lose_device read_clock"""


def evaluate(m: Interpreter, node: op.Call, *, is_discarded: bool = False) -> Value:
    callee = m.evaluate(node.callee)
    invocation = Invocation(m.site(node), is_discarded=is_discarded, is_written=True)
    for argument in node.arguments:
        _add_argument(m, invocation, argument, m.evaluate(argument.value))
    return m.gpu.intercept(callee, invocation) or m.call(callee, invocation)


def call(m: Interpreter, callee: Value, invocation: Invocation) -> Value:
    if m.path is FALSE:
        return Unknown()
    if type(callee) is Unknown:
        return _call_unknown(m, callee, invocation)
    if type(callee) is Choice:
        return m.each(m.without(callee, is_none), partial(call, m, invocation=invocation))
    if isinstance(callee, Partial):
        whole = invocation.after(callee.positional, [None] * len(callee.positional))
        whole.keywords = callee.keywords | invocation.keywords
        return call(m, callee.function, whole)
    if isinstance(callee, (Function, Class, Instance)):
        m.trail.own_calls.add(invocation.site.node)
    if isinstance(callee, Function):
        run = _call_once if "cached" in callee.marks else _call_function
        return run(m, callee, invocation)
    if isinstance(callee, Native):
        return callee.run(invocation)
    if isinstance(callee, Class):
        if len(invocation.values) == 1 and objects.is_an_enumeration(callee):
            return invocation.values[0]
        if objects.derives_from(callee, python.TYPED_DICT):
            return perform(m, *registry.FUNCTIONS[python.DICTS[0]], invocation)
        return objects.instantiate(m, callee, invocation)
    if isinstance(callee, Sequence) and callee.is_callable:
        return _call_each(m, callee, invocation)
    is_a_manager = isinstance(callee, (Generator, Context)) or (
        isinstance(callee, Instance) and objects.derives_from(callee.of, python.DECORATES)
    )
    if is_a_manager and invocation.positional:
        return contexts.as_decorator(m, callee, invocation.positional[0])
    return m.gpu.call(callee, invocation)


def _call_function(m: Interpreter, function: Function, invocation: Invocation) -> Value:
    if _is_worth_following(m, function, invocation):
        return m.gpu.watch(function, invocation, partial(follow, m, function, invocation))
    return m.gpu.summarise(function, invocation)


def _call_once(m: Interpreter, function: Function, invocation: Invocation) -> Value:
    """A cached function gives what it gave before, and does nothing more."""
    key = function.piece or function.node, *invocation.keywords, *map(key_of, invocation.values)
    when, result = m.cached.get(key, (FALSE, NONE))
    if invocation.is_open or not m.path.implies(when):
        result = _call_function(m, function, invocation)
        m.cached[key] = m.path, result
    return result


def _call_each(m: Interpreter, layers: Sequence, invocation: Invocation) -> Value:
    results = invocation.values[:1] or [NONE]

    def step(layer: Value) -> None:
        made = m.call(layer, Invocation(invocation.site, [m.narrow(results[-1])]))
        results.append(m.written(made, results[-1]))

    loops.iterate(m, layers, step)
    return m.narrow(results[-1])


def follow(m: Interpreter, function: Function, invocation: Invocation) -> Value:
    node = definitions.definition_of(function)
    if isinstance(node, op.FunctionDef) and node.is_generator:
        return Generator(lambda consume: _run(m, function, invocation, consume), function)
    return _run(m, function, invocation, None)


def _run(
    m: Interpreter,
    function: Function,
    invocation: Invocation,
    consume: Callable[[Value], None] | None,
) -> Value:
    node, outer, entry, tick = definitions.definition_of(function), m.frame, m.path, m.gpu.now()
    cuts = LIMITS.cuts
    if not m.is_declaring:
        m.trail.entered[node] = None
        m.trail.entered_pieces.update([function.piece] if function.piece else [])
    scope = scopes.Scope("function", function.scope.module, function.scope, entry)
    if m.entry and function.piece is m.root and not m.is_declaring:
        invocation, m.entry = _as_the_entry(m, m.entry, invocation), None
    site = None if invocation.from_outside and not invocation.is_written else invocation.site
    frame = scopes.Frame(scope, site, function, outer, outer.depth + 1, on_yield=consume)
    frame.is_compiled = outer.is_compiled or "compiled" in function.marks
    frame.is_cached = outer.is_cached or "cached" in function.marks
    frame.receiver = invocation.positional[0] if invocation.positional else NONE
    frame.arguments = invocation.values
    with m.inside(frame):
        scope.variables = parameters.bind(m, function, invocation)
        if isinstance(node, op.Lambda):
            return m.evaluate(node.result)
        m.execute(node.body)
    if function.piece and function.piece is not m.root and site:
        m.trail.judged.update([] if m.is_declaring or LIMITS.cuts > cuts else [function.piece])
    result = m.written(NONE, frame.result, entry) if m.path else frame.result
    m.path |= frame.returned
    if m.path is not entry and m.gpu.now() == tick:
        # It only checked its arguments, so no more than a simple part of that is remembered.
        passed, m.path = m.path.given(entry), entry
        m.survive(m.simplified(passed))
    return m.narrow(result)


def _as_the_entry(m: Interpreter, entry: Invocation, call: Invocation) -> Invocation:
    """A wrapper passes on what it was handed. One that can excuse nothing is no caller at all."""
    head = m.root and m.root.head
    is_a_caller = call.is_written and head is not None and m.sight.uses.may(head, _MAY_EXCUSE)
    if is_a_caller and not call.is_open:
        return call
    argument = entry.from_outside if call.is_open else lambda _, default: default or Unknown()
    return replace(call, from_outside=argument, is_written=is_a_caller)


def _call_unknown(m: Interpreter, callee: Unknown, invocation: Invocation) -> Value:
    invocation.name = callee.label
    if callee.dotted and (described := registry.meaning_of(callee.dotted)):
        return perform(m, *described, invocation)
    is_method = callee.owner is not None and callee.role is None
    result = methods.call(m, callee, invocation) if is_method else None
    return result or m.gpu.call(callee, invocation)


def _is_worth_following(m: Interpreter, function: Function, invocation: Invocation) -> bool:
    frame: scopes.Frame | None = m.frame
    while frame:
        if frame.function is function and not _goes_down_a_tree(frame, invocation):
            return False
        frame = frame.caller
    if function.piece is None:
        # Nothing runs a closure by itself later, so it gets one visit whatever that costs.
        if m.is_spent and not m.atoms.has_room and function.node in m.trail.entered:
            m.budget.hit()
            return False
    elif not (invocation.from_outside or m.gpu.wants(function, invocation)):
        return False
    depth = LIMITS.declaration_depth if m.is_declaring else LIMITS.call_depth
    return not depth.is_passed(m.frame.depth + 1)


def _goes_down_a_tree(outer: scopes.Frame, call: Invocation) -> bool:
    """It is handed a part of a list or a table that the outer call was, and so comes to an end."""
    trees = [each for each in outer.arguments if isinstance(known(each), (Sequence, Mapping))]
    parts = reach.within(trees, plain=True)
    given = (e for value in call.values for e in any_of(value) if type(e) is not Const)
    return any(known(each) in parts and each not in outer.arguments for each in given)


def _add_argument(
    m: Interpreter, invocation: Invocation, argument: op.Argument, value: Value
) -> None:
    if argument.keyword:
        invocation.keywords[argument.keyword] = value
    elif not argument.star:
        if len(invocation.nodes) == len(invocation.positional):
            invocation.nodes.append(argument.value)
        invocation.positional.append(value)
    elif argument.star == "*":
        _spread(m, invocation, known(m.without(value, is_none)))
    elif isinstance(mapping := known(value), Mapping):
        for key, entry in mapping.entries.values():
            options = m.possible(entry)
            if options != [UNBOUND]:
                passed = Unknown() if UNBOUND in options else m.narrow(entry)
                invocation.keywords[text(key) or "**"] = passed
        invocation.is_open |= mapping.is_open
    else:
        invocation.keywords["**"], invocation.is_open = value, True


def _spread(m: Interpreter, invocation: Invocation, value: Value) -> None:
    if isinstance(value, (Sequence, Generator, Instance)):
        sequence = sequences.of(m, value)
        items = [item for item in sequence.items if m.path.meets(item.when)]
        invocation.positional += [item.value for item in items]
        invocation.is_open |= sequence.is_open or sequence.is_sampled
    else:
        invocation.keywords["*"], invocation.is_open = value, True
