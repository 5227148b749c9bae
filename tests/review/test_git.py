"""``ipuart diff --rev``, and goldens that two branches both changed."""

import shutil
from contextlib import chdir
from copy import deepcopy
from pathlib import Path
from random import Random

import pytest

from generators import alloc, builds, collective
from pytest_ipuart._store import git as our_git

from ..samples import SAMPLES
from ..support import configure, form, git, is_no_drift, says, stored, write
from .samples import buffer, log, table, words


def commit(ipuart, files):
    for name, content in files.items():
        write(f"build/{name}", content)
    assert ipuart("accept", "build").status == 0
    git("add", "golden")
    git("commit", "-m", "Record")


@pytest.fixture
def repository(ipuart):
    git("init", "--initial-branch=main")
    commit(ipuart, {"a.csv": buffer(), "dé f/b.json": words(1), "gone.csv": buffer()})
    git("switch", "--create", "work")
    Path("build/gone.csv").unlink()
    Path("golden/gone.csv.golden").unlink()
    commit(ipuart, {"dé f/b.json": words(2), "new.csv": buffer()})


def changed(ran):
    return {each["name"]: each["changes"][0]["change"] for each in ran.json["artifacts"]}


SINCE_MAIN = {
    "dé f/b.json": "patch.words",
    "gone.csv": "artifact.removed",
    "new.csv": "artifact.added",
}


@pytest.mark.parametrize("path", ["build", "golden"])
def test_the_goldens_of_a_revision_need_no_checkout(repository, ipuart, path):
    before = stored(), git("status", "--porcelain"), git("rev-parse", "HEAD")
    ran = ipuart("diff", "--rev", "main", path, "--format", "json")
    assert (ran.status, changed(ran)) == (1, SINCE_MAIN)
    assert is_no_drift(ipuart("diff", "--rev", "HEAD", path), 3)
    assert (stored(), git("status", "--porcelain"), git("rev-parse", "HEAD")) == before


def test_from_any_folder_for_a_part_and_with_no_goldens_on_disk(repository, ipuart, monkeypatch):
    configure('artifacts = "build"')
    shutil.rmtree("golden")
    monkeypatch.chdir("build/dé f")
    assert changed(ipuart("diff", "--rev", "HEAD~1", "--format", "json")) == SINCE_MAIN
    for part in (".", "b.json"):
        ran = ipuart("diff", "--rev", "main", part, "--format", "json")
        assert changed(ran) == {"dé f/b.json": "patch.words"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rev", "nope", "build"], "no revision 'nope'"),
        (["--rev=--output=x", "build"], "no revision '--output=x'"),
        (["--rev=", "build"], "no revision ''"),
        (["--rev", "main..work", "build"], "no revision"),
        (["--rev", "main:golden", "build"], "no revision"),
        (["--rev", "main", "build", "--golden", "other"], "other ... no goldens ... main"),
        (["--rev", "main", "golden", "build"], "only the new"),
        (["build"], "old and ... new"),
    ],
)
def test_a_wrong_call_says_why(repository, ipuart, arguments, message):
    ran = ipuart("diff", *arguments)
    assert (ran.status, says(ran.err, message)) == (2, True)


def test_with_no_repository_or_no_git(ipuart, monkeypatch):
    write("build/a.csv", buffer())
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(Path.cwd().parent))
    ran = ipuart("diff", "--rev", "main", "build")
    assert (ran.status, "git cannot read" in ran.err) == (2, True)
    monkeypatch.setenv("PATH", "")
    ran = ipuart("diff", "--rev", "main", "build")
    assert (ran.status, says(ran.err, "git ... be run")) == (2, True)


def test_a_broken_golden_in_history_is_named_with_its_revision(repository, ipuart):
    write("golden/a.csv.golden", form(buffer())[:99])
    git("commit", "--all", "-m", "Break")
    ran = ipuart("diff", "--rev", "HEAD", "build")
    assert (ran.status, "HEAD:golden/a.csv.golden: " in ran.out) == (1, True)


def edited(dump, *edits):
    dump = deepcopy(dump)
    for edit in edits:
        edit(dump)
    return dump


def one_more_step(dump):
    builds.insert_step(dump, 3)


@pytest.fixture(params=["merge", "diff3", "staged", "markers alone"])
def conflict(request, pytester, ipuart):
    """One branch shrank a buffer, the other inserted a step, and tile 1 has a bug of its own."""

    def build(*edits):
        return {f"t{n}.json": edited(alloc.tile(n, 40), *edits) for n in range(3)}

    git("init", "--initial-branch=main")
    commit(ipuart, build())
    git("switch", "--create", "other")
    commit(ipuart, build(one_more_step))
    git("switch", "main")
    commit(ipuart, build(builds.shrink_lasting_value))
    style = "diff3" if request.param == "diff3" else "merge"
    git("-c", f"merge.conflictStyle={style}", "merge", "other", check=False)
    if request.param == "staged":
        git("add", "golden")
    if request.param == "markers alone":
        Path(".git").rename("elsewhere")
    assert all(b"<<<<<<<" in text for text in stored().values())
    merged = build(one_more_step, builds.shrink_lasting_value)
    builds.end_early(merged["t1.json"])
    for name, dump in merged.items():
        write(f"build/{name}", dump)


