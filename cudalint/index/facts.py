"""Turns tokens into signs, references and attributes, once all of a file's names are known."""

from __future__ import annotations

import builtins
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from cudalint.index import meanings
from cudalint.index.reading import BRANCH, LOOP, YIELD, Reader
from cudalint.index.shapes import MAPPED
from cudalint.index.units import Row
from cudalint.libraries import frameworks, naming, packages, pytorch_tensors, registry

_CONTEXTS = {"device_context", "stream_context"}
_CALLS_AN_OBJECT = ["__call__", pytorch_tensors.FORWARD]
_DEVICE_WAIT = f"{pytorch_tensors.DEFAULT_TYPE}.{naming.WAIT}(;"
_PINS = f".{pytorch_tensors.PIN}("
_RECORDS = {"record", "record_on_stream", "replay"}
_SWITCHES = {"stream_context", "set_stream"}
_JOINS = {"order_after_stream", "order_after_event", "blocks"}
_MILLISECONDS = {"read_interval", "benchmark"}
_ORDER_MATTERS = {*_RECORDS, *_SWITCHES, "async_copy", "read_interval"}


class _Meaning(NamedTuple):
    signs: frozenset[str]
    references: list[str]
    attributes: list[str]


class Resolver:
    def __init__(
        self,
        imports: dict[str, list[str]],
        defined: set[str],
        classes: set[str],
        readers: list[Reader],
        on_import: list[Reader],
    ) -> None:
        self._imports = imports
        self.rebound = {name for each in readers for name in each.declared}
        """The variables of the module that functions assign and, after a dot, those of classes."""
        self._defined = defined | self.rebound
        self._classes = classes
        self._numbers = set().union(*(each.numbers for each in on_import))
        self._subtracted = {
            token.rpartition(".")[2]
            for reader in readers
            for part, _ in reader.differences
            for token in reader.tokens[part]
        }
        self._known: dict[tuple[str, str], _Meaning] = {}
        self._keeps_a_back_end = False
        self._tokens = set().union(*(each.tokens for each in readers))
        self._has_pinned = not self._tokens.isdisjoint(("!pin", "!host"))
        for token in self._tokens:
            self._has_pinned |= token.endswith(_PINS)
            head = token.partition(".")[0].rstrip("(;")
            for path in imports.get(head, ()):
                found = meanings.of_path(path + token[len(head) :].rstrip("(;"), is_called=True)
                self._keeps_a_back_end |= found in ("namespace", "device_module")
        self.seen: set[str] = set()
        self._readers = readers

    @cached_property
    def _streams(self) -> set[str]:
        """The variables and attributes that a new stream is put in, anywhere in the file."""
        calls = (each for each in self._tokens if each[-1] == "(")
        makers = {each for each in calls if "make_stream" in self._meaning(each, "", ()).signs}
        return {
            name.rpartition(".")[2]
            for reader in self._readers
            if not makers.isdisjoint(reader.tokens)
            for name in reader.flows
            if not makers.isdisjoint(_put_in(reader, name))
        }

    def facts(self, reader: Reader, parameters: Collection[str] = (), receiver: str = "") -> Row:
        """Of a whole function or statement."""
        signs, references, attributes = self._gather(reader.tokens, reader, parameters, receiver)
        if "read_clock" in signs:
            signs.update(self._clock_signs(reader, receiver))
        if "async_collective" in signs:
            ways_out = (each for each in reader.flows if not each or "." in each)
            if any("!async_collective" in _put_in(reader, each) for each in ways_out):
                signs.add("open_collective")
        if "stream_context" in signs:
            given = self._gather(_put_in(reader, ""), reader, parameters, receiver)[0]
            signs.update(["gives_a_stream"] * ("stream_context" in given or YIELD in reader.tokens))
        if not _MILLISECONDS.isdisjoint(signs):
            given = self._gather(_put_in(reader, ""), reader, parameters, receiver)[0]
            signs.update([] if _MILLISECONDS.isdisjoint(given) else ["gives_milliseconds"])
        takes_a_map = pytorch_tensors.LOADS_ONTO in parameters
        if "load" in signs and (takes_a_map or pytorch_tensors.LOADS_WEIGHTS in attributes):
            loads = sum(
                "load" in self._meaning(t, receiver, parameters).signs for t in reader.tokens
            )
            signs.update(["resumes"] * (loads > reader.tokens.count(MAPPED)))
        if any(each in parameters and each in reader.tokens for each in frameworks.HOLDS_THE_RANK):
            signs.add("named_rank")
        if reader.tests_data and "compute" in signs:
            signs.add("tests_data")
        if "make_stream" in signs:
            managers = (t for part in reader.flows.get("with", ()) for t in reader.tokens[part])
            made = self._gather(managers, reader, parameters, receiver)[0]
            signs.update(["stream_context"] * ("make_stream" in made))
        if "enter" in signs and self._streams:
            entered = {each.rpartition(".")[2] for each in _put_in(reader, "with")}
            signs.update(["stream_context"] * bool(entered & self._streams))
        if "enter" in signs and "order_after_stream" in signs:
            waits = {
                f"{each}.{naming.MAKE_A_STREAM_WAIT[-1]}(;" for each in _put_in(reader, "with")
            }
            signs.update([] if waits.isdisjoint(reader.tokens) else ["stream_context"])
        if not _ORDER_MATTERS.isdisjoint(signs):
            order = [(t, self._meaning(t, receiver, parameters).signs) for t in reader.tokens]
            signs.update(list(_left_open(signs, order, has_pinned=self._has_pinned)))
        self.seen |= signs
        return _row(signs, references, attributes)

    def flows(self, reader: Reader, parameters: Collection[str], receiver: str) -> dict[str, Any]:
        """What a function returns, and what it stores in its object, a class and its module."""

        def row_of(name: str) -> Row:
            return _row(*self._gather(_put_in(reader, name), reader, parameters, receiver))

        more: dict[str, Any] = {}
        for name in (each for each in reader.declared if each in reader.flows):
            more.setdefault("globals", {})[name] = row_of(name)
        for name in reader.flows:
            owner, _, attribute = name.partition(".")
            is_a_class = "classmethod" in reader.tokens if owner == receiver else False
            if (is_a_class or owner in self._classes) and attribute.isidentifier():
                more.setdefault("globals", {})[f".{attribute}"] = row_of(name)
                self.rebound.add(f".{attribute}")
            if not name:
                more["result"] = row_of(name)
            elif receiver and owner == receiver and attribute.isidentifier():
                row = more.setdefault("stores", {})[attribute] = row_of(name)
                if "read_clock" in row[0] and any(_DEVICE_WAIT in e for e in reader.tokens):
                    row[0] += " awaited_clock"
        return more

    def _gather(
        self, tokens: Iterable[str], reader: Reader, parameters: Collection[str], receiver: str
    ) -> tuple[set[str], set[str], set[str]]:
        signs: set[str] = set()
        references: set[str] = set()
        attributes: set[str] = set()
        for token in set(tokens):
            if token.isidentifier() and token not in self._imports and token not in self._defined:
                if "*" not in self._imports or token in reader.flows or token in parameters:
                    continue  # Most are local variables.
            if token[0] == "#":
                token = self._as_a_device(token[1:], reader, receiver)
            meaning = self._meaning(token, receiver, parameters)
            signs |= meaning.signs
            references.update(meaning.references)
            attributes.update(meaning.attributes)
        return signs, references, attributes

    def _as_a_device(self, name: str, reader: Reader, receiver: str) -> str:
        if any(naming.DTYPE_NAME.search(p.split(".")[-1]) for p in self._imports.get(name, ())):
            return "!"
        if name in reader.numbers or name in self._numbers or name in self._imports:
            return "!place chooses gpu other_gpu"
        sources = _put_in(reader, name) if name in reader.flows else {name}
        owners = {each.removesuffix(f".{pytorch_tensors.DEVICE}") for each in sources}
        is_borrowed = owners.isdisjoint(sources) and receiver not in owners
        return "!place" if is_borrowed else "!place chooses"

    def _meaning(self, token: str, receiver: str, parameters: Collection[str]) -> _Meaning:
        head = token.partition(".")[0].rstrip("(;")
        role = "self" if receiver and head == receiver else "parameter" * (head in parameters)
        meaning = self._known.get((token, role))
        if meaning is None:
            meaning = self._known[token, role] = self._work_out(token, role)
        return meaning

    def _work_out(self, token: str, role: str) -> _Meaning:
        if token[0] in "!#":
            names = token[1:].split() if token[0] == "!" else []
            return _Meaning(frozenset(names), [], _CALLS_AN_OBJECT * ("calls_value" in names))
        dotted, is_called = token.rstrip("(;"), "(" in token
        head, *rest = dotted.split(".")
        tail, name = dotted[len(head) :], dotted.rpartition(".")[2]
        paths = [] if role else self._paths(head)
        signs = [
            meanings.of_path(path + tail, is_called=is_called, is_member=bool(tail))
            for path in paths
        ]
        references = [f"@{path}{tail}" for path in paths if not packages.is_described(path)]
        is_defined = not role and head in self._defined
        is_library = bool(paths) and not references and not is_defined
        references += [head] * is_defined + [f".{each}" for each in rest[:1] if role == "self"]
        if "*" in self._imports and head and not (role or is_defined or head in self._imports):
            references.append(f"*{dotted}")
        if rest and not is_library:
            signs += [meanings.of_method(name, is_called=is_called), "calls_method" * is_called]
            signs += [meanings.of_back_end(name)] * (is_called and self._keeps_a_back_end)
        elif is_called and not rest and not paths and not is_defined:
            signs += [meanings.of_free_name(head), "calls_value" * (not hasattr(builtins, head))]
        found = set(" ".join(signs).split())
        if token[-1] == ";" and is_called and not _CONTEXTS.isdisjoint(found):
            found.add("dropped_context")
        elif (
            token[-1] == ";"
            and not is_called
            and naming.WAIT in (name, *(p[-len(naming.WAIT) :] for p in paths))
        ):
            found.add("uncalled_wait")
        if not found.isdisjoint(naming.WAITING_ACTIONS):
            found.add("blocks")
        is_an_object = (
            "calls_value" in found
            or (role == "self" and len(rest) < 2)
            or (is_defined and not rest)
        )
        implied = _CALLS_AN_OBJECT * (is_called and is_an_object)
        implied += ["__next__"] * (dotted == "next")
        is_free = is_called and not rest and not role
        return _Meaning(
            frozenset(found), references, [] if is_library else rest + [name] * is_free + implied
        )

    def _paths(self, name: str) -> list[str]:
        if name in self._imports or name in self._defined:
            return self._imports.get(name, [])
        starred = (module + name for module in self._imports.get("*", ()))
        paths = [path for path in starred if registry.usual_path(path) in registry.FUNCTIONS]
        return [registry.CONVENTIONS[name]] if not paths and name in registry.CONVENTIONS else paths

    def _clock_signs(self, reader: Reader, receiver: str) -> list[str]:
        """Whether it holds an interval, and whether it leaves one open for its caller."""

        def reads(tokens: Iterable[str]) -> int:
            return sum("read_clock" in self._meaning(t, receiver, ()).signs for t in tokens)

        def is_from_elsewhere(start: slice) -> bool:
            own = [t for t in reader.tokens[start] if t not in reader.declared]
            return not reads(_sources(reader, [t for t in own if t[-1] == "(" or "." not in t]))

        starts = [
            start
            for end, start in reader.differences
            if reads(_sources(reader, reader.tokens[end]))
        ]
        subtracts = bool(starts) or any(
            "differences" in self._meaning(each, receiver, ()).signs for each in reader.tokens
        )
        is_half = (subtracts and reads(reader.tokens) == 1) or any(map(is_from_elsewhere, starts))
        kept = [
            name
            for name in reader.flows
            if ("." in name or name in reader.declared) and reads(_put_in(reader, name))
        ]
        result = _put_in(reader, "")
        is_open = (
            is_half
            or YIELD in reader.tokens
            or any(name.rpartition(".")[2] in self._subtracted for name in kept)
            or (reads(result) > 0 and (not subtracts or "!pauses" in result))
        )
        is_interval = is_half or (subtracts and self._may_end_unawaited(reader.tokens, receiver))
        is_interval = is_interval or (subtracts and self._may_start_early(reader.tokens, receiver))
        shapes = {"lap": subtracts, "interval": is_interval, "open_clock": is_open}
        return [*filter(shapes.get, shapes), *["keeps_clock"] * bool(kept)]

    def _may_start_early(self, tokens: list[str], receiver: str) -> bool:
        """Whether a read comes after a call, or a caller's, with no wait for the device between."""
        has_queued, is_in_a_loop = True, False
        for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
            is_in_a_loop |= token == LOOP
            found, callee = self._meaning(token, receiver, ()).signs, token.rstrip(";")
            if "read_clock" in found:
                # One that is read in some rounds comes after the calls of the earlier ones.
                if has_queued or (is_in_a_loop and following == BRANCH):
                    return True
            elif "wait_for_device" in found:
                has_queued = False
            elif callee[-1] == "(" and not hasattr(builtins, callee[:-1]):
                has_queued = True
        return False

    def _may_end_unawaited(self, tokens: list[str], receiver: str) -> bool:
        """Not if each read but the first comes straight after a wait for the device."""
        is_awaited = is_first = True
        for token in tokens:
            meaning = self._meaning(token, receiver, ())
            if "read_clock" in meaning.signs:
                if not is_awaited and not is_first:
                    return True
                is_awaited = is_first = False
            elif meaning.signs == {"wait_for_device", "blocks"} and token.endswith(_DEVICE_WAIT):
                is_awaited = True
            elif token == BRANCH or token[-1] in "(;" or meaning.signs:
                is_awaited = False
        return False


