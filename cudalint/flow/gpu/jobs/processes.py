"""Threads, processes, ranks and command-line options: where a device comes from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices
from cudalint.flow.gpu.jobs import first_gpu, meetings
from cudalint.flow.gpu.state.values import FIRST, HOST, Placement, Tensor
from cudalint.flow.language import (
    containers,
    decorators,
    definitions,
    loops,
    objects,
    predicates,
    scopes,
    sequences,
)
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import FALSE, Condition
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import (
    NONE,
    Const,
    Context,
    Function,
    Mapping,
    Native,
    Partial,
    Unknown,
    Value,
    integer,
    is_none,
    key_of,
    known,
    text,
)
from cudalint.libraries import frameworks, naming, python, pytorch_tensors
from cudalint.libraries.meaning import means
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


_APPLIES = means("make_pool", "_ args kwargs=kwds")
_READ_AT_ONCE = (pytorch_tensors.INSIDE + pytorch_tensors.SAVES_A_FILE, *python.HOST_LIBRARIES)


def environment_variable(m: Machine, name: Value) -> Value:
    label = text(name) or ""
    key = m.symbols.key("environment", key_of(name))
    return Unknown(label, key, "rank" if naming.RANK_NAME.search(label) else "")


def as_a_number(m: Machine, variable: Value) -> Value | None:
    """As a string, even rank 0 is true."""
    name, local = pytorch_tensors.RANK_VARIABLE, pytorch_tensors.LOCAL_RANK_VARIABLE
    if key_of(variable) == m.symbols.key("environment", key_of(Const(local))):
        meetings.notice_rank(m, variable)
    if key_of(variable) != m.symbols.key("environment", key_of(Const(name))):
        return None
    return _note_the_rank(m, Unknown(name, m.symbols.key("rank"), "rank"))


def is_spelled(m: Machine, variable: Value, digits: Value) -> Condition | None:
    """`None` unless the rank, as the environment has it, is compared with a number's text."""
    number = text(digits) or ""
    if (
        getattr(variable, "label", "") not in pytorch_tensors.RANK_VARIABLES
        or not number.isdecimal()
    ):
        return None
    return predicates.compare(m, as_a_number(m, variable) or variable, "==", Const(int(number)))


def options(m: Machine, method: str, declared: dict[str, Invocation]) -> Value:
    namespace = Unknown("args", origin="option")
    for name, declaration in declared.items():
        option = namespace.attributes[name] = objects.part_of(m, namespace, name, name)
        option.default = declaration.keywords.get("default")
        choices = declaration.keywords.get("choices")
        if choices and not any(
            ":" in (text(each) or ":") for each in containers.contents(m, choices)
        ):
            option.origin = ""  # None of them can name a second GPU.
    return namespace if method == "parse_args" else sequences.make(m, [namespace, Unknown()])


def _races_at_once(m: Machine, target: Value, call: Invocation) -> bool:
    """Whether a thread is handed a copy in flight, and has no way to be told when to begin."""
    function = target.function if isinstance(target, Partial) else target
    at_hand = reach.within([target, *call.values], closures=True)
    handed = (each for each in at_hand if isinstance(each, Tensor))
    has_copy = any(each.device is HOST and each.memory.accesses for each in handed)
    if not isinstance(function, Function) or not has_copy:
        return has_copy and getattr(function, "dotted", "").startswith(_READ_AT_ONCE)
    return _runs_straight_through(function)


def _runs_straight_through(target: Value) -> bool:
    """It neither serves in a loop nor has a way to be told anything."""
    function = target.function if isinstance(target, Partial) else target
    if not isinstance(function, Function):
        return False
    parts = list(definitions.definition_of(function).walk())
    names = (part.name for part in parts if isinstance(part, op.Attribute))
    entered = (part.manager for part in parts if isinstance(part, op.WithItem))
    may_lock = any(not _is_no_lock(each) for each in entered)
    is_told = may_lock or any(isinstance(part, op.While) for part in parts)
    return not is_told and not any(map(naming.TELLS_A_THREAD.search, names))


def _is_no_lock(manager: op.Expression) -> bool:
    """A lock is shared, and so is seldom made where it is entered."""
    called = op.dotted_name(manager.callee) if isinstance(manager, op.Call) else ""
    return bool(called) and not naming.TELLS_A_THREAD.search(called)


