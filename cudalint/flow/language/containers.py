"""Subscripts, unpacking and the methods of lists and dicts, on a value of any kind."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.language import objects, operators, registries, sequences, special
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.values import (
    NONE,
    UNBOUND,
    Choice,
    Class,
    Const,
    Instance,
    Item,
    Mapping,
    Range,
    Sequence,
    Unknown,
    Value,
    integer,
    is_none,
    key_of,
    known,
)
from cudalint.libraries import naming
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter

_EVERYTHING = Range(NONE, NONE, NONE)


def contents(m: Interpreter, value: Value) -> list[Value]:
    """The values in a container, or else the value itself."""
    container = known(value)
    if isinstance(container, Sequence):
        return [item.value for item in container.items if m.path.meets(item.when)]
    if isinstance(container, Mapping):
        return [entry for _, entry in container.entries.values()]
    return [value]


def load(m: Interpreter, owner: Value, index: Value, node: op.Node) -> Value:
    pair = [m.without(owner, is_none), index]
    return m.each_of(pair, lambda options: _load(m, options[0], options[1], node))


def store(m: Interpreter, owner: Value, index: Value, value: Value, node: op.Node) -> None:
    for option in m.split(owner):
        for key in m.split(index):
            if not special.call(m, option, "__setitem__", node, key, value):
                _store(m, known(option), key, value, node)


def remove(m: Interpreter, owner: Value, index: Value) -> None:
    for container in map(known, m.split(owner)):
        if isinstance(container, Sequence):
            sequences.remove(m, container, index)
        elif isinstance(container, Mapping) and key_of(index) in container.entries:
            _put(m, container, index, UNBOUND)


def extend(m: Interpreter, target: Value, source: Value) -> None:
    assert isinstance(target, Sequence)
    for option in m.split(source):
        added = sequences.of(m, option)
        for item in sequences.present(m, added):
            m.branch(item.when, lambda item=item: sequences.append(m, target, item.value))  # type: ignore[misc]
        target.is_sampled |= added.is_sampled


def update(m: Interpreter, target: Mapping, source: Value) -> None:
    for option in map(known, m.split(source)):
        if isinstance(option, Mapping):
            for key, value in list(option.entries.values()):
                _put(m, target, key, value)
            target.is_open |= option.is_open
        elif isinstance(option, Unknown):
            target.is_open = True
        elif not is_none(option):
            pairs = sequences.of(m, option)
            for pair in sequences.present(m, pairs):
                _put(m, target, *(_part(m, pair.value, place) for place in (0, 1)))
            target.is_open |= pairs.is_sampled


def combine(m: Interpreter, left: Value, symbol: str, right: Value) -> Value:
    """`+` and `*`, with a list on one side."""
    made = sequences.make(m, [])
    items, count = (left, right) if isinstance(left, Sequence) else (right, left)
    if symbol == "+":
        parts = [left, right]
    elif symbol == "*":
        times = integer(count)
        made.is_sampled = times is None or LIMITS.range_length.is_passed(times)
        parts = [items] * (2 if made.is_sampled else times or 0)
    else:
        return Unknown()
    for part in parts:
        extend(m, made, part)
    if symbol == "*" and len(contents(m, items)) == 1:
        made.length = count
    return made


def unpack(m: Interpreter, value: Value, targets: list[op.Expression]) -> list[Value]:
    value = m.each(m.without(value, is_none), lambda option: _indexable(m, option))
    star = next((n for n, target in enumerate(targets) if isinstance(target, op.Starred)), None)
    parts = []
    for place in range(len(targets)):
        if place == star:
            after = len(targets) - place - 1
            rest = Range(Const(place), Const(-after) if after else NONE, NONE)
            parts.append(load(m, value, rest, targets[place]))
        else:
            is_from_end = star is not None and place > star
            parts.append(_part(m, value, place - len(targets) if is_from_end else place))
    return parts


def sequence_method(m: Interpreter, sequence: Sequence, name: str, call: Invocation) -> Value:
    argument = call.positional[-1] if call.positional else None
    if name in naming.ADDS and argument:
        sequences.append(m, sequence, argument, in_front=name in ("appendleft", "insert"))
    elif name in ("extend", "update") and argument:
        extend(m, sequence, argument)
    elif name in ("pop", "popleft", "get", "get_nowait"):
        index = (argument or Const(-1)) if name == "pop" else Const(0)
        taken = load(m, sequence, index, call.site.node)
        remove(m, sequence, index)
        return taken
    elif name in ("clear", "remove", "discard"):
        sequences.remove(m, sequence, _EVERYTHING)
        sequence.is_open |= name != "clear"
    elif name == "copy":
        return sequences.like(sequence, sequence.items)
    elif name == "reverse":
        sequence.items.reverse()
    return Unknown()


def mapping_method(m: Interpreter, mapping: Mapping, name: str, call: Invocation) -> Value:
    if name in ("keys", "values", "items"):
        return sequences.of_mapping(m, mapping, name)
    if name in ("get", "pop", "setdefault") and call.positional:
        key, default = [*call.positional, NONE][:2]
        found = m.each(key, lambda option: _entry(m, mapping, option, default))
        if name != "get":
            store(m, mapping, key, UNBOUND if name == "pop" else found, call.site.node)
        return found
    if name == "update":
        update(m, mapping, call.positional[0] if call.positional else NONE)
        for keyword, value in call.keywords.items():
            _put(m, mapping, Const(keyword), value)
    elif name in ("clear", "popitem"):
        for key, _ in list(mapping.entries.values()):
            _put(m, mapping, key, UNBOUND)
        mapping.is_open |= name != "clear"
    elif name == "copy":
        return Mapping(dict(mapping.entries), mapping.is_open, mapping.factory)
    return Unknown()


def _indexable(m: Interpreter, value: Value) -> Value:
    is_opaque = isinstance(known(value), Unknown) and not isinstance(value, Instance)
    return value if is_opaque else sequences.of(m, value)


def _part(m: Interpreter, value: Value, place: int) -> Value:
    def of_option(option: Value) -> Value:
        container = known(option)
        if isinstance(container, Sequence):
            return sequences.load(m, container, Const(place))
        return sequences.element(m, container, Const(place))

    return m.each(value, of_option)


def _load(m: Interpreter, owner: Value, index: Value, node: op.Node) -> Value:
    container = known(owner)
    if isinstance(owner, Class) and not objects.is_an_enumeration(owner):
        return owner  # It is generic.
    if isinstance(owner, Instance):
        if item := special.call(m, owner, "__getitem__", node, index):
            return item
        if fields := objects.field_values(m, owner):
            container = sequences.make(m, fields)
    if isinstance(container, Sequence):
        if index.is_data:
            m.gpu.read(index, node, is_number=True)
        return sequences.load(m, container, index)
    if isinstance(container, Mapping):
        return _entry(m, container, index, None, node)
    if item := m.gpu.item(container, index, node):
        return item
    if isinstance(container, Unknown):
        return (
            container
            if isinstance(index, Range)
            else m.narrow(sequences.element(m, container, index))
        )
    return operators.derived(m, "item", [container, index])


def _store(m: Interpreter, container: Value, index: Value, value: Value, node: op.Node) -> None:
    if isinstance(container, Sequence):
        sequences.store(m, container, index, value)
    elif isinstance(container, Mapping):
        _put(m, container, index, value)
    elif isinstance(container, Unknown) and not m.gpu.store(container, index, value, node):
        old = sequences.element(m, container, index)
        container.items[sequences.item_key(index)] = m.written(value, old)
        reach.keep(value)


def _put(m: Interpreter, mapping: Mapping, key: Value, value: Value) -> None:
    _, old = mapping.entries.get(key_of(key), (key, UNBOUND))
    mapping.entries[key_of(key)] = key, m.written(value, old)


def _entry(
    m: Interpreter, mapping: Mapping, key: Value, default: Value | None, node: op.Node | None = None
) -> Value:
    def if_missing(found: Value) -> Value:
        if found is not UNBOUND:
            return found
        keys = [key, *(other for other, _ in mapping.entries.values() if other is not key)]
        may_match = len(keys) > 1 and not all(isinstance(each, Const) for each in keys)
        if may_match:
            reach.share(mapping)
        if mapping.factory and node:
            made = m.call(mapping.factory, Invocation(m.site(node)))
            if isinstance(made, Sequence):
                made.is_open = may_match or mapping.is_open
        elif default is None or may_match or mapping.is_open:
            made = registries.any_entry(m, mapping, key)
        else:
            return default
        _put(m, mapping, key, made)
        return made

    if mapping.declared_by and not m.is_declaring:
        registries.fill(m, mapping)
    _, entry = mapping.entries.get(key_of(key), (key, UNBOUND))
    if isinstance(entry, Choice) and default is None and not (mapping.is_open or mapping.factory):
        entry = m.without(entry, lambda option: option is UNBOUND)
    return m.each(entry, if_missing)


def adopt_as_list(m: Interpreter, owner: Unknown) -> Sequence:
    """Something out of sight is being appended to."""
    owner.role = made = Sequence([Item(TRUE, Unknown())], is_sampled=True, is_open=True)
    return made
