import csv
import io
import json
import shutil
from pathlib import Path
from random import Random

import pytest

from generators import alloc, builds, partition
from pytest_ipuart._store import git as our_git
from pytest_ipuart._store import golden_format

from ..samples import SAMPLES
from ..support import artifact, configure, form, git, golden_of, says, write

CAPACITY = 1000


@pytest.fixture(autouse=True)
def _repository(_own_folder):
    git("init", "--initial-branch=main")


def golden(headroom, offset=0):
    size = CAPACITY - headroom
    table = f"id,lower,upper,size,offset\nx,0,1,{size},{offset}\n"
    return form(artifact(table, name=f"table.{CAPACITY}.csv"))


def commit(subject, folder="golden", **goldens):
    """Each golden by its headroom, or its content. None deletes it."""
    for name, content in goldens.items():
        path = Path(folder, f"{name}.csv.golden")
        if content is None:
            path.unlink(missing_ok=True)
        else:
            write(path, golden(content) if isinstance(content, int) else content)
    git("add", "--all")
    git("commit", "--allow-empty", f"--message={subject}")


def log(ipuart, *arguments, fact="headroom_bytes"):
    commits = ipuart("log", fact, *arguments, "--format", "json").json["commits"]
    return [(each["subject"], each["min"], each["max"], each["total"]) for each in commits]


def test_it_shows_in_which_commit_a_fact_moved_by_how_much_and_where(ipuart):
    commit("first", a=500, b=300)
    commit("moved only", a=golden(500, offset=8))
    commit("nothing")
    commit("grown", b=100)
    shutil.rmtree("golden")
    assert log(ipuart) == [("grown", 100, 500, 600), ("first", 300, 500, 800)]
    latest = ipuart("log", "headroom_bytes", "--format", "json").json["commits"][0]
    assert latest["commit"] == git("rev-parse", "HEAD").strip()
    assert latest["date"].startswith(git("log", "-1", "--format=%as").strip())
    assert latest["moves"] == [{"name": "b.csv", "old": 300, "new": 100}]
    out = ipuart("log", "headroom_bytes").out
    assert "  lowest  █▁  300 -> 100 (-200, -66.7%, worse)\n" in out
    assert "  b.csv: 300 -> 100 (-200, -66.7%, worse)\n" in out
    assert git("status", "--short").count(" D ") == 2


@pytest.mark.parametrize("seed", range(4))
def test_it_agrees_with_replaying_each_commit(ipuart, seed):
    rng, state, expected = Random(seed), {}, []
    for number in range(12):
        edits = {name: rng.choice([None, 1, 2, 2, 3]) for name in rng.sample("abc", 2)}
        commit(str(number), **edits)
        before, state = state, {k: v for k, v in (state | edits).items() if v is not None}
        if state != before:
            values = list(state.values())
            levels = (min(values), max(values), sum(values)) if values else (None,) * 3
            expected.insert(0, (str(number), *levels))
    assert log(ipuart) == expected


def test_each_distinct_file_is_read_once(ipuart, monkeypatch):
    for number, headroom in enumerate([1, 2, 1, 2]):
        commit(str(number), a=headroom, b=1)
    asked, real = [], our_git.each_content
    monkeypatch.setattr(our_git, "each_content", lambda at, ids: asked.extend(ids) or real(at, ids))
    assert (len(log(ipuart)), len(asked)) == (4, 2)


@pytest.mark.parametrize(
    "pattern",
    [
        "tile-1.json",
        "tile-1-*.json",
        "golden/chip/tile-1.json.golden",
        "build/chip/tile-1-0123456789abcdef.json",
        "chip/*1.json",
    ],
)
def test_a_pattern_may_be_a_name_or_a_path(ipuart, pattern):
    configure('artifacts = "build"')
    for number in (1, 2):
        builds.write_tile(Path("build/chip"), alloc.tile(number, 8))
    ipuart("accept")
    commit("first")
    assert log(ipuart, pattern, fact="tile") == [("first", 1, 1, 1)]


