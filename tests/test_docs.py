"""The manual against the product: its commands are run, and its links and flags are checked."""

import os
import re
import runpy
import subprocess
import sysconfig

import pytest

from cudalint.core.limits import Limit, Limits

from support import ROOT, cudalint

PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
# The sessions that need a GPU, or whose output has times in it, are not marked `console`.
SESSIONS = [
    found
    for text in PAGES.values()
    for found in re.findall(r"(?s)```console\n\$ ([^\n]*)\n(.*?)```", text)
]


@pytest.mark.skipif(os.name != "posix", reason="the commands are for a POSIX shell")
@pytest.mark.parametrize(("command", "shown"), SESSIONS, ids=[each for each, _ in SESSIONS])
def test_a_command_prints_what_the_manual_shows(command, shown):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=True,
        cwd=ROOT,
        env=os.environ | {"PATH": path, "NO_COLOR": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.stdout == shown


def test_the_readme_shows_real_output():
    assert cudalint("fixtures/tutorial.py", cwd=ROOT).stdout.strip() in PAGES[ROOT / "README.md"]


def test_the_rules_page_is_current():
    page = runpy.run_path(ROOT / "docs/make_rules_page.py")["page"]()
    assert PAGES[ROOT / "docs/rules.md"] == page, "run `python docs/make_rules_page.py`"


def test_every_flag_is_described():
    flags = set(re.findall(r"(?m)^  (--[\w-]+)", cudalint("--help", cwd=ROOT).stdout))
    assert len(flags) > 20
    assert flags - set(re.findall(r"--[\w-]+", PAGES[ROOT / "docs/usage.md"])) == set()


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", PAGES[page])
        return {"", *(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)}

    links = [
        ((page.parent / name).resolve() if name else page, anchor)
        for page, text in PAGES.items()
        for name, anchor in re.findall(r"\]\((?=[\w/]+\.md|#)([\w/.]*)#?([\w-]*)\)", text)
    ]
    assert len(links) > 25
    assert [link for link in links if link[1] not in anchors(link[0])] == []


def test_every_bound_is_described_with_its_value():
    rows = re.findall(
        r"(?m)^\| ([a-z ]+)(\*?) \| ([\d,]+) \|", PAGES[ROOT / "docs/architecture.md"]
    )
    limits = [each for each in vars(Limits).values() if isinstance(each, Limit)]
    assert rows == [(each.name, "*" * each.cuts_short, f"{each.value:,}") for each in limits]
