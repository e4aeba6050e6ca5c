"""Lists and tuples. Each item is there on some paths, and a long list keeps only a sample."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.language import imports, objects, operators, predicates
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.paths import merge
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
    integer,
    is_none,
    key_of,
    known,
    text,
)

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter


def make(m: Interpreter, values: list[Value], *, is_sampled: bool = False) -> Sequence:
    items = [Item(TRUE, value) for value in values]
    return Sequence(items, is_sampled, sampling_depth=m.sampling_depth)


def like(model: Sequence, items: list[Item]) -> Sequence:
    copies = [Item(item.when, item.value) for item in items]
    return Sequence(copies, model.is_sampled, model.is_open, None, model.sampling_depth)


def present(m: Interpreter, sequence: Sequence) -> list[Item]:
    items = [item for item in sequence.items if m.path.meets(item.when)]
    if sequence.is_open and not items:
        return [sequence.picked.setdefault("any", Item(TRUE, Unknown(origin=sequence.origin)))]
    return items


def of(m: Interpreter, value: Value) -> Sequence:
    """What iterating over a value gives. It is no choice."""
    value = known(value)
    if isinstance(value, Sequence):
        return value
    if isinstance(value, Range):
        return _of_range(m, value)
    if isinstance(value, Generator):
        return value.leftovers or collect(m, value)
    if isinstance(value, Mapping):
        return of_mapping(m, value, "keys")
    if isinstance(value, Instance) and (fields := objects.field_values(m, value)):
        return make(m, fields)
    if (letters := text(value)) and len(letters) <= LIMITS.range_length.value:
        return make(m, [Const(each) for each in letters])
    made = make(m, [element(m, value, Const(0)), element(m, value, Const(-1))], is_sampled=True)
    made.length = length(m, value)
    return made


def of_mapping(m: Interpreter, mapping: Mapping, part: str) -> Sequence:
    made = make(m, [], is_sampled=mapping.is_open)
    made.is_open, made.origin = mapping.is_open, mapping.origin
    for key, entry in mapping.entries.values():
        options = [option for option in m.options(entry) if option[1] is not UNBOUND]
        when = predicates.where(m, entry, lambda each: ~TRUE if each is UNBOUND else TRUE)
        value = merge(options)
        chosen = key if part == "keys" else value if part == "values" else make(m, [key, value])
        made.items.append(Item(when, chosen))
    return made


def element(m: Interpreter, owner: Value, index: Value) -> Value:
    """An item of something out of sight: the same one each time."""
    if owner.is_data and (part := m.gpu.item(owner, index, None)):
        return part
    if not isinstance(owner, Unknown):
        return Unknown()
    key = item_key(index)
    if key not in owner.items:
        owner.items[key] = item = objects.part_of(m, owner, "", key)
        item.label, item.may_wait = text(index) or "", owner.may_wait
        item.items["of"] = owner
        if owner.label == "__dict__" and owner.owner and not item.label:
            item.may_wait = imports.has_a_member_that_waits(m, owner.owner)
    return owner.items[key]


def item_key(index: Value) -> object:
    is_last = isinstance(index, (Const, Unknown)) and index.from_last == 0
    return key_of(Const(-1) if is_last else index)


def collect(m: Interpreter, generator: Generator) -> Sequence:
    made = make(m, [])
    generator.run(lambda item: append(m, made, item))
    return made


def append(m: Interpreter, sequence: Sequence, value: Value, *, in_front: bool = False) -> None:
    sequence.items.insert(0 if in_front else len(sequence.items), Item(m.path, value))
    sequence.is_sampled |= m.sampling_depth > sequence.sampling_depth
    sequence.length = None
    if LIMITS.items.is_passed(len(sequence.items)):
        reach.share(sequence.items.pop(LIMITS.items.value // 2).value)
        sequence.is_sampled = True


def length(m: Interpreter, value: Value) -> Value:
    if isinstance(value, Sequence):
        items = present(m, value)
        is_whole = not (value.is_sampled or value.is_open)
        if is_whole and all(m.path.implies(item.when) for item in items):
            return Const(len(items))
        if value.length:
            return value.length
        count = Unknown(key=m.symbols.key("len", value, *((i.when, i) for i in value.items)))
        count.is_count, count.offset = True, 1
        return m.branch(predicates.truth(m, value), lambda: count, lambda: Const(0))
    # A container is falsy exactly when its length is, so the two share a key.
    if isinstance(value, Unknown):
        value.is_sized = True
    count = Unknown(key=key_of(value))
    count.is_count = True
    return count


def at(m: Interpreter, sequence: Sequence, index: Value) -> list[Item]:
    """The items that may be at an index; the first that is there on a path is the one."""
    items = present(m, sequence)
    if key_of(index) in sequence.picked:
        return [sequence.picked[key_of(index)]]
    place = integer(index)
    is_whole = not sequence.is_sampled and not sequence.is_open
    if place in (0, -1) and items:
        return items if place == 0 else items[::-1]
    if place is not None and is_whole and -len(items) <= place < len(items):
        passed = items[:place] if place > 0 else items[place + 1 :]
        if all(m.path.implies(item.when) for item in passed):
            return items[place:] if place > 0 else items[place::-1]
    from_last = _from_last(sequence, index)
    if from_last == 0 and items:
        return items[::-1]
    if from_last == -1 and len(items) > 1:
        return items[-2::-1]
    reach.share(sequence)
    values = [] if sequence.is_open else [m.narrow(item.value) for item in items]
    alike = values[0].stand_in(values) if values else None
    picked = sequence.picked[key_of(index)] = Item(TRUE, alike or Unknown())
    if not is_whole:
        sequence.items.insert(max(len(sequence.items) - 1, 0), picked)
    return [picked]


def load(m: Interpreter, sequence: Sequence, index: Value) -> Value:
    if isinstance(index, Range):
        return _slice(m, sequence, index)
    options, left = [], TRUE
    for item in at(m, sequence, index):
        options.append((left & item.when, item.value))
        left &= ~item.when
        if not left & m.path:
            return m.narrow(merge(options))
    if sequence.is_open:
        options.append((left, Unknown()))
    else:
        m.path = m.path & ~left or m.path
    return m.narrow(merge(options))


def store(m: Interpreter, sequence: Sequence, index: Value, value: Value) -> None:
    if isinstance(index, Range):
        sequence.items, sequence.is_open = [], True
        return
    item = at(m, sequence, index)[0]
    item.value = m.written(value, item.value)
    if item not in sequence.items:
        sequence.items.append(item)
        sequence.is_sampled = True


def remove(m: Interpreter, sequence: Sequence, index: Value) -> None:
    left = m.path
    for item in present(m, sequence) if isinstance(index, Range) else at(m, sequence, index):
        removed = left & item.when
        left = left if isinstance(index, Range) else left & ~item.when
        item.when &= ~removed
    sequence.length = None
    sequence.picked.clear()


def _from_last(sequence: Sequence, index: Value) -> int | None:
    size = sequence.length
    if isinstance(size, Unknown) and isinstance(index, Unknown) and size.key == index.key:
        return index.offset - size.offset + 1
    count, place = integer(size), integer(index)
    if count is not None and place is not None:
        return place - count + 1 if place >= 0 else place + 1
    if place is not None and place < 0:
        return place + 1
    return index.from_last if isinstance(index, (Const, Unknown)) else None


def _slice(m: Interpreter, sequence: Sequence, bounds: Range) -> Sequence:
    items = present(m, sequence)
    parts = (bounds.start, bounds.stop, bounds.step)
    if not sequence.is_sampled and all(is_none(b) or integer(b) is not None for b in parts):
        start, stop, step = map(integer, parts)
        return like(sequence, items[start : stop : step or None])
    if not is_none(bounds.stop):
        items = items[:-1]
    if not is_none(bounds.start) and integer(bounds.start) != 0 and len(items) > 1:
        items = items[1:]
    made = like(sequence, items)
    made.is_sampled, made.is_open = True, sequence.is_open or not items
    return made


def _of_range(m: Interpreter, bounds: Range) -> Sequence:
    start, stop, step = map(integer, (bounds.start, bounds.stop, bounds.step))
    last: Value
    if start is not None and stop is not None and step:
        numbers = range(start, stop, step)
        if not LIMITS.range_length.is_passed(len(numbers[: LIMITS.range_length.value + 1])):
            return make(m, [Const(number, is_counted=True) for number in numbers])
        last = Const(numbers[-1], is_counted=True)
    elif step == 1 and isinstance(bounds.stop, Unknown):
        last = later(m, operators.shifted(bounds.stop, -1), bounds.start)
    else:
        last = later(m, Unknown(), bounds.start, bounds.step)
    made = make(m, [bounds.start, last_index(last)], is_sampled=True)
    made.length = bounds.stop if start == 0 and step == 1 else None
    return made


def later(m: Interpreter, index: Value, start: Value, step: Value = NONE) -> Value:
    """It is that of a later round. A step that is not known is taken to go up."""
    symbol = "<" if (integer(step) or 1) < 0 else ">"
    if isinstance(index, Unknown) and (is_later := predicates.compare(m, index, symbol, start)):
        m.prefer(is_later)
    return index


def last_index(index: Value) -> Value:
    assert isinstance(index, (Const, Unknown))
    index.from_last = 0
    if isinstance(index, Unknown):
        index.origin = "loop"
    return index
