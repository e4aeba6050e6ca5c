"""CUD901: a `noqa` that silences nothing. The engine reports this itself."""

from __future__ import annotations

from cudalint.rules.common.declaration import Rule

RULE = Rule(
    "CUD901",
    "unused-noqa",
    "a `noqa` names a CUD code that is unknown, or that is on and silences nothing",
    explanation="""
        A comment that has outlived its finding hides the next one at that line. A comment at
        the other end of a fault that spans two files is in use. Nothing is called unused in a
        file whose analysis was cut short.

        `cudalint run` and `no_stalls` obey these comments too. A code that they report has no
        fix: if the comment is there for them, add `CUD901` to it.
    """,
    wrong="""
        end.synchronize()
        print(start.elapsed_time(end) / 1000)  # noqa: E501, CUD107
    """,
    right="""
        end.synchronize()
        print(start.elapsed_time(end) / 1000)  # noqa: E501
    """,
    fix="safe: removes the code, and the comment with its last code",
    severity="warning",
    is_strict=True,
)