def _elsewhere(
    m: Machine,
    run: Callable[[], object],
    *,
    is_process: bool,
    is_racing: bool = False,
    is_joined: bool = False,
) -> bool:
    """A new thread starts on the first device. It is run at once, with nothing pending.

    Joining it waits for none of its GPU work. Gives whether such a thread has left any.
    """
    outer, path, m.group.early_uses, m.group.loaders = m.placement, m.path, [], []
    m.group.late_choices, m.group.starter = [], m.frame.call_site
    if not is_racing:
        m.timeline.assume_a_wait(m.path)
    m.placement = Placement(FIRST, parent_device=None if is_process else m.here.device)
    log, began = m.timeline, m.timeline.tick
    run()
    m.placement, m.path, m.group.early_uses, m.group.loaders = outer, path, [], []
    last_wait = max([began, *(each.tick for each in log.waits[-1:])])
    leaves_work = is_joined and any(each.tick > last_wait for each in log.work[-1:])
    if not leaves_work:
        log.assume_a_wait(m.path)
    m.trail.has_gaps = True
    return leaves_work


def _is_joined(target: Value, call: Invocation, method: str) -> bool:
    """By the function that starts it, so that its end has a place there."""
    piece = piece_of(call.site.node)
    starter = piece if piece.kind == "def" else piece.file.module
    return method in starter.attributes.split() and _runs_straight_through(target)


def _arguments(m: Machine, call: Invocation, leading: list[Value]) -> Invocation:
    given, keywords = known(call["args"]), known(call["kwargs"])
    inner = Invocation(
        call.site, leading + ([] if is_none(given) else containers.contents(m, given))
    )
    if isinstance(given, Unknown):
        inner.positional, inner.is_open = leading, True
    if isinstance(keywords, Mapping):
        inner.keywords = {text(key) or "": value for key, value in keywords.entries.values()}
    return inner


@action
def environment(m: Machine, call: Invocation) -> Value:
    return environment_variable(m, call["name"])


@action
def rank(m: Machine, call: Invocation) -> Value:
    """Whoever started the process may have set its device, unless that start is in sight."""
    m.group.asked.add(key_of(call["group"]))
    is_in_sight = m.group.joined and m.is_from_the_start
    value = Unknown("rank", m.symbols.key("rank"), "rank" if is_in_sight else "caller")
    value.is_count = True
    _note_the_rank(m, value)
    if call.meaning.detail == frameworks.WITH_THE_SIZE:
        return sequences.make(m, [value, meetings.count_ranks(m, call) or NONE])
    is_a_test = call.meaning.detail == frameworks.IS_THE_FIRST
    return boolean(_is_the_first_rank(m)) if is_a_test else value


@action
def rank_on_its_machine(m: Machine, call: Invocation) -> Value:
    return environment_variable(m, Const(pytorch_tensors.LOCAL_RANK_VARIABLE))


def _is_the_first_rank(m: Machine) -> Condition:
    _note_the_rank(m, Unknown("rank", m.symbols.key("rank")))
    assert m.group.is_first is not None
    return m.group.is_first


def ask_for_the_rank(m: Machine, owner: Value, attribute: str) -> Value:
    """Of an object out of sight."""
    meetings.notice_question(m, owner, attribute)
    if attribute in frameworks.IS_THE_FIRST_RANK:
        return boolean(_is_the_first_rank(m))
    value = objects.member_of(m, owner, attribute)
    if "of" not in getattr(owner, "items", ()):  # One of many describes some other rank.
        meetings.notice_rank(m, value)
    return value


@action
def only_on_the_first_rank(m: Machine, call: Invocation) -> Value:
    def run(inner: Invocation) -> Value:
        return m.branch(_is_the_first_rank(m), partial(m.call, call["function"], inner))

    return Native(run)


def _note_the_rank(m: Machine, value: Unknown) -> Value:
    meetings.notice_rank(m, value)
    m.group.is_first = predicates.compare(m, value, "==", Const(0))
    return value


@action
def start_process(m: Machine, call: Invocation) -> None:
    m.ranks.add(key_of(call["rank"]))
    meetings.notice_rank(m, m.narrow(call["rank"]))
    m.group.is_on_the_host = text(call["backend"]) in pytorch_tensors.HOST_BACK_ENDS
    m.group.has_nccl &= ~m.path
    for option in m.split(call["backend"]):
        m.group.has_nccl |= m.path if text(option) == pytorch_tensors.GPU_BACK_END else FALSE
    usual = text(getattr(call["backend"], "default", None) or call["backend"])
    usual = usual or str(call.meaning.detail or "")
    may_assume = m.sight.assumes_gpu and not m.module.may_have_blocking_collectives
    is_assumed = may_assume and not usual  # A back end that is left open is the one for GPUs.
    m.group.is_in_doubt = is_assumed or any(map(_is_a_schedulers, m.possible(call["rank"])))
    m.group.is_bound = not is_none(call["device"]) or call.is_open
    if integer(call["size"]) != 1 and integer(call["rank"]) != 0:
        first_gpu.notice_joining(m)
        if usual == pytorch_tensors.GPU_BACK_END or is_assumed:
            before, site = m.group.joined or (m.path, call.site)
            m.group.joined = before | m.path, site


def _is_a_schedulers(rank: Value) -> bool:
    """As Slurm's or MPI's variable, and not one of PyTorch's own launcher."""
    name = rank.label if isinstance(rank, Unknown) and rank.origin == "rank" else ""
    return name.isupper() and name not in pytorch_tensors.RANK_VARIABLES


