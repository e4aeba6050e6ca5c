"""Calls: who is called, and whether the analysis follows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from cudalint.flow.gpu import callbacks, kernels, tensor_calls
from cudalint.flow.language import (
    contexts,
    definitions,
    methods,
    objects,
    parameters,
    sequences,
    unresolved,
)
from cudalint.flow.language.invocation import Invocation, perform
from cudalint.flow.language.scopes import Frame, Scope
from cudalint.flow.modules import Vocabulary
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import FALSE
from cudalint.flow.state.gpu_values import Event, Kernel, Tensor
from cudalint.flow.state.values import (
    NONE,
    UNBOUND,
    Choice,
    Class,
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
    is_none,
    known,
    text,
)
from cudalint.libraries import naming, python, pytorch_tensors, registry
from cudalint.libraries.meaning import Meaning, means
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.machine import Machine

MAX_DEPTH = 10
_ALWAYS_FOLLOWED = 200
_FOLLOWED_IF_RELEVANT = 2000
"""The sizes up to which a function that orders nothing is followed, for its values."""

_CONFIGURED = (
    means("wait_for_everything"),
    means("set_device", "device"),
    means("device_context", "device"),
)


def evaluate(m: Machine, node: op.Call, *, is_discarded: bool = False) -> Value:
    callee = m.evaluate(node.callee)
    invocation = Invocation(m.site(node), is_discarded=is_discarded, is_written=True)
    for argument in node.arguments:
        _add_argument(m, invocation, argument, m.evaluate(argument.value))
    if m.is_wary:
        m.is_inert[node] = m.is_inert.get(node, True) and _is_inert(callee, invocation)
    if any(m.vocabulary) and (meaning := _configured(m.vocabulary, node.callee, callee)):
        invocation.is_open, invocation.positional = True, invocation.values
        return perform(m, registry.DEFAULT, meaning, invocation)
    if type(callee) is Choice or (type(callee) is Unknown and not callee.label):
        _wait_where_the_callee_is_lost(m, callee, invocation)
    return m.call(callee, invocation)


def _is_inert(callee: Value, invocation: Invocation) -> bool:
    dotted = getattr(callee, "dotted", "")
    is_known = dotted in python.INERT or dotted.startswith(pytorch_tensors.INSIDE)
    acting = (Event, Function, Generator, Instance)
    return is_known and not any(isinstance(v, acting) for v in reach.within(invocation.values))


def _wait_where_the_callee_is_lost(m: Machine, callee: Value, invocation: Invocation) -> None:
    """A bound may have given up what is called on some paths. Its spelling still counts there."""
    name = invocation.callee_name
    if naming.says_it_waits(name) or name.startswith(naming.ORDER) or name in naming.ENDS_ON_HOST:
        lost = m.path
        for when, option in m.options(callee):
            if type(option) is not Unknown or option.label:
                lost &= ~when
        if lost and name.startswith(naming.ORDER):
            m.timeline.doubt(lost)
        elif lost:
            m.timeline.wait(None, lost)


def call(m: Machine, callee: Value, invocation: Invocation) -> Value:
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
        m.own_calls.add(invocation.site.node)
    if isinstance(callee, Function):
        if _is_worth_following(m, callee, invocation):
            return follow(m, callee, invocation)
        return unresolved.summarise(m, callee, invocation)
    if isinstance(callee, Native):
        return callee.run(invocation)
    if isinstance(callee, Class):
        return objects.instantiate(m, callee, invocation)
    if isinstance(callee, Kernel):
        return kernels.launch(m, callee, invocation)
    if isinstance(callee, (Generator, Context)) and invocation.positional:
        return contexts.as_decorator(m, callee, invocation.positional[0])
    if isinstance(callee, Unknown):
        return _call_unknown(m, callee, invocation)
    return Unknown()


def definition_of(function: Function) -> op.FunctionDef | op.Lambda:
    if function.node is None:
        assert function.piece is not None
        node = function.scope.module.program.lower(function.piece)[0]
        assert isinstance(node, op.FunctionDef)
        function.node = node
    return function.node


def follow(m: Machine, function: Function, invocation: Invocation) -> Value:
    node = definition_of(function)
    if isinstance(node, op.FunctionDef) and node.is_generator:
        return Generator(lambda consume: _run(m, function, invocation, consume), function)
    return _run(m, function, invocation, None)


def _run(
    m: Machine, function: Function, invocation: Invocation, consume: Callable[[Value], None] | None
) -> Value:
    node, outer, entry, tick = definition_of(function), m.frame, m.path, m.timeline.tick
    if not m.is_declaring:
        m.entered[node] = None
        m.entered_pieces.update([function.piece] if function.piece else [])
    scope = Scope("function", function.scope.module, function.scope, entry)
    site = None if invocation.is_from_outside else invocation.site
    frame = Frame(scope, site, function, outer, outer.depth + 1, on_yield=consume)
    frame.is_compiled = outer.is_compiled or "compiled" in function.marks
    frame.is_cached = outer.is_cached or "cached" in function.marks
    frame.receiver = invocation.positional[0] if invocation.positional else NONE
    with m.inside(frame):
        scope.variables = parameters.bind(m, node.parameters, invocation)
        if isinstance(node, op.Lambda):
            return m.evaluate(node.result)
        m.execute(node.body)
    if function.piece and not m.is_declaring:
        m.finished_pieces.add(function.piece)
    result = m.written(NONE, frame.result, entry) if m.path else frame.result
    m.path |= frame.returned
    if m.path is not entry and m.timeline.tick == tick:
        # It only checked its arguments, so no more than a simple part of that is remembered.
        passed, m.path = m.path.given(entry), entry
        m.survive(m.simplified(passed))
    return m.narrow(result)


def _call_unknown(m: Machine, callee: Unknown, invocation: Invocation) -> Value:
    if callee.dotted and (described := registry.meaning_of(callee.dotted)):
        return perform(m, *described, invocation)
    if callee.label == pytorch_tensors.APPLY and isinstance(callee.owner, Class):
        if applied := callbacks.apply_function(m, callee.owner, invocation):
            return applied
    if isinstance(callee, Instance):
        method = objects.special_method(m, callee, "__call__")
        if method := method or objects.special_method(m, callee, pytorch_tensors.FORWARD):
            return tensor_calls.call_module(m, callee, method, invocation)
    result = tensor_calls.function(m, callee.dotted, invocation) if callee.dotted else None
    if result is None and callee.owner is not None and callee.role is None:
        result = methods.call(m, callee, invocation)
    if result is None and isinstance(known(callee), Tensor):
        result = tensor_calls.call_module(m, callee, None, invocation)
    return result or unresolved.call(m, callee, invocation)


def _is_worth_following(m: Machine, function: Function, invocation: Invocation) -> bool:
    frame: Frame | None = m.frame
    if m.frame.depth >= (3 if m.is_declaring else MAX_DEPTH):
        if not m.is_declaring:
            m.note_bound("call depth")
        return False
    while frame:
        if frame.function is function:
            return False
        frame = frame.caller
    piece, references = function.piece, function.scope.module.references
    if piece is None or invocation.is_from_outside:
        return True
    if m.is_spent:
        m.note_bound("effort")
        return False
    if references.reaches(piece, m.sites):
        return True
    if m.is_hurried:
        return False
    if piece in m.entered_pieces or references.reaches(piece, naming.ORDERING_CODE):
        return True
    if piece.name == "__init__" and piece.owner:
        methods = piece.owner.children
        if any(p in m.sites or references.has(p, naming.ORDERING_CODE) for p in methods):
            return True
    size = references.size(piece)
    is_useful = size <= _ALWAYS_FOLLOWED or (
        size <= _FOLLOWED_IF_RELEVANT
        and (
            definitions.uses_gpu(function.scope.module, piece)
            or reach.is_tracked(invocation.values)
        )
    )
    if is_useful and size <= m.allowance:
        m.allowance -= size
        return True
    return False


def _add_argument(m: Machine, invocation: Invocation, argument: op.Argument, value: Value) -> None:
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


def _spread(m: Machine, invocation: Invocation, value: Value) -> None:
    if isinstance(value, (Sequence, Generator, Instance)):
        sequence = sequences.of(m, value)
        items = [item for item in sequence.items if m.path.meets(item.when)]
        invocation.positional += [item.value for item in items]
        invocation.is_open |= sequence.is_open or sequence.is_sampled
    else:
        invocation.keywords["*"], invocation.is_open = value, True


def _configured(vocabulary: Vocabulary, spelled: op.Expression, callee: Value) -> Meaning | None:
    paths = ["." + op.dotted_name(spelled), "." + getattr(callee, "dotted", "")]
    for names, meaning in zip(vocabulary, _CONFIGURED, strict=True):
        if any(path.endswith("." + name) for path in paths for name in names):
            return meaning
    return None
