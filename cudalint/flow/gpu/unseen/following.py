"""Which calls into the project are followed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.signs import signs
from cudalint.flow.gpu import callbacks, streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.jobs import first_gpu, focus, meetings
from cudalint.flow.gpu.races import presumed
from cudalint.flow.gpu.state.times import TimeSpan
from cudalint.flow.gpu.state.values import FIRST, HOST, Device, Event, Graph, Stream, Tensor
from cudalint.flow.gpu.unseen.summaries import (
    JOINS,
    RECORDS,
    SWITCHES,
    TIMES,
    keeps_gpu_data,
    kept_for,
    methods_of,
)
from cudalint.flow.language import containers, objects
from cudalint.flow.state.values import (
    Class,
    Context,
    Function,
    Generator,
    Instance,
    Unknown,
    Value,
    any_of,
    known,
    text,
)
from cudalint.libraries import naming, pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation
    from cudalint.index.units import Unit

_TRACKED = (Event, Stream, Device, Graph, Tensor, Function, Class, Context, Generator)
_MAKES_A_CONTEXT = "barrier share_objects use_device make_loader current_device ask_about_memory"
_PINS_OR_SHARES = "make_loader share_objects use_device"
_STARTS_WORK = "gpu launch replay"
_AT_WORK = f"{SWITCHES} {RECORDS} {JOINS} {_STARTS_WORK} blocks host compute"
_CHANGES_THE_SCENE = f"""{SWITCHES} {RECORDS} set_default_device begin_capture capture_context
    async_collective open_clock keeps_clock spawn make_thread make_pool start_process
    share_objects leave_the_job"""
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
    if _sets_up_the_way(m, piece, call):
        return True
    if m.is_focused:
        is_wanted = _is_plain(piece) or focus.follows(m, piece)
        return m.atoms.has_reserves and (is_wanted or meetings.may_be_met_alone(m, piece))
    leads_on = bool(m.sight.project.near(piece) & m.goal) or _is_suspected(m, call)
    leads_on = leads_on or meetings.may_be_met_alone(m, piece)
    leads_on = leads_on or (
        first_gpu.may_yet_use_it(m) and m.sight.uses.may(piece, _PINS_OR_SHARES)
    )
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


def _sets_up_the_way(m: Machine, piece: Unit, call: Invocation) -> bool:
    """A caller is run for what it hands a method, which is mostly through the constructor."""
    made = call.positional[0] if m.way and piece.name == "__init__" and call.positional else None
    classes = objects.lineage(made.of) if isinstance(made, Instance) else []
    return any(of.scope.piece is each.owner for of in classes for each in m.way)


def _is_suspected(m: Machine, call: Invocation) -> bool:
    """An earlier run took it, or a call that has led to it, for work that starts a clock early."""
    way = (call.site, *call.site.callers()) if m.suspects and not m.clocks.readings else ()
    return bool(m.goal & signs(TIMES)) and any(each.node in m.suspects for each in way)


def _may_add_a_fault(m: Machine, piece: Unit, call: Invocation) -> bool:
    """A first run leaves out what can only excuse one: a careful run follows if need be."""
    uses = m.sight.uses
    if piece.shows(_CHANGES_THE_SCENE) or (m.timeline.work and piece.shows("blocks")):
        return True
    if _may_take_a_step(m, piece) or _switches_by_hand(piece, call):
        return True
    if m.goal & signs("capture_context begin_capture") and _adds_a_hook(piece):
        return True
    may_be_early = m.goal & signs("set_device make_thread make_pool submit spawn start_process")
    if may_be_early and piece.shows(_MAKES_A_CONTEXT) and m.here.device is FIRST:
        return True
    if first_gpu.may_yet_use_it(m) and uses.may(piece, "gpu current_device"):
        return True
    if piece.globals or _is_in_the_midst(m, piece, call):
        return True
    made = filter(None, (piece.result, *piece.stores.values()))
    if any(uses.values(each) & signs(_MAKES_A_VALUE) for each in made):
        return True
    if piece.shows("place") and (piece.shows("gpu") or (piece.result and m.goal & signs(TIMES))):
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
    if any(_is_at_stake(m, each) for _, each in tensors.among(m, kept_for(piece, call))):
        return True
    parts = (part for value in call.values for part in containers.contents(m, value))
    return any(_is_at_stake(m, known(each)) for part in parts for each in m.possible(part))


def _matters(m: Machine, piece: Unit, call: Invocation) -> bool:
    """For the values that it makes, or for what it does with those that are at stake."""
    uses, result = m.sight.uses, piece.result
    if _is_plain(piece) or _may_take_a_step(m, piece) or piece.globals:
        return True
    if (
        _is_timing_pending_work(m)
        or _switches_by_hand(piece, call)
        or _is_in_the_midst(m, piece, call)
        or keeps_gpu_data(m, piece, call)
    ):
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
    if any(_is_tracked(each) or presumed.elsewhere(m, each) for each in given):
        return True
    if m.group.ranks and not m.group.meeting_methods.keys().isdisjoint(given):
        return True
    if piece.stores and any(isinstance(each, Instance) for each in given):
        return True  # As when a hook is added, which may wait.
    at_stake = _AT_WORK if m.timeline.work else _STARTS_WORK * bool(m.clocks.readings)
    return bool(at_stake and uses.summary(piece, 1) & signs(at_stake))


def _is_timing_pending_work(m: Machine) -> bool:
    """Then any call of a helper's may be the wait."""
    log = m.timeline
    is_pending = bool(log.work) and not (log.waits and log.waits[-1].tick > log.work[-1].tick)
    return is_pending and bool(m.clocks.readings or log.records)