def test_the_update_that_resolves_a_conflict_reports_what_neither_side_had(conflict, pytester):
    assert pytester.runpytest("--ipu-artifacts=build").ret == 1
    result = pytester.runpytest("--ipu-artifacts=build", "--snapshot-update")
    result.stdout.fnmatch_lines(
        ["suspect  alloc.shorter  t1.json: request *", "goldens: 3 updated"]
    )
    result.stdout.no_re_match_line(r".*alloc\.(resized|steps)")
    pytester.runpytest("--ipu-artifacts=build").assert_outcomes(passed=6)


@pytest.mark.parametrize("conflict", ["merge"], indirect=True)
def test_the_clean_conflicts_can_be_resolved_alone(conflict, ipuart):
    groups = ipuart("diff", "golden", "build", "--format", "json").json["groups"]
    assert [(g["change"], len(g["artifacts"])) for g in groups] == [
        ("alloc.shorter", 1),
        ("artifact.merged", 3),
    ]
    assert ipuart("accept", "build", "--only", "artifact.merged").status == 1
    assert [name for name, text in stored().items() if b"<<<<<<<" in text] == ["t1.json.golden"]


STAGE, COMMIT = ["add", "golden"], ["commit", "--message=Merge"]


@pytest.mark.parametrize(
    "steps",
    [
        [["merge", "main"]],
        [["merge", "main"], STAGE],
        [["rebase", "main"], STAGE],
        [["cherry-pick", "main"], STAGE],
        [["merge", "main"], STAGE, COMMIT, ["update-index", "--clear-resolve-undo"]],
    ],
    ids=["open", "staged", "rebase", "cherry-pick", "committed"],
)
def test_a_merge_that_loses_one_sides_fix_is_not_clean(ipuart, steps):
    git("init", "--initial-branch=main")
    commit(ipuart, {"a.csv": buffer(upper=6)})
    git("branch", "other")
    commit(ipuart, {"a.csv": buffer(upper=9)})
    git("switch", "other")
    commit(ipuart, {"a.csv": buffer(32, upper=6)})
    for step in steps:
        git(*step, check=False)
    ran = ipuart("accept", "build", "--only", "artifact.merged")
    assert (ran.status, "alloc.resized" in ran.out) == (1, False)
    assert says(ran.out, "ends ... 5 ... 8 ... undoes")
    write("build/a.csv", buffer(upper=9))
    assert says(ipuart("diff", "golden", "build").out, "alloc.resized ... undoes")
    write("build/a.csv", buffer(32, upper=9))
    assert ipuart("accept", "build", "--only", "artifact.merged").status == 0


@pytest.fixture
def new_to_both(ipuart, monkeypatch):
    def run(ours, theirs, merged, base=None):
        stages = [base and form(base), form(ours), form(theirs)]
        monkeypatch.setattr(our_git, "merging", lambda _: stages if base else [None] * 3)
        sides = (b"<<<<<<< HEAD\n", form(ours), b"=======\n", form(theirs), b">>>>>>> other\n")
        write("golden/a.golden", b"".join(sides))
        write("build/a", merged)
        (found,) = ipuart("diff", "golden", "build", "--format", "json").json["artifacts"]
        return [each for each in found["changes"] if each["change"] != "artifact.merged"]

    return run


def edit_row(rng, rows, name):
    _, lower, upper, size, offset = rows[name]
    rows[name] = rng.choice([
        (name, lower, upper, size + 4, offset),
        (name, lower, upper - 1, size, offset),
        (name, lower, upper + 1, size, offset),
        (name, lower, upper, size, offset + 256),
        None,
    ])  # fmt: skip


@pytest.mark.parametrize("seed", range(40))
def test_edits_of_either_side_are_not_reported_and_a_third_is(new_to_both, seed):
    rng = Random(seed)
    base = {f"b{n}": (f"b{n}", 10 * n, 10 * n + 5, 8 * n + 8, 1000 * n) for n in range(12)}
    ours, theirs, third = rng.sample(sorted(base), 3)
    edits = dict(base)
    for name in (ours, theirs, third):
        edit_row(rng, edits, name)

    def with_edits(*names):
        return table(*filter(None, (base | {name: edits[name] for name in names}).values()))

    sides = with_edits(ours), with_edits(theirs)
    assert new_to_both(*sides, with_edits(ours, theirs), with_edits()) == []
    (change,) = new_to_both(*sides, with_edits(ours, theirs, third), with_edits())
    assert "\n" not in change["message"]
    assert f"steps {base[third][1]}-" in change["message"]


