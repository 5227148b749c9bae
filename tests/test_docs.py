"""The manual's examples run, and print what it says. IPUART_WRITE_DOCS=1 rewrites their output."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from pytest_ipuart import __all__ as public_names
from pytest_ipuart._engine.differences import GENERAL_CHANGES
from pytest_ipuart._engine.settings_reader import read_settings
from pytest_ipuart._kinds import BUILT_IN, rules

from .support import ROOT, write

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|toml|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROGRAMS = {"python": [], "pytest": ["-m", "pytest"], "ipuart": ["-m", "pytest_ipuart"]}
PYTESTS_OWN = re.compile(r"[=_-]{3}|FAILED |[.F]+ +\[|.* in \d+\.\d+s$")
IS_WRITING = bool(os.environ.get("IPUART_WRITE_DOCS"))
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def execute(command):
    typed, command = re.fullmatch(r"(?:printf '(.*)' \| )?(.*)", command).groups("")
    program, *arguments = shlex.split(command)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "COLUMNS": "88"}
    ran = subprocess.run(
        [sys.executable, *PROGRAMS[program], *arguments],
        env=environment,
        input=typed.replace("\\n", "\n"),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert (ran.stderr, ran.returncode in (0, 1)) == ("", True)
    return ran


def ours(text):
    """Without the lines that pytest's version and the clock decide."""
    return "".join(f"{line}\n" for line in text.splitlines() if not PYTESTS_OWN.match(line))


def replay(session):
    """The session as it runs today. A line of three dots stands for any lines."""
    replayed = ""
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        printed = execute(command).stdout
        parts = re.split(r"^\.\.\.\n", ours(shown), flags=re.MULTILINE)
        is_true = re.fullmatch(r"(?:.*\n)*".join(map(re.escape, parts)), ours(printed))
        assert is_true or (IS_WRITING and len(parts) == 1), f"{command} printed:\n{printed}"
        replayed += f"$ {command}\n{shown if is_true else printed}"
    return replayed


def follow(block):
    language, body = block.groups()
    name = re.match(r"# (\S+)\n", body)
    if language == "console":
        return f"```console\n{replay(body)}```"
    if language == "toml":
        assert read_settings(write(name[1] if name else "unused/pyproject.toml", body))
    else:
        execute("python -m generators good example/build")
        write("example/ipuart.toml", "")
        test = write(f"example/{name[1]}", body)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir("example")
            for update in ("--snapshot-update", ""):
                ran = execute(f"pytest --ipu-artifacts=build {test.name} {update}")
                assert (ran.returncode, "skipped" in ran.stdout) == (0, False), ran.stdout
    return block[0]


@each_page
def test_examples(page):
    if page.name == "README.md":
        shutil.copytree(ROOT / "golden", "golden")
    text = BLOCK.sub(follow, read(page))
    if IS_WRITING:
        write(page, text)


@each_page
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", read(page)):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(page.parent / target), re.MULTILINE)
            assert anchor in [each.lower().replace(" ", "-").rstrip("?") for each in headings]


def test_the_rule_table_is_true():
    page = ROOT / "docs" / "rules.md"
    start, separator, table = read(page).partition("| --- | --- | --- |\n")
    true = "".join(f"| `{r.name}` | {r.severity} | {r.broken_when} |\n" for r in rules())
    if IS_WRITING:
        write(page, start + separator + true)
    else:
        assert table == true


def test_every_public_name_fact_and_change_is_in_the_manual():
    manual = "".join(map(read, PAGES))
    names = [*public_names, *GENERAL_CHANGES]
    for kind in BUILT_IN:
        names += [kind.fixture, *kind.declared_facts, *kind.change_names, *kind.expectations]
    assert [name for name in names if not re.search(rf"`{re.escape(name)}[`(]", manual)] == []


def test_the_example_build_is_the_generators_and_matches_its_goldens():
    execute("python -m generators good build")
    assert execute(f"ipuart diff build '{ROOT / 'examples/build'}'").returncode == 0
    assert execute(f"ipuart diff build '{ROOT / 'golden'}'").stdout == "no drift in 8 artifacts\n"