def _is_in_the_midst(m: Machine, piece: Unit, call: Invocation) -> bool:
    """It runs on a side stream, times a model that was handed in, or leads on through an object."""
    if streams.side_stream(m):
        return True
    is_handed = any(type(each) is Unknown and each.origin == "caller" for each in call.values)
    if is_handed and m.clocks.readings and piece.shows("calls_value runs_a_model"):
        return True
    given = call.values[1:] if piece.owner else call.values
    return any(m.sight.project.near(each) & m.goal for each in methods_of(m, given, piece))


def _is_at_stake(m: Machine, value: Value) -> bool:
    if isinstance(value, Tensor):
        is_crossing = value.device is HOST or streams.side_stream(m)
        return any(is_crossing or each.stream.kind == "new" for each in value.memory.accesses)
    if type(value) is Unknown and m.inputs.accesses and presumed.elsewhere(m, value):
        return True
    if value in m.group.meeting_methods and m.group.ranks:
        return True
    if isinstance(value, Function):
        return value.piece is None or bool(m.sight.project.near(value.piece) & m.goal)
    return _is_tracked(value) and not isinstance(value, Class)


def _adds_a_hook(piece: Unit) -> bool:
    return not pytorch_tensors.HOOKS.isdisjoint(piece.attributes.split())


def _may_take_a_step(m: Machine, piece: Unit) -> bool:
    return callbacks.are_gradients_elsewhere(m) and pytorch_tensors.STEP in piece.attributes.split()


def _switches_by_hand(piece: Unit, call: Invocation) -> bool:
    """It may enter or leave a context that its object keeps."""
    if "__enter__" not in piece.attributes and "__exit__" not in piece.attributes:
        return False
    return any(isinstance(e, Context) for each in kept_for(piece, call) for e in any_of(each))


def _is_plain(piece: Unit) -> bool:
    """It gives a constant, sets a flag or passes a call on."""
    return not piece.shows("calls_method calls_value")


def _is_tracked(value: Value) -> bool:
    return (
        isinstance(known(value), _TRACKED)
        or (text(value) or "").startswith(pytorch_tensors.DEFAULT_TYPE)
        or (isinstance(value, Unknown) and value.origin in ("rank", "option"))
        or getattr(value, "label", "") == naming.WAIT
        or (isinstance(value, TimeSpan) and bool(value.source and value.scale))
    )