def ring(*edited_gpus):
    algo = collective.ring_allreduce(4)
    for gpu in edited_gpus:
        algo["gpus"][gpu]["blocks"][0]["steps"][0]["srcoff"] += 4
    return collective.to_xml(algo)


def calls(*edited_tiles):
    table = {"calls": [words(1)["calls"][0] | {"tile": tile} for tile in range(4)]}
    for tile in edited_tiles:
        table["calls"][tile]["words"] = 5
    return table


def compilations(*edited_runs):
    return log(*(50 + run if run in edited_runs else run + 1 for run in range(3)))


@pytest.mark.parametrize(
    ("make", "change"),
    [(ring, "collective.steps"), (calls, "patch.words"), (compilations, "partition.offload")],
)
def test_so_it_is_for_every_kind(new_to_both, make, change):
    assert new_to_both(make(0), make(1), make(0, 1)) == []
    assert [each["change"] for each in new_to_both(make(0), make(1), make(0, 1, 2))] == [change]


def test_a_buffer_that_one_side_added_and_the_merge_changed_is_reported(new_to_both):
    def with_new(upper):
        return buffer() + f"y,2,{upper},8,5000\n"

    assert new_to_both(buffer(32), with_new(7), buffer(32) + "y,2,7,8,5000\n") == []
    assert "alloc.shorter" in [
        c["change"] for c in new_to_both(buffer(32), with_new(7), with_new(5))
    ]


@pytest.mark.parametrize(
    ("merged", "lost"),
    [
        (buffer(32, upper=9), []),
        (buffer(32, upper=6), ["alloc.shorter"]),
        (buffer(upper=9), ["alloc.resized"]),
    ],
)
def test_with_no_base_a_build_that_is_just_one_side_has_lost_the_other(new_to_both, merged, lost):
    found = new_to_both(buffer(32, upper=6), buffer(upper=9), merged)
    assert set(lost) <= {each["change"] for each in found}
    assert bool(found) == bool(lost)


@pytest.mark.parametrize("submodule", ["golden", "golden/sub", "third"])
def test_a_revision_follows_the_link_to_a_submodule(ipuart, tmp_path_factory, submodule):
    def record(size):
        write("build/sub/a.csv", buffer(size))
        assert ipuart("accept", "build").status == 0
        for where in (submodule, "."):
            git("-C", where, "add", "--all")
            git("-C", where, "commit", "--message=Record")

    store = tmp_path_factory.mktemp("store")
    git("-C", store, "init", "--initial-branch=main")
    git("-C", store, "commit", "--allow-empty", "--message=Start")
    git("init", "--initial-branch=main")
    git("-c", "protocol.file.allow=always", "submodule", "add", store, submodule)
    configure('golden = "third/golden"' if submodule == "third" else "")
    record(32)
    git("tag", "v1")
    git("switch", "--create", "work")
    record(16)
    for revision in ("main", "v1"):
        ran = ipuart("diff", "--rev", revision, "build", "--format", "json")
        assert changed(ran) == {"sub/a.csv": "alloc.resized"}
    assert is_no_drift(ipuart("diff", "--rev", "HEAD", "build"), 1)
    with chdir(submodule):
        assert ipuart("diff", "--rev", "main").status == 1
    git("submodule", "deinit", "--all")
    ran = ipuart("diff", "--rev", "main", "build")
    assert (ran.status, "git submodule update" in ran.err) == (2, True)


def test_a_project_that_is_a_submodule_has_its_own_revisions(
    repository, ipuart, monkeypatch, tmp_path_factory
):
    own, outer = Path.cwd(), tmp_path_factory.mktemp("outer")
    git("-C", outer, "init", "--initial-branch=main")
    git("-C", outer, "-c", "protocol.file.allow=always", "submodule", "add", own, "inner")
    git("-C", outer, "commit", "--message=Add")
    monkeypatch.chdir(outer / "inner")
    assert (
        changed(ipuart("diff", "--rev", "origin/main", "golden", "--format", "json")) == SINCE_MAIN
    )


def test_no_tolerance_passes_a_conflict_and_no_cache_hit_resolves_one(new_to_both, ipuart):
    configure('tolerate = [{ changes = ["artifact.merged", "partition.offload"] }]')
    new_to_both(log(5), log(6), log(6))
    assert ipuart("diff", "golden", "build").status == 1
    write("build/a", SAMPLES["log"].partition("Compile mode")[0].rpartition("\n")[0] + "\n")
    ran = ipuart("accept", "build")
    assert (ran.status, "cache hit" in ran.out, b"<<<<<<<" in stored()["a.golden"]) == (
        1,
        True,
        True,
    )