def _left_open(
    signs: set[str], order: list[tuple[str, frozenset[str]]], *, has_pinned: bool
) -> Iterator[str]:
    """What it starts and may leave for its caller to wait for."""

    def ends_with(waits: set[str], starts: set[str]) -> bool:
        either = waits | starts
        return next((bool(each & waits) for _, each in reversed(order) if each & either), False)

    if signs & _RECORDS and ends_with({"blocks"}, _RECORDS):
        yield "waits_last"
    if "read_interval" in signs and not signs >= {"make_event", "record", "blocks"}:
        yield "open_interval"
    joins_both_ways = len({token for token, each in order if each & _JOINS}) > 1
    is_closed = joins_both_ways and ends_with(_JOINS, _SWITCHES) and "pauses" not in signs
    if signs & _SWITCHES and not is_closed:
        yield "open_stream"
    if "async_copy" in signs and not ends_with({"blocks"}, {"async_copy"}):
        yield "open_copy"
        yield from ["open_download"] * ("host" in signs or (has_pinned and "copies_into" in signs))


def _put_in(reader: Reader, name: str) -> set[str]:
    return _sources(reader, [t for part in reader.flows.get(name, ()) for t in reader.tokens[part]])


def _sources(reader: Reader, tokens: list[str]) -> set[str]:
    """The tokens, and those that flow into them through variables."""
    found: set[str] = set()
    queue, seen = [tokens], {""}
    for each in queue:
        found.update(each)
        for name in {n for token in each for n in (token, token.partition(".")[0].rstrip("(;"))}:
            if name in reader.flows and name not in seen:
                seen.add(name)
                queue += [reader.tokens[part] for part in reader.flows[name]]
    return found


def _row(*parts: set[str]) -> Row:
    return [" ".join(sorted(part)) for part in parts]
