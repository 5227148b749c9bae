"""The manual's examples run, and print what it says. IPUART_WRITE_DOCS=1 rewrites their output."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import pytest

from generators import builds
from pytest_ipuart import __all__ as public_names
from pytest_ipuart import _formats
from pytest_ipuart._core.changes import GENERAL_CHANGES
from pytest_ipuart._formats import BUILT_IN, rules
from pytest_ipuart._project.settings_reader import read_settings

from . import manual
from .support import ROOT, git, is_no_drift, write

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
PROGRAMS = Path(sys.executable).parent


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def execute(command):
    return manual.run(command, PROGRAMS)


@for_each([page for page in PAGES if page.name not in manual.NEED_A_COMPILER])
def test_examples(page):
    manual.follow(page, PROGRAMS)


@for_each([page for page in PAGES if "```toml" in read(page)])
def test_settings_are_valid(page):
    for block in manual.BLOCK.finditer(read(page)):
        if block["language"] == "toml":
            name = "pyproject.toml" if "[tool.ipuart" in block["body"] else "ipuart.toml"
            assert read_settings(write(name, block["body"]))


@for_each(PAGES)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", read(page)):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_architectures_toy_format_works(ipuart, monkeypatch):
    code = re.search(r"```py\n(.*?)```", read(ROOT / "docs" / "architecture.md"), re.DOTALL)[1]
    module = {"__package__": "pytest_ipuart._formats.toy", "__name__": "toy"}
    exec(textwrap.dedent(code), module)
    listed = (module["FORMAT"], *_formats.FORMATS)
    monkeypatch.setattr(_formats, "formats", lambda: listed)
    for buffers, rules_broken in {
        "a 0 3 64 0\n\nb 3 5 64 64\nEND": [],
        "a 0 3 64 0\nb 3 5 64 63\nEND": [("alloc.overlap", 4)],
        "a 5 3 64 0\nEND": [("input.schema", 3)],
        "a 0 3 6x 0\nEND": [("input.schema", 3)],
        "a 0 3 64 0": [("input.unreadable", None)],
    }.items():
        ran = ipuart("check", write("map", f"\nTOYMAP\n{buffers}\n"), "--format=json")
        (found,) = ran.json["artifacts"]
        assert [(each["rule"], each["line"]) for each in found["findings"]] == rules_broken


def test_the_readme_leads_to_every_page():
    readme = read(ROOT / "README.md")
    assert [p.name for p in (ROOT / "docs").glob("*.md") if f"(docs/{p.name}" not in readme] == []


def recipe(server):
    """The server's first block in ci.md, and the pytest command in it."""
    section = read(ROOT / "docs" / "ci.md").partition(f"\n## {server}\n")[2]
    block = section.split("```")[1]
    return block, re.search(r"pytest --[^'\n]*", block)[0]


@pytest.fixture
def faulty_build(ipuart):
    builds.example(Path("build"))
    assert ipuart("accept", "build").status == 0
    shutil.rmtree("build")
    builds.example(Path("build"), "faulty")


@pytest.mark.usefixtures("faulty_build")
@pytest.mark.parametrize(
    ("server", "kept"),
    [
        ("GitHub Actions", {"report.html"}),
        ("GitLab", {"report.html", "junit.xml"}),
        ("Jenkins", {"report.html", "junit.xml"}),
    ],
)
def test_a_failing_job_writes_the_files_that_its_recipe_keeps(server, kept):
    block, command = recipe(server)
    assert set(re.findall(r"\w+\.(?:html|xml)", block.partition(command)[2])) == kept
    assert execute(command).returncode == 1
    assert [name for name in kept if not Path(name).is_file()] == []


def workflow():
    """GitHub's recipe, with the steps that other sections add to it."""
    pages = (read(ROOT / "docs" / name) for name in ("ci.md", "adopting.md"))
    further = re.findall(r"```yaml\n(      - .*?)```", "".join(pages), re.DOTALL)
    return recipe("GitHub Actions")[0].removeprefix("yaml\n") + "".join(further)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_passes_the_workflow():
    command = ["actionlint", write("artifacts.yml", workflow())]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stdout) == (0, "")


@pytest.mark.skipif(os.name == "nt", reason="the workflow runs on Linux")
@pytest.mark.parametrize(
    ("has_goldens", "is_accepted"), [(True, True), (True, False), (False, True)]
)
def test_the_workflow_fails_only_for_a_change_that_was_not_accepted(
    ipuart, monkeypatch, has_goldens, is_accepted
):
    git("init", "--initial-branch=main")
    for size, is_recorded in ((64, has_goldens), (32, is_accepted)):
        git("update-ref", "refs/remotes/origin/main", "HEAD", check=False)
        write("build/a.csv", f"id,lower,upper,size,offset\na,0,9,{size},0\n")
        if is_recorded:
            ipuart("accept", "build")
        git("add", "--all")
        git("commit", "--message=Build")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    steps = re.findall(r"run: ((?:pytest|ipuart) .*)", recipe("GitHub Actions")[0])
    statuses = [subprocess.run(["bash", "-ec", step], check=False).returncode for step in steps]
    assert statuses == [0 if is_accepted else 1, 0, 0]
    assert ("alloc.resized" in read(Path("summary.md"))) == has_goldens


@pytest.mark.usefixtures("faulty_build")
def test_the_junit_file_holds_every_item_and_each_failures_whole_message():
    _, command = recipe("GitLab")
    assert "3 more failures in a line each" in execute(command).stdout
    cases = {
        (case.get("classname"), case.get("name")): case.findtext("failure")
        for case in ElementTree.parse("junit.xml").iter("testcase")
    }
    failures = [text for text in cases.values() if text]
    assert (len(cases), len(failures)) == (16, 8)
    assert all("\n" in text for text in failures)
    assert "next: Make one step wait" in cases["build.allreduce.xml", "check"]
    assert "suspect  collective.waits" in cases["build.allreduce.xml", "golden"]


def test_the_rule_table_is_true():
    page = ROOT / "docs" / "rules.md"
    start, separator, table = read(page).partition("| --- | --- | --- |\n")
    true = "".join(f"| `{r.name}` | {r.severity} | {r.broken_when} |\n" for r in rules())
    if manual.IS_WRITING:
        write(page, start + separator + true)
    else:
        assert table == true


def listed_in(name):
    """The names in the first column of the page's tables."""
    cells = re.findall(r"^\| (.*?) \|", read(ROOT / "docs" / name), re.MULTILINE)
    return set(re.findall(r"`(.*?)`", "".join(cells)))


def test_the_list_of_facts_is_complete():
    assert listed_in("facts.md") == {fact for kind in BUILT_IN for fact in kind.declared_facts}


def test_the_list_of_changes_is_complete():
    of_kinds = [change for kind in BUILT_IN for change in kind.change_names]
    assert listed_in("changes.md") == {*GENERAL_CHANGES, *of_kinds}


def test_every_public_name_is_in_the_manual():
    text = "".join(map(read, PAGES))
    names = [*public_names]
    for kind in BUILT_IN:
        names += [kind.fixture, *kind.expectations]
    assert [name for name in names if not re.search(rf"`{re.escape(name)}[`(]", text)] == []


def test_the_example_build_is_the_generators_and_matches_its_goldens(ipuart, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    execute("python -m generators build")
    for other in ("examples/build", "golden"):
        assert is_no_drift(ipuart("diff", "build", ROOT / other), 8)
