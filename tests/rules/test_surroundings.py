"""What real code puts round a function changes no verdict on it."""

import ast
from textwrap import dedent

import pytest
from rules.test_near_misses import CHANGES, HEAD, found

BLOCKS = {
    "a test": "if options.is_on:",
    "a device at times": "with torch.cuda.device(options.gpu) if options.pins else nullcontext():",
}
IN_ANY_BLOCK = [
    "a key",
    "a stream that is returned",
    "a gather on a side stream that is joined",
    "a buffer that is like an argument",
    "a callable that is handed the model",
    "a batch that is joined before it is yielded",
    "an input that is rebound to an argument",
]


def inside(block, source):
    tree = ast.parse(f"import options\nfrom contextlib import nullcontext\n{source}")
    for function in [each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)]:
        wrapper = ast.parse(f"{block} pass").body[0]
        wrapper.body, function.body = function.body, [wrapper]
    return {code for _, code in found(ast.unparse(tree))}


@pytest.mark.parametrize("block", BLOCKS.values(), ids=BLOCKS)
@pytest.mark.parametrize("name", IN_ANY_BLOCK)
def test_a_block_round_each_function_changes_no_verdict(name, block):
    program, old, new = CHANGES[name]
    source = HEAD + dedent(program)
    assert inside(block, source) == {code for _, code in found(source)} != set()
    assert inside(block, source.replace(old, new)) == set()


TRACED = """
import logging
def traced(function):
    def wrapper(*args, **kwargs):
        logging.debug("calling")
        return function(*args, **kwargs)
    return wrapper
"""
IN_ANY_SETTING = [
    "a stream that is joined",
    "a download that goes into a queue",
    "an extension that is handed no pinned buffer",
    "an extension that fills its arguments on a stream that is dropped",
    "a caller's list that a side stream changes in place",
    "the stream that an object must be made with",
    "a warm-up of a callable that is handed in",
    "a helper that calls the model that its caller was handed",
    "a parameter that is declared to be a module",
    "a key with its unit in brackets",
]


def decorated(source):
    tree = ast.parse(source)
    for function in (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)):
        function.decorator_list.append(ast.Name("traced"))
    return TRACED + ast.unparse(tree)


def last_name(source):
    return ast.parse(source).body[-1].name


def passed_on(source):
    return f"{source}\ndef outer(*args, **kwargs):\n    return {last_name(source)}(*args, **kwargs)"


def only_named(source):
    return f"{source}\nimport fire\nif __name__ == '__main__':\n    fire.Fire({last_name(source)})"


@pytest.mark.parametrize("change", [decorated, passed_on, only_named])
@pytest.mark.parametrize("name", IN_ANY_SETTING)
def test_a_decorator_or_a_caller_that_adds_nothing_changes_no_verdict(name, change):
    program, old, new = CHANGES[name]
    source = HEAD + dedent(program)
    assert [code for _, code in found(change(source))] == [code for _, code in found(source)] != []
    assert found(change(source.replace(old, new))) == []


def test_a_decorator_that_waits_excuses_what_its_function_leaves_running():
    source = decorated(HEAD + dedent(CHANGES["a stream that is joined"][0]))
    call = "return function(*args, **kwargs)"
    assert found(source.replace(call, f"{call}, torch.cuda.synchronize()")) == []


def test_a_block_of_another_kind_does_not_hide_the_method_that_orders_a_stream():
    program, old, new = CHANGES["a stream that users are offered a method to make wait"]
    assert inside("with options.lock:", (HEAD + dedent(program)).replace(old, new)) == set()


def test_a_stream_is_known_after_more_choices_of_a_device_than_are_kept():
    choices = "".join(f"    if options.n{n}: options.set_device_{n}()\n" for n in range(30))
    source = f"""{HEAD}def run(options):\n{choices}
    if {" or ".join(f"options.n{n}" for n in range(3, 30))}: return
    if not options.n0: return
    x, side = torch.ones(8, device="cuda"), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        y = x * 2
    return y + 1
    """
    assert [code for _, code in found(source)] == ["CUD401"]


@pytest.mark.parametrize(
    ("start", "wait", "use", "code"),
    [
        (
            "torch.cuda.Stream()",
            "it.wait_stream(main)",
            "with torch.cuda.stream(it): x @ x",
            "CUD401",
        ),
        ("x.to('cpu', non_blocking=True)", "main.synchronize()", "print(it.tolist())", "CUD402"),
    ],
)
def test_a_wait_counts_though_a_bound_gave_up_the_paths_through_it(start, wait, use, code):
    exits = "".join(f"        if options.a{n} and options.b{n}: return\n" for n in range(12))
    source = f"""{HEAD}class Job:
    def run(self, options):
        x, main = torch.ones(8, 8, device="cuda"), torch.cuda.current_stream()
        it = {start}
        if not options.is_in_order(): {wait}\n{exits}
        {use}
        torch.cuda.synchronize()
    """
    assert found(source) == []
    assert [each for _, each in found(source.replace(wait, "pass"))] == [code]