def test_a_merge_counts_as_one_change(ipuart):
    commit("first", a=5, b=5)
    git("switch", "--create", "side")
    commit("on the side", a=4)
    commit("on the side again", a=3)
    git("switch", "main")
    commit("on main", b=9)
    git("merge", "side", "--message=merged")
    assert log(ipuart) == [("merged", 3, 9, 12), ("on main", 5, 9, 14), ("first", 5, 5, 10)]


def test_a_project_below_the_top_of_the_repository(ipuart, monkeypatch):
    commit("other", folder="golden", a=9)
    commit("ours", folder="sub dir/kept", a=5)
    monkeypatch.chdir("sub dir")
    assert log(ipuart, "--golden", "kept") == [("ours", 5, 5, 5)]
    monkeypatch.setenv("GIT_DIR", git("rev-parse", "--absolute-git-dir").strip())  # as in a hook
    assert log(ipuart, "--golden", "kept") == [("ours", 5, 5, 5)]


def test_a_name_that_looks_like_a_pattern_means_itself(ipuart):
    commit("first", **{"[x]": 5, "y": 6})
    assert log(ipuart, "[x].csv") == [("first", 5, 5, 5)]


def test_a_golden_reads_the_same_however_it_was_saved(ipuart):
    commit("first", a=5)
    commit("crlf", a=golden(5).replace(b"\n", b"\r\n"))
    commit("formatted", a=json.dumps(json.loads(golden(5)), indent=2, sort_keys=True))
    commit("brief", a=golden_format.dump([golden_format.members_in(golden(5))[0].brief()]))
    commit("another tool's", b="expected output")
    assert log(ipuart) == [("first", 5, 5, 5)]


def joined(*goldens):
    return golden_format.dump([each for text in goldens for each in golden_format.members_in(text)])


def test_every_module_counts_and_of_a_tiles_dumps_the_worst(ipuart):
    for subject, headrooms in {
        "first": (4, 6, 9),
        "smallest gone": (6, 9),
        "grown": (7, 9),
    }.items():
        content = joined(*map(golden, headrooms))
        write("golden/tile-1.json.golden", content)
        commit(subject, modules=content)
    assert log(ipuart, "tile-1.json") == [
        ("grown", 7, 7, 7), ("smallest gone", 6, 6, 6), ("first", 4, 4, 4),
    ]  # fmt: skip
    assert log(ipuart, "modules.csv") == [
        ("grown", 7, 9, 16), ("smallest gone", 6, 9, 15), ("first", 4, 9, 19),
    ]  # fmt: skip
    commits = ipuart("log", "headroom_bytes", "modules.csv", "--format", "json").json["commits"]
    moves = [[(move["old"], move["new"]) for move in each["moves"]] for each in commits[:2]]
    assert moves == [[(6, 7)], [(4, None)]]


def test_every_compilation_counts(ipuart):
    for subject, on_cpu in {"first": (1, 2), "swapped": (2, 1), "one more": (7, 2, 1)}.items():
        runs = (partition.render(partition.classifier(cpu=n)) for n in on_cpu)
        commit(subject, a=form("".join(runs)))
    assert log(ipuart, fact="cpu_ops") == [
        ("one more", 1, 7, 10), ("swapped", 1, 2, 3), ("first", 1, 2, 3),
    ]  # fmt: skip
    latest = ipuart("log", "cpu_ops", "--format", "json").json["commits"][0]
    assert latest["moves"] == [
        {"name": "a.csv", "old": None, "new": 7, "part": "compilation 1 of 3"}
    ]
    assert log(ipuart, fact="compilations") == [("one more", 3, 3, 3), ("first", 2, 2, 2)]


