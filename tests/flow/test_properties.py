"""Generated programs, judged against a simulator that shares no code with the analysis."""

import ast
import re
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from cudalint import fix_source, lint_source

STREAMS, EVENTS, TENSORS, FLAGS = (
    ("main", "side", "third"),
    ("start", "end"),
    ("x", "y"),
    ("p", "q"),
)
HEAD = """\
import torch

def program(p, q):
    main, side, third = torch.cuda.current_stream(), torch.cuda.Stream(), torch.cuda.Stream()
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    x, y = torch.empty(8, device="cuda"), torch.empty(8, device="cuda")
    start.record(), end.record(), torch.cuda.synchronize()
"""
CODE = {
    "record": "{1}.record({0})",
    "follow": "{0}.wait_event({1})",
    "join": "{0}.wait_stream({1})",
    "await": "{0}.synchronize()",
    "drain": "torch.cuda.synchronize()",
    "write": "with torch.cuda.stream({0}): {1}.fill_(1)",
    "read": "with torch.cuda.stream({0}): {1}.sum()",
    "time": "abs(start.elapsed_time(end))",
}
stream, event, tensor = map(st.sampled_from, (STREAMS, EVENTS, TENSORS))
steps = st.one_of(
    st.tuples(st.sampled_from(("record", "follow")), stream, event),
    st.tuples(st.just("join"), stream, stream),
    st.tuples(st.just("await"), stream | event),
    st.tuples(st.sampled_from(("write", "read")), stream, tensor),
    st.sampled_from((("drain",), ("time",), ("time",))),
)
guards = st.sampled_from(("", "", "p", "q", "not p", "p and q"))
programs = st.lists(st.tuples(guards, steps), min_size=2, max_size=10)
seeded = settings(max_examples=150, derandomize=True, database=None, deadline=None)


def source_of(program):
    """Each step takes two lines."""
    lines = (
        f"    if {guard or True}:\n        {CODE[kind].format(*rest)}\n"
        for guard, (kind, *rest) in program
    )
    return HEAD + "".join(lines)


def faults(source):
    found = (each for each in lint_source(source) if each.code in ("CUD101", "CUD401"))
    return [((each.line - HEAD.count("\n") - 1) // 2, each.code) for each in found]


def first_fault(program, flags):
    """A stream, an event and the host are each the set of steps that they come after."""
    after, host, accesses = {name: set() for name in STREAMS + EVENTS}, set(), []
    for number, (guard, (kind, *rest)) in enumerate(program):
        if not eval(guard or "True", flags):
            continue
        if kind == "record":
            after[rest[0]].add(number)
            after[rest[1]] = set(after[rest[0]])
        elif kind in ("follow", "join"):
            after[rest[0]] |= after[rest[1]]
        elif kind in ("await", "drain"):
            host = host.union(*(after[name] for name in rest or STREAMS))
        elif kind == "time":
            if not after["start"] | after["end"] <= host:
                return number, "CUD101"
        else:
            earlier = {n for n, k, name in accesses if name == rest[1] and "write" in (k, kind)}
            if not earlier <= after[rest[0]] | host:
                return number, "CUD401"
            after[rest[0]].add(number)
            accesses.append((number, kind, rest[1]))
    return None


@settings(seeded, max_examples=400)
@given(programs)
def test_the_first_fault_is_the_simulators(program):
    """After a fault the analysis goes on as if it were fixed, so only the first is compared."""
    worlds = (dict(zip(FLAGS, values, strict=True)) for values in product((0, 1), repeat=2))
    simulated = filter(None, (first_fault(program, flags) for flags in worlds))
    assert min(faults(source_of(program)), default=None) == min(simulated, default=None)


@seeded
@given(programs)
def test_renaming_reformatting_and_a_helper_change_nothing(program):
    def codes(text):
        return sorted(finding.code for finding in lint_source(text))

    source, names = source_of(program), ", ".join(STREAMS + EVENTS + TENSORS + FLAGS)
    renamed = re.sub(
        rf"\b({names.replace(', ', '|')})\b", lambda name: f"v{len(name[0])}{name[0][0]}", source
    )
    lines = source.splitlines(keepends=True)
    cut = len(lines) - 2 * (len(program) // 2)
    moved = "".join([*lines[:cut], f"    rest({names})\n", f"def rest({names}):\n", *lines[cut:]])
    assert codes(source) == codes(renamed) == codes(ast.unparse(ast.parse(source))) == codes(moved)


@seeded
@given(programs)
def test_every_fix_parses_removes_its_finding_and_is_final(program):
    fixed = fix_source(source_of(program), unsafe_fixes=True)
    ast.parse(fixed)
    assert [finding.code for finding in lint_source(fixed) if finding.fix] == []
    assert fix_source(fixed, unsafe_fixes=True) == fixed
