"""The actions of Python's own functions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.flow import (
    containers,
    expressions,
    loops,
    objects,
    operators,
    predicates,
    scopes,
    sequences,
    tensors,
)
from cudalint.flow.conditions import FALSE, TRUE
from cudalint.flow.gpu_values import SURE_KINDS, Device, Duration, Event, Stream, Tensor
from cudalint.flow.invocation import Invocation, action
from cudalint.flow.paths import boolean
from cudalint.flow.values import (
    NONE,
    YES,
    Class,
    Const,
    Context,
    Function,
    Generator,
    Instance,
    Item,
    Mapping,
    Native,
    Partial,
    Range,
    Sequence,
    Super,
    Unknown,
    Value,
    key_of,
    known,
    new_key,
    text,
)

if TYPE_CHECKING:
    from cudalint.flow.machine import Machine


@action()
def constant(m: Machine, call: Invocation) -> Value:
    return Const(call.meaning.detail)


@action()
def namespace(m: Machine, call: Invocation) -> Value:
    return scopes.imported(m, str(call.meaning.detail))


@action()
def identity(m: Machine, call: Invocation) -> Value:
    return call.get("value") or Unknown()


@action()
def exit_(m: Machine, call: Invocation) -> None:
    m.path = FALSE


@action()
def range_(m: Machine, call: Invocation) -> Value:
    def of(bounds: list[Value]) -> Value:
        if len(bounds) < 2:
            return Range(Const(0), bounds[0] if bounds else Unknown(), Const(1))
        return Range(*[*bounds, Const(1)][:3])

    for bound in call.positional:
        if isinstance(bound, Tensor):
            tensors.read_on_host(m, bound, call.site.node, if_any=SURE_KINDS)
    return m.each_of(call.positional, of)


@action()
def length(m: Machine, call: Invocation) -> Value:
    value = known(call["value"])
    return sequences.length(
        m, sequences.of(m, value) if isinstance(value, (Range, Mapping)) else value
    )


@action()
def enumerate_(m: Machine, call: Invocation) -> Value:
    start = call.get("start") or Const(0)
    if isinstance(known(call["items"]), (Generator, Instance)):
        return Generator(lambda consume: _count_along(m, call, start, consume))
    source = sequences.of(m, call["items"])
    items = sequences.present(m, source)
    indices = [operators.shifted(start, place) for place in range(len(items))]
    size = m.possible(sequences.length(m, source))[:1] or [Unknown()]
    if len(items) > 1 and (source.is_sampled or not isinstance(size[0], Const)):
        last = operators.binary(m, start, "+", operators.shifted(size[0], -1), call.site.node)
        indices[1:] = [*(Unknown(origin="loop") for _ in items[2:]), sequences.last_index(last)]
    pairs = zip(indices, items, strict=True)
    return _once(source, [Item(i.when, sequences.make(m, [n, i.value])) for n, i in pairs])


def _count_along(
    m: Machine, call: Invocation, start: Value, consume: Callable[[Value], None]
) -> None:
    """A generator runs in step with its consumer, so it cannot be collected first."""
    indices = [start]

    def visit(item: Value) -> None:
        index = indices[-1]
        is_exact = m.sampling_depth == depth
        indices.append(operators.shifted(index, 1) if is_exact else _later_index(m, start))
        consume(sequences.make(m, [index, item]))

    depth = m.sampling_depth
    loops.iterate(m, call["items"], visit, call.site)


def _later_index(m: Machine, start: Value) -> Value:
    index = Unknown(origin="loop")
    m.assume(predicates.compare(m, index, ">", start))
    return index


@action()
def make_iterator(m: Machine, call: Invocation) -> Value:
    source = known(call["items"])
    return _once(source, source.items) if isinstance(source, Sequence) else call["items"]


def _once(model: Sequence, items: list[Item]) -> Sequence:
    made = sequences.like(model, items)
    made.is_iterator = True
    return made


@action()
def zip_(m: Machine, call: Invocation) -> Value:
    return m.each_of(call.positional, lambda values: _zipped(m, values))


def _zipped(m: Machine, values: list[Value]) -> Sequence:
    sources = [sequences.of(m, value) for value in values]
    columns = [sequences.present(m, source) for source in sources]
    ranks = [
        2 if s.is_open or type(v) is Unknown else s.is_sampled
        for s, v in zip(sources, values, strict=True)
    ]
    leading = [len(c) for c, rank in zip(columns, ranks, strict=True) if rank == min(ranks)]
    count = min(leading, default=0) if all(columns) else 0
    made = sequences.make(m, [], is_sampled=all(ranks))
    made.is_iterator = True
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


@action()
def pairwise(m: Machine, call: Invocation) -> Value:
    source = sequences.of(m, call["items"])
    items = sequences.present(m, source)
    return _zipped(m, [sequences.like(source, items[:-1]), sequences.like(source, items[1:])])


@action()
def chain(m: Machine, call: Invocation) -> Value:
    made = sequences.make(m, [])
    for value in call.positional:
        containers.extend(m, made, value)
    return _once(made, made.items)


@action()
def map_(m: Machine, call: Invocation) -> Value:
    rows = _zipped(m, call.positional[1:])

    def apply(row: Value) -> Value:
        return m.call(call["function"], Invocation(call.site, containers.contents(m, row)))

    return Generator(lambda consume: loops.iterate(m, rows, lambda row: consume(apply(row))))


@action()
def collect(m: Machine, call: Invocation) -> Value:
    given = call.get("items")
    made = sequences.make(m, [])
    made.is_open = m.is_declaring and given is None
    if given is not None:
        source = sequences.of(m, given)
        made = sequences.like(source, source.items)
        made.length, made.sampling_depth = source.length, m.sampling_depth
    return made


@action()
def reverse(m: Machine, call: Invocation) -> Value:
    source = sequences.of(m, call["items"])
    return _once(source, source.items[::-1])


@action()
def next_(m: Machine, call: Invocation) -> Value:
    source = known(call["items"])
    if isinstance(source, Instance) and (advance := objects.special_method(m, source, "__next__")):
        return m.call(advance, Invocation(call.site))
    if isinstance(source, Generator):
        left = source.leftovers = sequences.of(m, source)
        first = sequences.load(m, left, Const(0))
        sequences.remove(m, left, Const(0))
        left.is_open = True
        return first
    m.timeline.host_calls.append(call.site.node)
    return source.view(part=(new_key(),)) if isinstance(source, Tensor) else Unknown()


@action()
def make_mapping(m: Machine, call: Invocation) -> Value:
    made = Mapping(is_open=m.is_declaring or call.is_open, factory=call.get("factory"))
    containers.update(m, made, call["items"])
    for keyword, value in call.keywords.items():
        containers.store(m, made, Const(keyword), value, call.site.node)
    return made


@action()
def quantify(m: Machine, call: Invocation) -> Value:
    """`all` and `any`."""
    every, some = TRUE, FALSE
    source = sequences.of(m, call["items"])
    for item in sequences.present(m, source):
        holds = expressions.truth(m, item.value, call.site.node)
        every = m.simplified(every & (~item.when | holds))
        some = m.simplified(some | (item.when & holds))
    return boolean(every if call.meaning.detail == "all" else some)


@action()
def reduce(m: Machine, call: Invocation) -> Value:
    values = call.positional
    if values and isinstance(values[0], Generator):
        values = [sequences.of(m, values[0])]
    parts = [part for value in values for part in containers.contents(m, value)]
    if "key" in call.keywords:
        for part in parts[-2:]:
            m.call(call.keywords["key"], Invocation(call.site, [part]))
    reads = [read for part in parts if isinstance(part, Duration) for read in part.reads]
    if reads:
        return Duration(reads)
    return tensors.operate(m, call.site.node, parts) or operators.derived(m, "reduce", values)


@action()
def absolute(m: Machine, call: Invocation) -> Value:
    return operators.unary(m, "abs", call["value"], call.site.node)


@action()
def convert(m: Machine, call: Invocation) -> Value:
    value = call["value"]
    tensors.read_on_host(m, value, call.site.node)
    if isinstance(value, Const):
        is_digits = (text(value) or "").isdecimal() and len(str(value.value)) < 20
        return Const(int(str(value.value))) if is_digits and call.meaning.detail == "int" else value
    is_kept = isinstance(value, (Unknown, Device)) and not isinstance(value, (Tensor, Instance))
    return value if is_kept else Unknown()


@action()
def truth(m: Machine, call: Invocation) -> Value:
    return boolean(expressions.truth(m, call["value"], call.site.node))


@action()
def show(m: Machine, call: Invocation) -> Value:
    for value in call.positional:
        for part in containers.contents(m, value):
            tensors.read_on_host(m, part, call.site.node)
    return Unknown()


@action()
def get_attribute(m: Machine, call: Invocation) -> Value:
    name, owner = text(call["name"]), call["owner"]
    if name is not None:
        return objects.attribute(m, owner, name, call.site.node)
    if isinstance(owner, Instance):
        m.skipped_records = True
    return objects.part_of(m, owner, "", key_of(call["name"]))


@action()
def set_attribute(m: Machine, call: Invocation) -> None:
    if (name := text(call["name"])) is not None:
        objects.set_attribute(m, call["owner"], name, call["value"])


@action()
def has_attribute(m: Machine, call: Invocation) -> Value:
    owner, name = call["owner"], text(call["name"])
    is_true = m.symbols.fact("hasattr", key_of(owner), key_of(call["name"]))
    if name in ("cuda", "synchronize", "accelerator"):
        m.assume(is_true)
    if isinstance(owner, Instance) and name in owner.attributes:
        return YES
    return boolean(is_true)


@action()
def super_(m: Machine, call: Invocation) -> Value:
    function = m.frame.function
    return Super(m.frame.receiver, function.owner) if function and function.owner else Unknown()


@action()
def mark(m: Machine, call: Invocation) -> Value:
    function = call["function"]
    if isinstance(function, Function):
        return replace(function, marks=function.marks | {str(call.meaning.detail)})
    if call.meaning.detail == "cached" and isinstance(function, Const):
        return Native(lambda inner: mark(m, replace(inner, meaning=call.meaning)) or NONE)
    return function


@action()
def compile_(m: Machine, call: Invocation) -> Value:
    if call.get("function") is None:
        return Native(lambda inner: compile_(m, replace(inner, meaning=call.meaning)) or NONE)
    return mark(m, replace(call, meaning=call.meaning._replace(detail="compiled"))) or NONE


@action()
def partial(m: Machine, call: Invocation) -> Value:
    if not call.positional:
        return Unknown()
    return Partial(call.positional[0], call.positional[1:], call.keywords)


@action()
def call_first(m: Machine, call: Invocation) -> Value:
    rest = Invocation(call.site, call.positional[1:], call.keywords)
    return m.call(call.positional[0], rest) if call.positional else Unknown()


@action()
def make_record(m: Machine, call: Invocation) -> Value:
    made = Instance(Class("", scopes.Scope("class", m.module), [], fields=[]))
    made.attributes = dict(call.keywords)
    return call.keywords.get("default") or made


@action()
def named_tuple(m: Machine, call: Invocation) -> Value:
    names = " ".join(text(part) or "" for part in containers.contents(m, call["fields"]))
    fields = names.replace(",", " ").split()
    return Class("", scopes.Scope("class", m.module), [], is_record=True, fields=fields)


@action()
def is_instance(m: Machine, call: Invocation) -> Value:
    value, classes = call["value"], containers.contents(m, call["classes"])
    names = {getattr(each, "label", "") or getattr(each, "name", "") for each in classes}
    if isinstance(value, Const):
        return Const(
            type(value.value).__name__ in names
            or (value.value is not None and "int" in names and isinstance(value.value, int))
        )
    if isinstance(value, Tensor) and value.kind == "tensor":
        return Const("Tensor" in names)
    if isinstance(value, Sequence) and not names & {
        "list",
        "tuple",
        "Sequence",
        "Iterable",
        "deque",
    }:
        return Const(False)
    if isinstance(value, (Stream, Event)) and names <= {"Stream", "Event", "nullcontext"}:
        return Const(type(value).__name__ in names)
    if isinstance(value, Context) and names <= {"Stream", "Event"}:
        return Const(False)
    if isinstance(value, Device) and not value.is_text:
        return Const("device" in names)
    is_one = m.symbols.fact("isinstance", key_of(value), frozenset(names))
    return boolean(is_one & ~predicates.compare(m, value, "is", NONE))
