import json
import sys
from pathlib import Path

import pytest

from generators import alloc, builds
from generators.patch import call

from ..samples import SAMPLES
from ..support import configure, form, git, is_no_drift, write


def words(number, **more):
    return {"calls": [call(words=number, **more)]}


def test_json_output_has_only_what_differs(ipuart):
    for name, content in {
        "old/same": words(1),
        "new/same": words(1),
        "old/a/t": words(4),
        "new/a/t": words(5),
    }.items():
        write(name, content)
    ran = ipuart("diff", "old", "new", "--format", "json")
    (result,) = ran.json["artifacts"]
    assert (ran.status, ran.json["drift"], result["name"], result["facts"]["words"]) == (
        1,
        True,
        "a/t",
        [4, 5],
    )
    assert [(c["change"], c["tolerated"]) for c in result["changes"]] == [("patch.words", False)]
    lists = ("artifacts", "groups", "new_errors", "fixed_errors", "totals")
    same = ipuart("diff", "old", "--format", "json", "old").json
    assert same == {"drift": False, **{key: [] for key in lists}}


def test_facts_come_first_with_difference_and_percent(ipuart):
    lines = ipuart("diff", write("old", words(200)), write("new", words(150))).out.splitlines()
    assert lines[1] == "  words: 200 -> 150 (-50, -25.0%, better)"


@pytest.mark.parametrize("sample", SAMPLES)
def test_either_side_may_be_a_golden_even_reformatted(ipuart, sample):
    write("build/a", SAMPLES[sample])
    write(
        "golden/a.golden", json.dumps(json.loads(form(SAMPLES[sample])), indent=3, sort_keys=True)
    )
    write("golden/README.md", "notes")
    for sides in (("golden", "build"), ("build", "golden"), ("golden/a.golden", "build/a")):
        assert is_no_drift(ipuart("diff", *sides), 1)


def test_a_golden_is_known_by_its_name_in_the_goldens_folder(ipuart):
    configure('tolerate = [{ path = "/a/t", changes = ["patch.words", "artifact.removed"] }]')
    old, new = write("old.golden", form(words(1))), write("golden/a/t.golden", form(words(2)))
    for sides in ((old, new), (new, "/dev/null")):
        ran = ipuart("diff", *sides, "--format", "json")
        assert (ran.status, ran.json["artifacts"][0]["name"]) == (0, "a/t")


def test_files_that_come_go_or_break_are_drift(ipuart):
    files = {
        "old/gone": words(1),
        "new/new": words(1),
        "old/cut": words(1),
        "new/cut": '{"calls": [',
        "old/wiped": words(1),
        "new/wiped": "",
    }
    for name, content in files.items():
        write(name, content)
    found = {
        a["name"]: a["changes"][0]["change"]
        for a in ipuart("diff", "old", "new", "--format", "json").json["artifacts"]
    }
    assert found == {
        "gone": "artifact.removed",
        "new": "artifact.added",
        "cut": "input.unreadable",
        "wiped": "input.unreadable",
    }


def test_dumps_of_one_tile_are_compared_as_a_set(ipuart):
    dumps = [alloc.tile(3, 20, seed) for seed in range(3)]
    for number, dump in enumerate(dumps):
        write(f"old/tile-3-{number:016x}.json", dump)
        write(f"new/tile-3-{99 - number:016x}.json", dump)
    assert ipuart("diff", "old", "new").status == 0
    for number in (0, 2):
        builds.shrink_largest_value(dumps[number])
        write(f"new/tile-3-{99 - number:016x}.json", dumps[number])
    (result,) = ipuart("diff", "old", "new", "--format", "json").json["artifacts"]
    assert (result["name"], [c["change"] for c in result["changes"]]) == (
        "tile-3.json",
        ["alloc.resized"] * 2,
    )


@pytest.mark.parametrize(
    ("budget", "passing", "failing"),
    [
        ('"+2%"', [102, 1], [103]),
        ('"-2%"', [98, 900], [97]),
        ('"2%"', [98, 102], [97, 103]),
        ("5", [95, 105], [94, 106]),
        ('"+5"', [105, 1], [106]),
    ],
)
def test_budgets(ipuart, budget, passing, failing):
    configure(f'tolerate = [{{ changes = ["patch.words"], within = {{ words = {budget} }} }}]')
    for number in passing + failing:
        ran = ipuart("diff", write("old", words(100)), write("new", words(number)))
        assert ran.status == (number in failing)
        assert (
            "not tolerated: words" if number in failing else "patch.words (tolerated)"
        ) in ran.out


@pytest.mark.parametrize(
    "entry",
    [
        'changes = ["patch.words"]',
        'changes = ["patch.words", "patch.moved"], path = "other"',
        'changes = ["patch.words", "patch.moved"], within = { offload = 1 }',
    ],
)
def test_a_tolerance_covers_only_what_it_names_and_can_measure(ipuart, entry):
    configure(f"tolerate = [{{ {entry} }}]")
    assert (
        ipuart("diff", write("old", words(1)), write("new", words(2, address=0x62000))).status == 1
    )


def test_a_budget_holds_for_every_compilation(ipuart):
    configure('tolerate = [{ changes = ["partition.offload"], within = { offload = "-1%" } }]')
    old = write("old", SAMPLES["log"] * 2)
    for nodes, status in (("392", 0), (" 93", 1)):
        assert (
            ipuart(
                "diff",
                old,
                write("new", SAMPLES["log"].replace("   393", f"   {nodes}") + SAMPLES["log"]),
            ).status
            == status
        )


def test_markdown_keeps_artifact_text_inside_code(ipuart):
    hostile = words(2, helper="``` <img src=x> @team [a](b)")
    out = ipuart("diff", write("old", words(1)), write("a`b", hostile), "--format", "markdown").out
    assert "### `` a`b ``" in out
    assert "| `words` | 1 | 2 | +1, +100.0%, worse |" in out
    assert "<img" not in out
    assert "@team" in out
    assert all("@team" not in outside for outside in out.split("````")[::2])


def test_as_git_difftool():
    git("init")
    write("golden/a.golden", form(words(1)))
    git("add", ".")
    git("commit", "-m", "Record")
    write("golden/a.golden", form(words(3)))
    write("golden/b.golden", form(words(1)))
    git("add", ".")
    python = Path(sys.executable).as_posix()
    tool = f'difftool.ipuart.cmd="{python}" -m pytest_ipuart diff "$LOCAL" "$REMOTE"'
    for mode in ("--no-prompt", "--dir-diff"):
        out = git("-c", tool + " || true", "difftool", "--tool=ipuart", mode, "HEAD")
        assert "words 1 -> 3" in out
        assert "artifact.added" in out


def test_a_stray_golden_does_not_stand_in_for_an_artifact(ipuart):
    for name in ("golden/a.golden", "golden/b.golden", "build/b.golden"):
        write(name, form(words(1)))
    write("build/a", words(1))
    (gone,) = ipuart("diff", "golden", "build", "--format", "json").json["groups"]
    assert (gone["change"], gone["artifacts"]) == ("artifact.removed", ["b"])


def test_a_part_of_the_build_is_held_to_its_part_of_the_goldens(ipuart):
    configure('artifacts = "build"')
    for name in ("a", "x/b"):
        write(f"build/{name}", words(1))
        write(f"golden/{name}.golden", form(words(1)))
    write("build/y/c", words(1))
    assert is_no_drift(ipuart("diff", "golden", "build/x"), 1)
    assert "artifact.added" in ipuart("diff", "golden", "build/y").out
