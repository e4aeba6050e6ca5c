"""The user's code that PyTorch calls: a module's hooks, and an autograd function's halves."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.races import handles, inputs, memory, origins, outputs, overwrites, protocols
from cudalint.flow.gpu.state.values import HOST, Tensor
from cudalint.flow.gpu.unseen import handed
from cudalint.flow.language import objects, sequences
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import TRUE
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import NONE, Class, Native, Partial, Unknown, Value, known
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.conditions import Condition


class Hook(NamedTuple):
    module: Unknown
    function: Value
    is_before: bool
    when: Condition
    site: Site


def register(m: Machine, module: Unknown, method: str, call: Invocation) -> Value:
    hook = Hook(module, call.values[0], "_pre_" in method, m.path, call.site)
    m.callbacks.hooks = [*m.callbacks.hooks, hook]
    m.callbacks.may_run_unseen = True

    def remove(_: Invocation) -> Value:
        m.callbacks.hooks = [each for each in m.callbacks.hooks if each is not hook]
        return NONE

    handle = Unknown()
    handle.attributes["remove"] = Native(remove)
    return handle


def with_hooks(m: Machine, module: Unknown, call: Invocation, run: Callable[[], Value]) -> Value:
    """The hooks of its parts, which are out of sight, run round the whole."""
    hooks = [hook for hook in m.callbacks.hooks if _is_part_of(hook.module, module)]

    if LIMITS.callbacks.is_passed(len(hooks)):
        hooks = LIMITS.callbacks.first(hooks)
        run = partial(_then_doubt, m, run)

    m.callbacks.have_run.update(each for each in hooks if m.path.meets(each.when))

    def run_hooks(is_before: bool, *rest: Value) -> None:
        for hook in (each for each in hooks if each.is_before == is_before):
            given = [hook.module, sequences.make(m, call.positional), *rest]
            m.branch(hook.when, partial(m.call, hook.function, Invocation(call.site, given)))

    run_hooks(True)
    result = run()
    run_hooks(False, result)
    return result


def run_idle_hooks(m: Machine) -> bool:
    """Whoever was handed the module will call it. False if there are none."""
    turn = m.turn
    for hook in m.callbacks.hooks if m.sight.assumes_gpu else ():
        module = known(hook.module)
        is_moved = isinstance(module, Tensor) and module.device is not HOST
        if hook not in m.callbacks.have_run and (is_moved or type(module) is Unknown):
            m.path, m.turn = hook.when, m.turn + 1
            m.timeline.assume_a_wait(TRUE)
            call = Invocation(hook.site, [Unknown()])
            with_hooks(m, hook.module, call, partial(handed.run_a_model, m, hook.site))
    return m.turn > turn


@action
def hook_saved_tensors(m: Machine, call: Invocation) -> Value:
    """The first hook is handed an activation that the current stream has just been asked for.

    Much later, the backward pass uses at once what the second makes of its result.
    """
    activation = Tensor(handed.some_device(), "tensor", call.site)
    tensors.launch(m, call.site, activation.device, "staging", (), [(TRUE, activation)])
    packed = m.call(call["pack"], Invocation(call.site, [activation]))
    m.timeline.assume_a_wait(m.path)
    protocols.notice_needed(m, m.call(call["unpack"], Invocation(call.site, [packed])))
    return Unknown()


def _then_doubt(m: Machine, run: Callable[[], Value]) -> Value:
    result = run()
    m.timeline.assume_a_wait(m.path)  # So may a hook that is left out.
    return result


def apply_function(m: Machine, of: Class, call: Invocation) -> Value | None:
    """`None` unless the class is an autograd function whose `forward` takes the context."""
    forward, backward = (
        objects.class_attribute(m, of, name) for name in (table.FORWARD, table.BACKWARD)
    )
    is_a_function = objects.derives_from(of, table.FUNCTION)
    if not is_a_function or objects.class_attribute(m, of, table.SETS_UP_CONTEXT):
        return None
    context = Unknown("ctx")

    def save(inner: Invocation) -> Value:
        context.attributes[table.SAVED] = sequences.make(m, inner.positional)
        return NONE

    context.attributes[table.SAVES] = Native(save)
    if backward:
        m.callbacks.backward_calls.append((m.path, Partial(backward, [context])))
    return forward and m.call(Partial(forward, [context]), call)


def run_backward(m: Machine, loss: Value, call: Invocation) -> None:
    tensor, due, m.callbacks.backward_calls = known(loss), m.callbacks.backward_calls, []
    m.timeline.passes.add(call.site.node)
    for when, backward in reversed(LIMITS.callbacks.last(due)):
        gradient = Tensor(tensor.device) if isinstance(tensor, Tensor) else Unknown()
        m.branch(when, partial(m.call, backward, Invocation(call.site, [gradient], is_open=True)))
    if LIMITS.callbacks.is_passed(len(due)):
        m.timeline.assume_a_wait(m.path)
    if type(tensor) is Unknown and m.sight.assumes_gpu:
        _presume_a_backward_pass(m, tensor, call)
    if not m.here.capture:
        gradients = Tensor(tensor.device if isinstance(tensor, Tensor) else handed.some_device())
        memory.access(m, call.site, streams.current(m), [], [(TRUE, gradients)])
        m.callbacks.gradients = LIMITS.callbacks.last([*m.callbacks.gradients, gradients])


def _presume_a_backward_pass(m: Machine, owner: Unknown, call: Invocation) -> None:
    """A loss that the run has made itself, with no work on a GPU, may well be on the host."""
    given = [each.device for _, each in tensors.among(m, call.positional)]
    if given and all(each is HOST for each in given):
        return
    if call.positional and not (owner.may_be_data or inputs.looks_like_a_tensor(owner)):
        handed.run_a_model(m, call.site)  # As in `accelerator.backward(loss)`.
    elif owner.origin == "caller" or any(each.kind != "guess" for each in m.timeline.work):
        loss = handed.run_a_model(m, call.site)
        for whole in list(origins.wholes(owner)):
            whole.role = loss  # From now on, what reads it waits.


def are_gradients_elsewhere(m: Machine) -> bool:
    writes = (each for tensor in m.callbacks.gradients[-1:] for each in tensor.memory.accesses)
    return any(streams.are_apart(each.stream, streams.current(m)) for each in writes)


def use_gradients(m: Machine, optimizer: Value, call: Invocation) -> None:
    """Those of the latest backward pass, unless its own stream has had one too."""
    stream, every = streams.current(m), m.callbacks.gradients
    writers = (access.stream for each in every for access in each.memory.accesses)
    # Of all the objects that take a step after a backward pass, the optimizer is the first.
    is_first = type(known(optimizer)) is Unknown and m.callbacks.stepped != every[-1:]
    m.callbacks.stepped = every[-1:]
    is_an_optimizer = is_first or getattr(known(optimizer), "kind", "") == "module"
    handles.use_gradients(m, call.site)
    overwrites.use_gradients(m, call.site.node)
    if is_an_optimizer and not any(map(stream.may_be, writers)):
        memory.access(m, call.site, stream, [(TRUE, each) for each in every[-1:]], [])
    if isinstance(own := known(optimizer), Tensor):
        given = [each.attributes.get(table.GRADIENT) or NONE for _, each in own.memory.trained]
        memory.access_on_host(m, call.site, tensors.among(m, given), own.memory.trained)
        outputs.write(m, call.site, [e for e in own.memory.trained if e[1].device is not HOST])


def _is_part_of(part: Unknown, module: Unknown) -> bool:
    inner, outer = known(part), known(module)
    is_view = (
        isinstance(inner, Tensor) and isinstance(outer, Tensor) and inner.memory is outer.memory
    )
    owner = part.owner
    return part is module or is_view or (isinstance(owner, Unknown) and _is_part_of(owner, module))
