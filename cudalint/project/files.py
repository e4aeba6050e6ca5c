"""What a project needs of the disk, and a record of all that an answer rested on."""

from __future__ import annotations

from collections.abc import Callable, Hashable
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

    def has_word(self, path: str, word: str) -> bool: ...

    def index(self, path: str) -> FileIndex | None:
        """`None` for a file that is missing, broken or huge."""

    def text(self, path: str) -> str | None: ...


_NO_PARTS: list[Any] = []


class Grounds:
    """Questions, hit limits and other grounds. A remembered answer keeps its own."""

    __slots__ = ("parts", "value")

    def __init__(self) -> None:
        self.parts: list[Grounds | Question | Limit] = []
        self.value: Any = None

    def flattened(self) -> tuple[list[Question], list[Limit]]:
        seen: set[Grounds | Question | Limit] = set()
        level: set[Grounds | Question | Limit] = {self}
        while level:
            seen |= level
            level = {p for each in level if type(each) is Grounds for p in each.parts} - seen
        limits = [each for each in seen if isinstance(each, Limit)]
        return sorted(e for e in seen if isinstance(e, tuple)), sorted(limits, key=lambda e: e.name)


class Tracer:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.grounds = Grounds()
        self.answers: dict[Hashable, Grounds] = {}

    def ask(self, *question: str) -> Any:
        self.grounds.parts.append(question)
        return getattr(self.files, question[0])(*question[1:])

    def is_passed(self, limit: Limit, count: int) -> bool:
        self.grounds.parts += [limit] * (count > limit.value)
        return count > limit.value


def remembered(method: MethodT) -> MethodT:
    """For a method of something with a `tracer`, which must never lead back to the same call."""

    @wraps(method)
    def recall(self: Any, *arguments: Hashable) -> Any:
        tracer, key = self.tracer, (method, *arguments)
        answer = tracer.answers.get(key)
        if answer is None:
            outer = tracer.grounds
            answer = tracer.grounds = Grounds()
            try:
                answer.value = method(self, *arguments)
            finally:
                tracer.grounds = outer
            answer.parts = [*{*answer.parts}] if answer.parts else _NO_PARTS
            tracer.answers[key] = answer
        if answer.parts:
            tracer.grounds.parts.append(answer)
        return answer.value

    return cast(MethodT, recall)
