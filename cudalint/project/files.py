"""What a project needs of the disk, and a record of all that an answer rested on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from typing import Any, Literal, Protocol, TypeVar, cast

from cudalint.core.limits import Limit
from cudalint.index.units import FileIndex

Question = tuple[str, ...]
"""The name of a method of `Files`, and its arguments."""
Child = Literal["", "module", "package", "folder"]
MethodT = TypeVar("MethodT", bound=Callable[..., Any])


class Files(Protocol):
    def digest(self, path: str) -> str:
        """Of its bytes. Empty if it cannot be read."""

    def child(self, folder: str, name: str) -> Child:
        """What `import name` would find in a folder."""

    def roots(self, folder: str) -> list[str]:
        """Where the absolute imports of its files start."""

    def scope(self, path: str) -> str:
        """Names the files that may call into this one. Empty if there are too many."""

    def holders(self, scope: str, word: str) -> list[str]:
        """Those of them that have the word, and perhaps a few more."""

    def glance(self, path: str) -> dict[str, Any]: ...

    def glance_digest(self, path: str) -> str:
        """Most edits leave it as it is, and so spare the files that only glanced."""

    def has_word(self, path: str, word: str) -> bool: ...

    def index(self, path: str) -> FileIndex | None:
        """`None` for a file that is missing, broken or huge."""

    def text(self, path: str) -> str | None: ...


_MOST_MERGED = 32


class Grounds:
    """Questions, hit limits and other grounds. Answers that rest on the same ones share them."""

    __slots__ = ("is_flat", "parts")

    def __init__(self, parts: Iterable[Part], *, is_flat: bool = False) -> None:
        self.parts = tuple(parts)
        self.is_flat = is_flat
        """Whether it holds no other grounds."""

    def flattened(self) -> tuple[list[Question], list[Limit]]:
        seen: set[Part] = set()
        level: set[Part] = {self}
        while level:
            seen |= level
            level = set().union(*(each.parts for each in level if type(each) is Grounds)) - seen
        limits = [each for each in seen if isinstance(each, Limit)]
        return sorted(e for e in seen if isinstance(e, tuple)), sorted(limits, key=lambda e: e.name)


Part = Grounds | Question | Limit
Answer = tuple[Any, Grounds | None]


class Tracer:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.parts: list[Part] = []
        """What the answer in the making has rested on so far."""
        self.answers: dict[object, dict[Hashable, Answer]] = defaultdict(dict)
        self._shared: dict[frozenset[Part], Grounds] = {}
        self._questions: dict[Question, Question] = {}

    def ask(self, *question: str) -> Any:
        self.note(*question)
        return getattr(self.files, question[0])(*question[1:])

    def note(self, *question: str) -> None:
        self.parts.append(self._questions.setdefault(question, question))

    def is_passed(self, limit: Limit, count: int) -> bool:
        self.parts += [limit] * (count > limit.value)
        return count > limit.value

    def grounds_of(self, listed: list[Part]) -> Grounds:
        """Small ones are merged, since most answers rest on the same few files."""
        parts = frozenset(listed)
        if len(parts) == 1 and isinstance(listed[0], Grounds):
            return listed[0]
        inner = [each for each in parts if isinstance(each, Grounds)]
        if is_flat := all(each.is_flat for each in inner):
            merged = parts.difference(inner).union(*(each.parts for each in inner))
            is_flat = len(merged) <= _MOST_MERGED
            parts = merged if is_flat else parts
        if not is_flat:
            return Grounds(parts)
        if parts not in self._shared:
            self._shared[parts] = Grounds(parts, is_flat=True)
        return self._shared[parts]


def remembered(method: MethodT) -> MethodT:
    """For a method of something with a `tracer`, which must never lead back to the same call."""

    @wraps(method)
    def recall(self: Any, *arguments: Hashable) -> Any:
        tracer = self.tracer
        answers = tracer.answers[method]
        answer = answers.get(arguments)
        if answer is None:
            outer = tracer.parts
            parts = tracer.parts = []
            try:
                value = method(self, *arguments)
            finally:
                tracer.parts = outer
            answer = answers[arguments] = value, tracer.grounds_of(parts) if parts else None
        if answer[1]:
            tracer.parts.append(answer[1])
        return answer[0]

    return cast(MethodT, recall)
