"""Which calls into the project are followed, and what one that is not followed may have done."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.gpu import (
    callbacks,
    devices,
    graphs,
    handed,
    inputs,
    memory,
    streams,
    tensors,
    unresolved,
)
from cudalint.flow.gpu.state.values import FIRST, HOST, Device, Event, Graph, Stream, Tensor
from cudalint.flow.language import containers, objects
from cudalint.flow.state import reach
from cudalint.flow.state.values import (
    Class,
    Context,
    Function,
    Generator,
    Instance,
    Unknown,
    Value,
    key_of,
    known,
    text,
)
from cudalint.libraries import naming, pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.timeline import WorkKind
    from cudalint.flow.language.invocation import Invocation
    from cudalint.index.units import Unit

_TRACKED = (Event, Stream, Device, Graph, Tensor, Function, Class, Context, Generator)
_SWITCHES = "set_device set_stream lose_device"
_RECORDS = "record record_on_stream replay"
_JOINS = "joins order_after_event order_after_stream stream_context"
_MAKES_A_CONTEXT = "barrier share_objects use_device make_loader"
_RUNS_A_KERNEL = "launch calls_value runs_a_model"
_STARTS_WORK = "gpu launch replay"
_ON_A_GPU = "gpu place make_array compute_array compile_function"
_AT_WORK = f"{_SWITCHES} {_RECORDS} {_JOINS} {_STARTS_WORK} blocks host compute"
_CHANGES_THE_SCENE = f"""{_SWITCHES} {_RECORDS} set_default_device begin_capture capture_context
    open_clock keeps_clock spawn make_thread make_pool start_process"""
_MAKES_A_VALUE = """gpu pin async_copy make_event make_stream current_stream default_stream
    stream_context device_context device_module namespace rank_variable rank make_parser make_kernel
    compile_kernel compile_kernels compute_array make_array make_graph compile_function"""
_TELLS_SOMETHING = f"""{_CHANGES_THE_SCENE} {_MAKES_A_VALUE.removeprefix("gpu")} current_device
    is_available current_accelerator make_device launch_work is_capturing"""


def is_worth_following(m: Machine, function: Function, call: Invocation) -> bool:
    piece = function.piece
    assert piece is not None
    if piece in m.way or piece is m.root:  # A decorator's wrapper calls the latter.
        return True
    leads_on = bool(m.sight.project.near(piece) & m.goal)
    is_thorough = m.is_careful or m.here.capture
    if not leads_on and not (_matters if is_thorough else _may_add_a_fault)(m, piece, call):
        return False
    if leads_on and m.frame.call_site is None:
        m.renew_effort(call.site)
    is_needed = leads_on or piece.shows("make_event")  # Whether there are events picks the clock.
    if m.is_spent or (m.is_hurried and not is_needed):
        m.budget.hit()
        return False
    return True


def watch(m: Machine, function: Function, call: Invocation, follow: Callable[[], Value]) -> Value:
    """What only computes on the data that it is handed is a model, however much it checks first."""
    log, readings = m.timeline, len(m.clocks.readings)
    queued, calls, waits = len(log.work), len(log.host_calls), len(log.waits)
    result = follow()
    is_a_model = function.name == pytorch_tensors.FORWARD or len(log.waits) == waits
    if is_a_model and len(log.work) > queued and len(m.clocks.readings) == readings:
        given = (each for _, each in tensors.among(m, call.values))
        if any(each.kind != "module" and each.device is not HOST for each in given):
            log.calls_in_models.update(log.host_calls[calls:])
    return result


def apply(m: Machine, function: Function, call: Invocation) -> Value:
    """Whatever its summary allows that would hide a finding is taken to happen.

    A run that is not careful takes the worst for granted, and looks nothing up.
    """
    piece, uses = function.piece, m.sight.uses

    def may(names: str) -> bool:
        return piece is None or (m.is_careful and uses.may(piece, names))

    result = Unknown(key=m.symbols.key("call", function, *map(key_of, call.values)))
    if m.is_careful and piece and piece.result and uses.classes(piece):
        result.may_wait = uses.may_wait(piece.result)
    work = _weight(m, piece) if m.is_careful and piece else "heavy"
    computed = unresolved.unseen_effects(m, call, result, work, is_read=True)
    if piece and _is_a_kernels_wrapper(m, piece, call):
        given = [each for each in tensors.among(m, call.values, 0) if each[1].device is not HOST]
        memory.access(m, call.site, streams.current(m), given, [])
    if piece and not m.is_careful and m.goal & signs("interval") and computed is result:
        _suspect_work(m, piece, call)
    if piece is None or (m.is_careful and _may_wait(m, piece, call)):
        m.timeline.assume_a_wait(m.path, is_implicit=True)
    elif may(_JOINS + " tests_data" * m.is_hurried) or (
        m.is_careful and naming.READS_ON_HOST.search(piece.name)
    ):
        m.timeline.doubt(m.path)
    if may(_SWITCHES):
        devices.lose(m)
    if may("end_capture"):
        graphs.end_any_capture(m)
    m.trail.has_gaps = m.trail.has_gaps or may(_RECORDS)
    if piece and call.positional and isinstance(call.positional[0], Instance):
        objects.forget_assigned(call.positional[0], piece)
    return _given_back(piece, call) or computed


def _given_back(piece: Unit | None, call: Invocation) -> Value | None:
    """Unless it may have moved that, as a module moves in place."""
    if piece is None or piece.gives_back is None or piece.shows("place gpu host"):
        return None
    placed = call.positional[:1] if call.is_open else call.positional
    return next(iter(placed[piece.gives_back :]), None)


def _weight(m: Machine, piece: Unit) -> WorkKind:
    """Tensor operations alone may be no more than bookkeeping, as may what a bound leaves out."""
    if not m.sight.uses.may(piece, "compute launch"):
        return "guess"
    members = m.sight.uses.names.members(piece.owner) if piece.owner else {}
    is_told = pytorch_tensors.FORWARD in members or not m.is_hurried
    return "heavy" if is_told and m.sight.uses.may(piece, _RUNS_A_KERNEL) else "medium"


def _is_a_kernels_wrapper(m: Machine, piece: Unit, call: Invocation) -> bool:
    """It is given a side stream and several tensors, and orders nothing itself."""
    if (
        not streams.side_stream(m)
        or m.here.capture
        or not unresolved.has_operands(m, piece.name, call)
    ):
        return False
    return not (m.is_careful and m.sight.uses.may(piece, f"{_JOINS} blocks"))


def _suspect_work(m: Machine, piece: Unit, call: Invocation) -> None:
    """It may compute on what its object, or its module, keeps on a GPU."""
    work, at_hand = m.timeline.work, m.sight.uses.summary(piece, LIMITS.helper_depth.value)
    is_timed = bool(work and m.clocks.readings)
    if (is_timed and piece.shows("calls_value runs_a_model")) or at_hand & signs(_ON_A_GPU):
        tensors.launch(m, call.site, work[-1].device if work else handed.some_device(), "heavy")


def _may_add_a_fault(m: Machine, piece: Unit, call: Invocation) -> bool:
    """A first run leaves out what can only excuse one: a careful run follows if need be."""
    uses = m.sight.uses
    if piece.shows(_CHANGES_THE_SCENE) or (m.timeline.work and piece.shows("blocks")):
        return True
    if _may_take_a_step(m, piece) or (inputs.stream_with_no_wait(m) and piece.shows("compute")):
        return True
    may_be_early = m.goal & signs("set_device make_thread make_pool spawn")
    if may_be_early and piece.shows(_MAKES_A_CONTEXT) and m.here.device is FIRST:
        return True
    made = filter(None, (piece.result, *piece.stores.values()))
    if any(uses.values(each) & signs(_MAKES_A_VALUE) for each in made):
        return True
    if piece.shows("gpu") and piece.shows("place"):
        return True
    if m.goal & signs("capture_context") and uses.classes(piece):
        return True  # What it makes may wait when a capture calls it.
    if _is_plain(piece) and (piece.result or piece.shows("read_clock")):
        return True
    if piece.name == "__init__" and m.frame.depth < 2:
        return True
    if piece.owner and piece.result and isinstance(next(iter(call.positional), None), Class):
        if any(each.signs & m.goal for each in piece.owner.children):
            return True  # It may give the class's own object, as a singleton's getter does.
    parts = (part for value in call.values for part in containers.contents(m, value))
    return any(_is_at_stake(m, known(each)) for part in parts for each in m.possible(part))


def _is_at_stake(m: Machine, value: Value) -> bool:
    if isinstance(value, Tensor):
        is_crossing = value.device is HOST or streams.side_stream(m)
        return any(is_crossing or each.stream.kind == "new" for each in value.memory.accesses)
    if type(value) is Unknown and m.inputs.writes and inputs.elsewhere(m, value):
        return True
    if isinstance(value, Function):
        return value.piece is None or bool(m.sight.project.near(value.piece) & m.goal)
    return _is_tracked(value) and not isinstance(value, Class)


def _matters(m: Machine, piece: Unit, call: Invocation) -> bool:
    """For the values that it makes, or for what it does with those that are at stake."""
    uses, result = m.sight.uses, piece.result
    if _is_plain(piece) or _may_take_a_step(m, piece):
        return True
    made = uses.values(result) if result else 0
    if piece.shows(_TELLS_SOMETHING) or made & signs(f"{_TELLS_SOMETHING} gpu"):
        return True
    if piece.shows("gpu") and (piece.shows("place") or piece.stores):
        return True
    if piece.name == "__init__" and (m.is_careful or piece.shows("compute") or m.frame.depth < 2):
        return True
    if result and (result.shows("launch pauses") or uses.classes(result)):
        return True
    handed = call.values[1:] if piece.owner and len(call.values) > 1 else call.values
    parts = (part for value in handed for part in containers.contents(m, value))
    given = [each for part in parts for each in m.possible(part)]
    if any(_is_tracked(each) or inputs.elsewhere(m, each) for each in given):
        return True
    if piece.stores and any(isinstance(each, Instance) for each in given):
        return True  # As when a hook is added, which may wait.
    at_stake = _AT_WORK if m.timeline.work else _STARTS_WORK * bool(m.clocks.readings)
    return bool(at_stake and uses.summary(piece, 1) & signs(at_stake))


def _may_take_a_step(m: Machine, piece: Unit) -> bool:
    return callbacks.are_gradients_elsewhere(m) and pytorch_tensors.STEP in piece.attributes.split()


def _is_plain(piece: Unit) -> bool:
    """It gives a constant, sets a flag or passes a call on."""
    return not piece.shows("calls_method calls_value")


def _is_tracked(value: Value) -> bool:
    return (
        isinstance(known(value), _TRACKED)
        or (text(value) or "").startswith(pytorch_tensors.DEFAULT_TYPE)
        or (isinstance(value, Unknown) and value.origin in ("rank", "option"))
    )


def _may_wait(m: Machine, piece: Unit, call: Invocation) -> bool:
    """Itself, or through an object that it is handed."""
    uses = m.sight.uses
    if uses.may_wait(piece):
        return True
    held = reach.within(call.values, plain=True)
    classes = dict.fromkeys(each.of.scope.piece for each in held if isinstance(each, Instance))
    names = piece.attributes.split()
    members = (uses.names.members(of) for of in classes if of)
    methods = (each for table in members for name in names for each in table.get(name, ()))
    is_unfollowed = any(isinstance(each, Unknown) and each.may_wait for each in held)
    return is_unfollowed or any(map(uses.may_wait, methods))