@action
def spawn(m: Machine, call: Invocation) -> Value:
    inner = _arguments(m, call, [_note_the_rank(m, Unknown("rank", m.symbols.key("rank"), "rank"))])

    def run() -> None:
        m.call(call["target"], inner)
        first_gpu.notice_end(m, is_spawned=integer(call["count"]) != 1 and bool(call.get("count")))

    _elsewhere(m, run, is_process=True)
    return Unknown()


@action
def make_thread(m: Machine, call: Invocation) -> Value:
    inner = _arguments(m, call, [])
    is_process = call.meaning.detail == "process"
    run, thread = partial(m.call, call["target"], inner), Unknown()

    def start(_: Invocation) -> Value:
        if _elsewhere(m, run, is_process=False, is_racing=is_racing, is_joined=is_joined):
            thread.attributes["join"] = Native(lambda _: NONE)
        return NONE

    def run_a_process() -> None:
        run()
        first_gpu.notice_end(m, is_spawned=m.repetition > 1)

    is_racing = _races_at_once(m, call["target"], inner)
    is_joined = _is_joined(call["target"], call, "join")
    if is_process:
        _elsewhere(m, run_a_process, is_process=True)
    elif is_racing or is_joined:
        thread.attributes["start"] = Native(start)
    else:
        _elsewhere(m, run, is_process=False)
    return thread


@action
def process_context(m: Machine, call: Invocation) -> Value:
    """It has the functions of its module."""
    return scopes.imported(m, python.PROCESSES)


@action
def call_in_a_thread(m: Machine, call: Invocation) -> Value:
    """Its result is awaited, so that only what is current differs from a plain call."""
    leave = devices.switch(m, Placement(FIRST, parent_device=m.here.device))
    result = decorators.call_first(m, call)
    leave()
    return result


class _PlainPool(Unknown):
    """Nothing sets its threads up."""


def has_plain_threads(executor: Value) -> bool:
    """`None` stands for an event loop's own."""
    return is_none(executor) or isinstance(executor, _PlainPool)


@action
def make_pool(m: Machine, call: Invocation) -> Value:
    def submit(inner: Invocation) -> Value:
        def run() -> None:
            if call.get("initializer"):
                devices.lose(m)
            rest = replace(inner, positional=inner.positional[1:], nodes=[], is_discarded=False)
            results.append(m.call(target, rest))

        target, future, results = next(iter(inner.values), NONE), Unknown(), list[Value]()
        is_racing = _races_at_once(m, target, inner)
        is_joined = _is_joined(target, inner, python.AWAITS_A_FUTURE)
        if _elsewhere(m, run, is_process=False, is_racing=is_racing, is_joined=is_joined):
            future.attributes[python.AWAITS_A_FUTURE] = Native(lambda _: results[0])
        return future

    def map_(inner: Invocation) -> Value:
        for items in inner.positional[1:2]:
            rest: list[Value] = [Unknown() for _ in inner.positional[2:]]
            loops.iterate(m, items, partial(submit_one, inner, rest))
        return Unknown()

    def submit_one(inner: Invocation, rest: list[Value], item: Value) -> None:
        submit(Invocation(inner.site, [inner.positional[0], item, *rest]))

    def apply(inner: Invocation) -> Value:
        return submit(_arguments(m, replace(inner, meaning=_APPLIES), inner.positional[:1]))

    pool = Unknown() if call.get("initializer") else _PlainPool()
    pool.attributes = dict.fromkeys(("map", "imap", "imap_unordered"), Native(map_))
    pool.attributes |= dict.fromkeys(("apply", "apply_async"), Native(apply))
    pool.attributes[python.SUBMITS] = Native(submit)
    pool.role = Context(lambda: (pool, lambda: None))
    return pool


@action
def make_parser(m: Machine, call: Invocation) -> Value:
    declared: dict[str, Invocation] = {}

    def add_argument(inner: Invocation) -> Value:
        flags = sorted((text(each) or "" for each in inner.positional), key=len)
        name = text(inner.keywords.get("dest")) or (flags or [""])[-1].lstrip("-").replace("-", "_")
        declared[name] = inner
        return Unknown()

    parser = Unknown()
    parser.attributes = {
        "add_argument": Native(add_argument),
        "add_argument_group": Native(lambda _: parser),
        "parse_args": Native(lambda _: options(m, "parse_args", declared)),
        "parse_known_args": Native(lambda _: options(m, "parse_known_args", declared)),
    }
    return parser


@action
def make_loader(m: Machine, call: Invocation) -> Value:
    m.branch(predicates.certainty(m, call["pins"]), lambda: first_gpu.notice_loader(m, call.site))
    for value in call.values:
        reach.share(value)
    return Unknown()
