"""CUD900: a file that needed analysis did not get it. The engine reports this itself."""

from __future__ import annotations

from cudalint.rules.common.declaration import Rule

RULE = Rule(
    "CUD900",
    "not-analysed",
    "a file that needed analysis could not be read, parsed or analysed",
    explanation="""
        The message gives the cause. The other files are linted as usual. A file with no sign of
        GPU code is left to other tools, whatever is wrong with it. A file whose fixes
        cannot be written is reported here too, and is left as it was.
    """,
    wrong="""
        print(start.elapsed_time(end)
    """,
    right="""
        end.synchronize()
        print(start.elapsed_time(end))
    """,
)