@pytest.mark.parametrize("name", SAMPLES)
def test_the_facts_lines_hold_what_a_full_parse_gives(name):
    for text in (golden_of(SAMPLES[name]), joined(golden_of(SAMPLES[name]), golden(1))):
        parsed = [part for each in golden_format.parse(text.decode()) for part in each.measured]
        has_parts = any(each.kind == "partition" for each in parsed)
        assert golden_format.facts_in(text) == (None if has_parts else parsed)


@pytest.mark.parametrize("content", [b"<<<<<<< ours\n" + golden(4), b""], ids=["merge", "empty"])
def test_a_golden_that_cannot_be_read_moves_nothing_and_is_noted(ipuart, content):
    commit("first", a=5)
    commit("botched", a=content)
    commit("mended", a=5)
    assert log(ipuart) == [("first", 5, 5, 5)]
    assert says(ipuart("log", "headroom_bytes").err, "1 version ... read")


def test_a_shallow_clone_says_that_it_lacks_commits(ipuart, monkeypatch):
    commit("first", a=5)
    commit("second", a=4)
    git("clone", "--depth=1", Path.cwd().as_uri(), "clone")
    monkeypatch.chdir("clone")
    assert log(ipuart) == [("second", 4, 4, 4)]
    assert "git fetch --unshallow" in ipuart("log", "headroom_bytes").err
    assert "git fetch --unshallow" in ipuart("log", "headroom_bytes", "deleted.csv").err


def test_a_fact_that_is_no_number_has_moves_and_no_levels(ipuart):
    commit("first", a=form(SAMPLES["log"]))
    commit("second", a=form(SAMPLES["log"].replace("Nx4", "4x4")))
    assert log(ipuart, fact="target") == [("second", None, None, None), ("first", None, None, None)]
    assert "Nx4_Overlay -> AMD_AIE2_4x4" in ipuart("log", "target").out


def test_a_subject_stays_text(ipuart):
    commit('=cmd("x"), \x1b[2J', a=5)
    (row,) = csv.DictReader(io.StringIO(ipuart("log", "headroom_bytes", "--format=csv").out))
    assert (row["subject"], row["total"]) == ('\'=cmd("x"), \\x1b[2J', "5")
    assert "\x1b" not in ipuart("log", "headroom_bytes").out


def test_a_long_history_is_cut_and_its_plot_keeps_the_worst(ipuart):
    for number in range(45):
        commit(str(number), a=1 if number == 8 else 900 + number % 2)
    out = ipuart("log", "headroom_bytes").out
    assert (out.count("▁"), out.count("█")) == (1, 39)
    assert says(out.splitlines()[-1], "30 older ... -v")
    assert ipuart("log", "headroom_bytes", "-v").out.count("a.csv") == 45


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["headroom"], "'headroom' ... 'headroom_bytes'"),
        (["offload"], "none ... offload"),
        (["tile"], "tile ... unknown"),
        (["headroom_bytes", "z*"], "z* ... a.csv"),
        (["headroom_bytes", "!"], ".gitignore pattern"),
        (["headroom_bytes", "--golden", "other"], "no commit ... other"),
    ],
)
def test_an_empty_answer_is_a_wrong_call(ipuart, arguments, words):
    commit("first", a=5)
    ran = ipuart("log", *arguments)
    assert (ran.status, says(ran.err, words)) == (2, True)


def test_no_commit_and_no_repository_are_wrong_calls(ipuart, monkeypatch):
    assert "no commit" in ipuart("log", "tile").err
    Path(".git").rename("away")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(Path.cwd().parent))
    ran = ipuart("log", "tile")
    assert (ran.status, "git cannot read" in ran.err) == (2, True)


def test_a_path_in_the_recorded_artifacts_folder_names_its_golden(ipuart):
    write(f"build/table.{CAPACITY}.csv", "id,lower,upper,size,offset\nx,0,1,900,0\n")
    assert ipuart("accept", "build").status == 0
    commit("first")
    assert log(ipuart, f"build/table.{CAPACITY}.csv") == [("first", 100, 100, 100)]
