"""Loops. A short one runs every round; any other runs its first and its last."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS, Limit
from cudalint.flow.language import (
    containers,
    expressions,
    objects,
    operators,
    predicates,
    scopes,
    sequences,
)
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state.conditions import FALSE, TRUE
from cudalint.flow.state.values import (
    Choice,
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
    known,
)
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.flow.state.sites import Site


def iterate(
    m: Interpreter,
    iterable: Value,
    visit: Callable[[Value], None],
    site: Site | None = None,
    *,
    with_middle: bool = False,
    early: Collection[Value] = (),
) -> None:
    """With a `site`, an object's own `__iter__` and `__next__` are called from there.

    A long loop also runs the rounds that are `early` ones after its first.
    """
    for option in m.split(iterable):
        source = known(option)
        if site and isinstance(source, Instance):
            source = _iterator(m, source, site)
            advance = isinstance(source, Instance) and objects.special_method(m, source, "__next__")
            if advance:
                _iterate_by_hand(m, advance, visit, site)
                continue
        if isinstance(source, Generator) and source.leftovers is None:
            source.run(visit)
            continue
        sequence = sequences.of(m, source)
        items = sequences.present(m, sequence)
        is_sampled = sequence.is_sampled or sequence.is_open
        if early and is_sampled and isinstance(source, Range) and not m.is_hurried:
            items[1:1] = _early_rounds(m, source, early)
        elif early and is_sampled and len(items) == 2 and not m.is_hurried:
            items[1:1] = _early_pairs(m, items[0].value, early)
        elif with_middle and is_sampled and isinstance(source, Range):
            middle = sequences.later(m, Unknown(origin="loop"), source.start, source.step)
            items.insert(1, Item(TRUE, middle))
        elif with_middle and is_sampled and len(items) == 2:
            start = containers.contents(m, items[0].value)[0]
            middle = sequences.later(m, Unknown(origin="loop"), start)
            items.insert(1, Item(TRUE, sequences.make(m, [middle, Unknown()])))
        allowed = _allowed_rounds(m, is_suspect=bool(site and site.node.parent in m.suspects))
        is_cut = len(items) > allowed
        if is_cut:
            _tightest_limit(m).hit()
            items, is_sampled = items[: allowed - 1] + items[-1:], True
        end = _begin(m, len(items), is_sampled, source)
        for item in items:
            m.step()
            m.branch(item.when, partial(visit, item.value))
        end(is_cut)


def _early_rounds(m: Interpreter, source: Range, early: Collection[Value]) -> list[Item]:
    start, stop = integer(source.start), integer(source.stop)
    if start is None or integer(source.step) != 1:
        return []
    indices = [operators.shifted(each, start) for each in early]
    numbers = [each for each in map(integer, indices) if each is not None]
    if stop is None:
        m.prefer(predicates.compare(m, source.stop, ">", Const(max(numbers) + 1)))

    def is_before_the_last(index: Value) -> bool:
        if isinstance(index, Unknown):
            return index.key != getattr(source.stop, "key", None)
        return stop is None or (integer(index) or 0) < stop - 1

    return [Item(TRUE, each) for each in indices if is_before_the_last(each)]


def _early_pairs(m: Interpreter, first: Value, early: Collection[Value]) -> list[Item]:
    """Of `enumerate`, whose items are those that an index would give."""
    item = containers.contents(m, first)[-1]
    whole = item.items.get("of") if type(item) is Unknown else None
    pairs = ([each, sequences.element(m, whole, each) if whole else Unknown()] for each in early)
    return [Item(TRUE, sequences.make(m, each)) for each in pairs]


def _iterator(m: Interpreter, source: Instance, site: Site) -> Value:
    start = objects.special_method(m, source, "__iter__")
    made = m.narrow(m.call(start, Invocation(site))) if start else source
    return source if isinstance(made, Choice) else known(made)


def _iterate_by_hand(
    m: Interpreter, advance: Value, visit: Callable[[Value], None], site: Site
) -> None:
    """The paths on which `__next__` raises leave the loop."""
    ended, count = FALSE, min(2, _allowed_rounds(m))
    end = _begin(m, count, True)
    for _ in range(count):
        before = m.path
        item = m.call(advance, Invocation(site))
        ended |= before & ~m.path
        visit(item)
    end(False)
    m.path |= ended


def run_for(m: Interpreter, node: op.For) -> None:
    frame, loop = m.frame, scopes.Loop()

    def one_round(item: Value) -> None:
        with m.inside(frame):
            m.assign(node.target, item)
            _run_body(m, node.body, loop)

    iterable = m.evaluate(node.iterable)
    with_middle = isinstance(iterable, Range) and _tests(node.body, op.dotted_name(node.target))
    counter = _counter(m, node)
    with_middle = with_middle or _picks_a_round(node, counter)
    index = op.dotted_name(node.target) if isinstance(iterable, Range) else counter
    early = _whole_cycle(m, node, index)
    early = early or [Const(1)] * (m.gpu.may_overlap() and _looks_ahead(node, index))
    site = m.site(node.iterable)
    run = partial(iterate, m, iterable, one_round, site, with_middle=with_middle, early=early)
    m.branch(m.atoms.fresh() if m.is_wary and _may_be_empty(iterable) else TRUE, run)
    m.execute(node.otherwise)
    m.path |= loop.broken


def _may_be_empty(iterable: Value) -> bool:
    if isinstance(iterable, Range):
        return integer(iterable.start) is None or integer(iterable.stop) is None
    return not isinstance(iterable, Sequence) or iterable.is_open or iterable.is_sampled


def run_while(m: Interpreter, node: op.While) -> None:
    loop, ended = scopes.Loop(), FALSE
    count = min(2, _allowed_rounds(m, is_suspect=node in m.suspects))
    end = _begin(m, count, True)
    for _ in range(count):
        holds = expressions.test(m, node.test)
        ended, m.path = ended | (m.path & ~holds), m.path & holds
        _run_body(m, node.body, loop)
    # What ends the loop may be out of sight, so the paths that are still in it leave too.
    is_endless = isinstance(node.test, op.Constant)
    leaving = FALSE if is_endless else m.path & ~expressions.test(m, node.test)
    end(not is_endless and not leaving)
    m.path = FALSE if is_endless else leaving or m.path
    m.path |= ended
    m.execute(node.otherwise)
    m.path |= loop.broken


def comprehension(m: Interpreter, node: op.Comprehension) -> Value:
    outer = m.frame
    outermost = m.evaluate(node.clauses[0].iterable)
    mapping = Mapping()

    def run(consume: Callable[[Value], None]) -> None:
        scope = scopes.Scope("comprehension", outer.scope.module, outer.scope, m.path)
        frame = replace(outer, scope=scope)

        def produce() -> None:
            if isinstance(node.element, op.Entry) and node.element.key:
                key = m.evaluate(node.element.key)
                containers.store(m, mapping, key, m.evaluate(node.element.value), node)
                mapping.is_open |= m.sampling_depth > 0
            else:
                element = m.evaluate(node.element)
                if node.kind == "list":
                    m.gpu.notice_collected(element, node.element)
                consume(element)

        _run_clauses(m, frame, node.clauses, outermost, produce)

    if node.kind == "generator":
        return Generator(run)
    made = sequences.collect(m, Generator(run))
    if node.kind == "dict":
        return mapping
    if len(node.clauses) == 1 and not node.clauses[0].filters and isinstance(outermost, Range):
        made.length = sequences.of(m, outermost).length
    return made


def _run_clauses(
    m: Interpreter,
    frame: scopes.Frame,
    clauses: list[op.Clause],
    items: Value,
    produce: Callable[[], None],
) -> None:
    def go_on() -> None:
        if len(clauses) > 1:
            _run_clauses(m, frame, clauses[1:], m.evaluate(clauses[1].iterable), produce)
        else:
            produce()

    def one_round(item: Value) -> None:
        with m.inside(frame):
            m.assign(clauses[0].target, item)
            _past_filters(m, clauses[0].filters, go_on)

    iterate(m, items, one_round, m.site(clauses[0].iterable))


def _past_filters(m: Interpreter, filters: list[op.Expression], then: Callable[[], None]) -> None:
    if filters:
        m.branch(expressions.test(m, filters[0]), lambda: _past_filters(m, filters[1:], then))
    else:
        then()


def _allowed_rounds(m: Interpreter, *, is_suspect: bool = False) -> int:
    """A fault may need all its loop's rounds to show again."""
    most = 1 if m.is_spent else 2 if m.is_hurried else LIMITS.nested_rounds.value
    most = max(most, LIMITS.range_length.value) if is_suspect and m.atoms.has_room else most
    return min(LIMITS.loop_rounds.value, max(1, most // m.repetition))


def _tightest_limit(m: Interpreter) -> Limit:
    return (
        m.budget
        if m.is_hurried
        else LIMITS.nested_rounds
        if m.repetition > 1
        else LIMITS.loop_rounds
    )


def _run_body(m: Interpreter, body: op.Block, loop: scopes.Loop) -> None:
    frame = m.frame
    outer, frame.loop = frame.loop, loop
    began, m.round_began = m.round_began, m.gpu.now()
    m.execute(body)
    m.round_began = began
    m.path, loop.continued = m.path | loop.continued, FALSE
    frame.loop = outer


def _begin(
    m: Interpreter, count: int, is_sampled: bool, source: Value | None = None
) -> Callable[[bool], None]:
    """Returns what ends the loop, which is told whether it had more rounds to go through."""
    outer, tell_the_gpu = (m.repetition, m.sampling_depth), m.gpu.begin_loop(source)
    m.repetition, m.sampling_depth = m.repetition * max(count, 1), m.sampling_depth + is_sampled

    def end(is_cut: bool) -> None:
        tell_the_gpu(is_sampled, is_cut)
        m.repetition, m.sampling_depth = outer

    return end


def _whole_cycle(m: Interpreter, node: op.For, index: str) -> list[Value]:
    """As in `slots[step % 2]`: the rounds up to that in which the first slot comes again."""
    for part in (part for statement in node.body for part in statement.walk()) if index else ():
        if isinstance(part, op.Binary) and part.operator in ("%", "BitAnd"):
            is_tested = isinstance(part.parent, (op.Compare, op.If))
            if index in op.names_in(part.left) and not is_tested:
                return _cycle_of(m, _size(m, part.right) if part.operator == "%" else None)
    return []


def _size(m: Interpreter, spelled: op.Expression) -> Value | None:
    """That of a ring, if it can be told with no call but of `len`."""
    is_a_length = isinstance(spelled, op.Call) and op.dotted_name(spelled.callee) == "len"
    named = [each.value for each in getattr(spelled, "arguments", ())] if is_a_length else [spelled]
    is_plain = isinstance(spelled, op.Constant) or all(map(op.dotted_name, named))
    return m.evaluate(spelled) if is_plain else None


def _cycle_of(m: Interpreter, size: Value | None) -> list[Value]:
    """A search for races runs the ends of a long cycle, where any wait for a whole one falls."""
    count = integer(size)
    if count is not None and not LIMITS.range_length.is_passed(count):
        return [Const(each) for each in range(1, count + 1)]
    if size and (count or type(size) is Unknown) and m.gpu.may_overlap():
        m.prefer(predicates.compare(m, size, ">", Const(2)))
        return [Const(1), operators.shifted(size, -1), size]
    return [] if count else [Const(1), Const(2)]


def _looks_ahead(node: op.For, index: str) -> bool:
    """As in `prefetch(layers[index + 1])`, which only the very next round can race with."""
    for part in (part for statement in node.body for part in statement.walk()) if index else ():
        if isinstance(part, op.Binary) and part.operator == "+":
            is_next = op.dotted_name(part.left) == index and getattr(part.right, "value", 0) == 1
            if is_next and isinstance(part.parent, (op.Subscript, op.Argument, op.Assign)):
                return True
    return False


def _tests(body: op.Block, index: str) -> bool:
    """Whether some rounds may differ from both the first and the last."""
    for statement in body:
        if isinstance(statement, op.If):
            if index in op.names_in(statement.test) or _tests(statement.otherwise, index):
                return True
        if isinstance(statement, (op.If, op.With, op.Try)) and _tests(statement.body, index):
            return True
    return False


def _counter(m: Interpreter, node: op.For) -> str:
    """The index of a loop over `enumerate`."""
    callee = getattr(node.iterable, "callee", None)
    if not isinstance(callee, op.Name) or getattr(m.evaluate(callee), "label", "") != "enumerate":
        return ""
    return op.dotted_name(getattr(node.target, "items", [node.target])[0])


def _picks_a_round(node: op.For, index: str) -> bool:
    """It sets something aside in one round, as after a warm-up."""
    for branch in (each for each in node.body if index and isinstance(each, op.If)):
        if isinstance(test := branch.test, op.Compare) and test.operators == ("==",):
            sides = [op.dotted_name(each) or getattr(each, "value", "") for each in test.operands]
            if index in sides and 0 not in sides:
                return any(isinstance(each, op.Assign) for each in branch.body)
    return False
