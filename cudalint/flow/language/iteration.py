"""Python's functions that make, walk and reduce collections."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from cudalint.flow.language import (
    containers,
    expressions,
    loops,
    objects,
    operators,
    registries,
    sequences,
)
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE, TRUE
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import (
    NONE,
    UNBOUND,
    Const,
    Generator,
    Instance,
    Item,
    Mapping,
    Range,
    Sequence,
    Unknown,
    Value,
    is_none,
    known,
)

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter


@action
def range_(m: Interpreter, call: Invocation) -> Value:
    def of(bounds: list[Value]) -> Value:
        if len(bounds) < 2:
            return Range(Const(0), bounds[0] if bounds else Unknown(), Const(1))
        return Range(*[*bounds, Const(1)][:3])

    for bound in call.positional:
        if bound.is_data:
            m.gpu.read(bound, call.site.node, is_number=True)
    return m.each_of(call.positional, of)


@action
def length(m: Interpreter, call: Invocation) -> Value:
    value = known(call["value"])
    if isinstance(value, Sequence) and value.is_sampled and not value.length:
        m.trail.has_guessed_a_length |= m.sampling_depth > value.sampling_depth
    return sequences.length(
        m, sequences.of(m, value) if isinstance(value, (Range, Mapping)) else value
    )


@action
def enumerate_(m: Interpreter, call: Invocation) -> Value:
    start = call.get("start") or Const(0, is_counted=True)
    given = known(call["items"])
    is_own = isinstance(given, Instance) and objects.special_method(m, given, "__iter__")
    if is_own or isinstance(given, Generator):
        return Generator(lambda consume: _count_along(m, call, start, consume))
    source = sequences.of(m, call["items"])
    items = sequences.present(m, source)
    indices = [operators.shifted(start, place) for place in range(len(items))]
    size = m.possible(sequences.length(m, source))[:1] or [Unknown()]
    if len(items) > 1 and (source.is_sampled or not isinstance(size[0], Const)):
        last = operators.binary(m, start, "+", operators.shifted(size[0], -1), call.site.node)
        rest = [*(Unknown(origin="loop") for _ in items[2:]), sequences.last_index(last)]
        indices[1:] = [sequences.later(m, each, start) for each in rest]
    pairs = zip(indices, items, strict=True)
    return sequences.like(source, [Item(i.when, sequences.make(m, [n, i.value])) for n, i in pairs])


def _count_along(
    m: Interpreter, call: Invocation, start: Value, consume: Callable[[Value], None]
) -> None:
    """A generator runs in step with its consumer, so it cannot be collected first."""
    indices = [start]

    def visit(item: Value) -> None:
        index = indices[-1]
        if m.sampling_depth == depth:
            indices.append(operators.shifted(index, 1))
        else:
            indices.append(sequences.later(m, Unknown(origin="loop"), start))
        consume(sequences.make(m, [index, item]))

    depth = m.sampling_depth
    loops.iterate(m, call["items"], visit, call.site)


@action
def make_iterator(m: Interpreter, call: Invocation) -> Value:
    source = known(call["items"])
    return sequences.like(source, source.items) if isinstance(source, Sequence) else call["items"]


@action
def zip_(m: Interpreter, call: Invocation) -> Value:
    return m.each_of(call.positional, lambda values: _zipped(m, values))


def _zipped(m: Interpreter, values: list[Value]) -> Sequence:
    sources = [sequences.of(m, value) for value in values]
    columns = [sequences.present(m, source) for source in sources]
    ranks = [
        2 if s.is_open or type(v) is Unknown else s.is_sampled
        for s, v in zip(sources, values, strict=True)
    ]
    leading = [len(c) for c, rank in zip(columns, ranks, strict=True) if rank == min(ranks)]
    count = min(leading, default=0) if all(columns) else 0
    made = sequences.make(m, [], is_sampled=all(ranks))
    for place in range(count):
        row = [
            _spread(c, place, count) if r else c[place] for c, r in zip(columns, ranks, strict=True)
        ]
        when = TRUE
        for item in row:
            when &= item.when
        made.items.append(Item(when, sequences.make(m, [item.value for item in row])))
    return made


def _spread(sample: list[Item], place: int, count: int) -> Item:
    """The first goes with the first, and the last with the last."""
    if place and place == count - 1:
        return sample[-1]
    return sample[place] if place < max(len(sample) - 1, 1) else Item(TRUE, Unknown())


@action
def pairwise(m: Interpreter, call: Invocation) -> Value:
    source = sequences.of(m, call["items"])
    items = sequences.present(m, source)
    return _zipped(m, [sequences.like(source, items[:-1]), sequences.like(source, items[1:])])


@action
def chain(m: Interpreter, call: Invocation) -> Value:
    made = sequences.make(m, [])
    for value in call.positional:
        containers.extend(m, made, value)
    return sequences.like(made, made.items)


@action
def product(m: Interpreter, call: Invocation) -> Value:
    """A sample in which each item of the longest list comes once."""

    def rows(values: list[Value]) -> Value:
        columns = [sequences.present(m, sequences.of(m, each)) for each in values]
        count = max(map(len, columns)) if all(columns) else 0
        picks = ([each[min(n, len(each) - 1)].value for each in columns] for n in range(count))
        return sequences.make(m, [sequences.make(m, each) for each in picks], is_sampled=True)

    is_plain = call.positional and not (call.keywords or call.is_open)
    return m.each_of(call.positional, rows) if is_plain else Unknown()


@action
def cycle(m: Interpreter, call: Invocation) -> Value:
    source = known(call["items"])
    if not isinstance(source, Sequence):
        return Unknown()
    made = sequences.like(source, source.items)
    made.is_sampled = True
    return made


@action
def map_(m: Interpreter, call: Invocation) -> Value:
    rows = _zipped(m, call.positional[1:])

    def apply(row: Value) -> Value:
        return m.call(call["function"], Invocation(call.site, containers.contents(m, row)))

    return Generator(lambda consume: loops.iterate(m, rows, lambda row: consume(apply(row))))


@action
def map_tree(m: Interpreter, call: Invocation) -> Value:
    """Of a tree that is out of sight, the whole stands for each leaf."""

    def mapped(tree: Value) -> Value:
        branches = known(tree)
        if isinstance(branches, Sequence):
            items = [Item(e.when, m.each(e.value, mapped)) for e in sequences.present(m, branches)]
            return sequences.like(branches, items)
        if isinstance(branches, Mapping):
            entries = {n: (key, m.each(e, mapped)) for n, (key, e) in branches.entries.items()}
            return Mapping(entries, branches.is_open)
        if tree is UNBOUND or isinstance(tree, Const):
            return tree
        return m.call(call["function"], Invocation(call.site, [tree], is_open=True))

    return mapped(call["tree"])


@action
def collect(m: Interpreter, call: Invocation) -> Value:
    given = call.get("items")
    made = sequences.make(m, [])
    made.is_open = m.is_declaring and given is None
    if given is not None:
        source = sequences.of(m, given)
        made = sequences.like(source, source.items)
        made.length, made.sampling_depth = source.length, m.sampling_depth
    return made


@action
def reverse(m: Interpreter, call: Invocation) -> Value:
    source = sequences.of(m, call["items"])
    return sequences.like(source, source.items[::-1])


@action
def next_(m: Interpreter, call: Invocation) -> Value:
    source = known(call["items"])
    if isinstance(source, Instance) and (advance := objects.special_method(m, source, "__next__")):
        return m.call(advance, Invocation(call.site))
    if isinstance(source, Generator):
        left = source.leftovers = sequences.of(m, source)
        first = sequences.load(m, left, Const(0))
        sequences.remove(m, left, Const(0))
        left.is_open = True
        return first
    return m.gpu.operate("next", [source], call.site.node) or Unknown()


@action
def make_mapping(m: Interpreter, call: Invocation) -> Value:
    made = Mapping(is_open=m.is_declaring or call.is_open, factory=call.get("factory"))
    made.declared_by = registries.declaring_statement(m)
    containers.update(m, made, call["items"])
    for keyword, value in call.keywords.items():
        containers.store(m, made, Const(keyword), value, call.site.node)
    return made


@action
def quantify(m: Interpreter, call: Invocation) -> Value:
    """`all` and `any`."""
    every, some = TRUE, FALSE
    source = sequences.of(m, call["items"])
    for item in sequences.present(m, source):
        holds = expressions.truth(m, item.value, call.site.node)
        every = m.simplified(every & (~item.when | holds))
        some = m.simplified(some | (item.when & holds))
    return boolean(every if call.meaning.detail == "all" else some)


@action
def reduce(m: Interpreter, call: Invocation) -> Value:
    first, *rest = call.positional or [NONE]
    if rest or not any(isinstance(known(each), Sequence) for each in m.possible(first)):
        return _reduced(m, call, call.positional)
    return m.each(first, lambda items: _reduced(m, call, [items]))


def _reduced(m: Interpreter, call: Invocation, values: list[Value]) -> Value:
    if values and isinstance(values[0], Generator):
        values = [sequences.of(m, values[0])]
    parts = [part for value in values for part in containers.contents(m, value)]
    if call.meaning.detail == "compares":
        if isinstance(values[0] if values else None, Range):
            parts = containers.contents(m, sequences.of(m, values[0]))
        _compare(m, call, parts)
    result = operators.derived(m, "reduce", values)
    options = (each for value in values for each in m.possible(value))
    result.is_count = len(values) > 1 and any(getattr(each, "is_count", False) for each in options)
    return m.gpu.operate("reduce", parts, call.site.node) or result


@action
def sort(m: Interpreter, call: Invocation) -> Value:
    made = collect(m, call) or NONE
    _compare(m, call, containers.contents(m, made))
    return made


def _compare(m: Interpreter, call: Invocation, items: list[Value]) -> None:
    """With each other, or by their keys."""
    if not is_none(key := call.keywords.get("key")):
        items = [m.call(key or NONE, Invocation(call.site, [each])) for each in items[-2:]]
    for item in items:
        fields = objects.field_values(m, item) if isinstance(item, Instance) else []
        for first in (fields or containers.contents(m, item))[:1]:
            m.gpu.read(first, call.site.node, is_number=True)
