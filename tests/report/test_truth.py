"""What the report says of the run. These read its data, and need no browser."""

import re
import shutil
from pathlib import Path

import pytest

from generators import alloc, builds

from ..samples import MORE_WORDS, OFF_THE_CHIP, SAMPLES
from ..support import configure, git, report_data, says, write

OWN = "from pytest_ipuart import assert_partition\n"


@pytest.fixture
def run(pytester):
    """pytest on the example build, whose goldens are recorded, and the page that it writes."""
    builds.example(Path("build"))
    pytester.runpytest("--ipu-artifacts=build", "--snapshot-update")

    def run(*arguments, status):
        result = pytester.runpytest("--ipu-artifacts=build", "--ipu-report=r.html", *arguments)
        assert result.ret == status
        return report_data("r.html", with_run=True)

    return run


@pytest.fixture
def page(ipuart):
    def page(*arguments, status):
        assert ipuart("report", *arguments, "-o", "r.html").status == status
        return report_data("r.html", with_run=True)

    return page


def verdict(data):
    return data["verdict"]["tone"], data["verdict"]["text"]


def has_verdict(data, tone, words):
    return data["verdict"]["tone"] == tone and says(data["verdict"]["text"], words)


def statuses(data):
    return {each["name"]: each["status"] for each in data["artifacts"]}


def rebuild(variant):
    shutil.rmtree("build")
    builds.example(Path("build"), variant)


def tile(number, *, seed=0, changed=False, folder="build"):
    dump = alloc.tile(number, 20, seed)
    if changed:
        builds.shrink_lasting_value(dump)
    return builds.write_tile(Path(folder), dump)


def test_a_run_in_which_all_passed_is_green(run):
    write("test_own.py", "def test_it(ipu_patches): assert ipu_patches.calls")
    data = run(status=0)
    assert verdict(data) == ("ok", "Nothing failed")
    assert data["counts"] == ["8 artifacts checked", "8 goldens compared", "1 test passed"]


@pytest.mark.parametrize("workers", [[], ["-n2"]], ids=["alone", "xdist"])
@pytest.mark.parametrize(
    ("test", "headline", "words"),
    [
        ("(ipu_partition): assert_partition(ipu_partition, max_cpu_ops=1)", "1 test", "cpu_ops"),
        ("(ipu_alloc): assert ipu_alloc.tile != 2", "1 test", "assert 2 != 2"),
        ("(ipu_patches, ipu_snapshot): assert ipu_patches == ipu_snapshot", "1 test", "no golden"),
        ("(no_such_fixture): pass", "1 test", "no_such_fixture"),
        ("(): pass\nimport no_such_module", "1 collection error", "no_such_module"),
    ],
    ids=["assertion", "fixture", "snapshot", "set-up", "collection"],
)
def test_a_users_own_failure_is_shown(run, pytester, test, headline, words, workers):
    write("test_own.py", f"{OWN}def test_it{test}")
    arguments = ["--ipu-artifacts=build", "--ipu-report=r.html", *workers]
    assert pytester.runpytest(*arguments).ret in (1, 2)
    data = report_data("r.html")
    (failure,) = data["tests"]
    assert (data["verdict"]["tone"], headline in data["verdict"]["text"]) == ("error", True)
    assert failure["name"].startswith("test_own.py")
    assert words in "\n".join(failure["lines"])


@pytest.mark.parametrize(
    "hook",
    [
        "def pytest_sessionfinish(session): session.exitstatus = 1",
        "@pytest.hookimpl(wrapper=True)\n"
        "def pytest_sessionfinish(session):\n    yield\n    session.exitstatus = 1",
    ],
    ids=["hook", "wrapper"],
)
def test_a_run_that_another_plugin_fails_is_not_green(run, hook):
    write("conftest.py", f"import pytest\n{hook}")
    assert has_verdict(run(status=1), "error", "run failed")


def test_an_interrupted_run_says_so(run):
    write("test_own.py", "import pytest\ndef test_it(): pytest.exit('enough')")
    assert has_verdict(run(status=2), "error", "interrupted")


def test_it_gives_the_time_the_commit_and_the_command(run, page):
    assert run(status=0)["run"]["commit"] is None
    git("init")
    git("add", "golden", "build")
    git("commit", "-m", "Record the goldens")
    commit = f"{git('rev-parse', '--short', 'HEAD').strip()} Record the goldens"
    told = run("-k", "not x y", status=4)["run"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC", told["time"])
    assert told["commit"] == commit
    assert told["command"].startswith("pytest --ipu-artifacts=build --ipu-report=r.html -k ")
    write("build/classifier.log", SAMPLES["log"] + "\n")
    told = page("build", status=0)["run"]
    assert told["command"] == "ipuart report build -o r.html"
    assert told["commit"] == f"{commit} (with uncommitted changes)"


@pytest.mark.parametrize(
    ("mistake", "arguments", "words"),
    [
        (lambda: shutil.rmtree("build"), [], "does not exist"),
        (lambda: configure("nonsense = 1"), [], "nonsense"),
        (lambda: write("conftest.py", "import no_such_module"), [], "refused or stopped"),
        (lambda: None, ["--no-such-option"], "refused or stopped"),
        (lambda: None, ["no_such_test.py"], ""),
    ],
    ids=["no build", "settings", "conftest", "option", "path"],
)
def test_no_green_page_outlasts_a_usage_error_of_pytest(run, mistake, arguments, words):
    assert run(status=0)["verdict"]["tone"] == "ok"
    mistake()
    data = run(*arguments, status=4)
    assert (data["verdict"]["tone"], data["artifacts"]) == ("error", [])
    assert words in "".join(data["notes"])


def test_no_green_page_outlasts_a_usage_error_of_the_command(run, page, ipuart):
    run(status=0)
    data = page("no-build", status=2)
    assert has_verdict(data, "error", "not finish")
    assert "no such file" in data["notes"][0]
    run(status=0)
    with pytest.raises(SystemExit):
        ipuart("report", "build", "--jobs=0", "-o", "r.html")
    assert has_verdict(report_data("r.html"), "error", "not finish")


def test_a_usage_error_replaces_no_other_file(pytester, ipuart):
    write("r.html", "<title>mine</title>")
    assert ipuart("report", "no-build", "-o", "r.html").status == 2
    assert pytester.runpytest("--ipu-artifacts=no-build", "--ipu-report=r.html").ret == 4
    assert Path("r.html").read_bytes() == b"<title>mine</title>"


@pytest.mark.parametrize("option", ["--collect-only", "--help", "--markers"])
def test_a_call_that_runs_nothing_keeps_the_page(run, option):
    assert run(status=0) == run(option, status=0)


def test_without_goldens_nothing_has_drifted(run, page):
    shutil.rmtree("golden")
    data = run(status=1)
    assert verdict(data) == ("missing", "8 without a golden")
    assert "0 goldens compared" in data["counts"]
    assert has_verdict(page("build", status=0), "unchecked", "nothing ... compared")


def test_goldens_that_are_missing_left_over_or_corrupt_are_no_drift(run):
    Path("golden/allreduce.xml.golden").unlink()
    Path("build/classifier.log").unlink()
    write("golden/tiles/tile-1.json.golden", '{"ipuart_golden": 1, "kind"')
    data = run(status=1)
    assert has_verdict(data, "missing", "1 without ... 1 golden without ... 1 golden not usable")
    assert "5 goldens compared" in data["counts"]
    assert "corrupt" in data["review"]["problems"][0]


@pytest.mark.parametrize("update", [[], ["--snapshot-update"]], ids=["compared", "not recorded"])
def test_drift_in_a_file_with_errors_is_drift(run, update):
    rebuild("faulty")
    data = run(*update, status=1)
    assert verdict(data) == ("error", "4 failed, 4 drifted (2 suspect)")
    assert {each["goldenStatus"] for each in data["artifacts"][:4]} == {"drift"}


def test_an_update_says_that_it_changed_goldens(run):
    rebuild("drifted")
    data = run("--snapshot-update", status=0)
    assert has_verdict(data, "ok", "4 goldens changed")
    assert says(data["review"]["lists"][0]["title"], "accepted ... 4 artifacts")


@pytest.mark.parametrize(
    ("selection", "status", "text"),
    [
        ("check", 0, "nothing ... compared"),
        ("golden", 0, "a part"),
        ("allreduce", 0, "a part"),
        ("check or allreduce", 0, "a part"),
        ("nothing_at_all", 5, "Nothing ... checked"),
    ],
)
def test_a_selection_is_not_green(run, selection, status, text):
    assert has_verdict(run("-k", selection, status=status), "unchecked", text)


def test_a_selection_that_leaves_out_only_an_item_with_no_file_is_not_green(run):
    configure('expect = [{ path = "tile-*.json", count = 5 }]')
    assert run("-k", "not expect", status=0)["verdict"]["tone"] == "unchecked"
    configure("")
    Path("build/allreduce.xml").unlink()
    assert run("-k", "not allreduce", status=0)["verdict"]["tone"] == "unchecked"


def test_a_part_of_a_build_is_not_green(run, page):
    configure('artifacts = "build"')
    assert page("build", status=0)["verdict"]["tone"] == "ok"
    assert page("build/tiles", status=0)["verdict"]["tone"] == "unchecked"


@pytest.mark.parametrize("selection", [["--lf"], ["-k", "golden"], ["-k", "golden", "-n2"]])
def test_a_run_of_comparisons_alone_keeps_its_figures(run, selection):
    rebuild("drifted")
    whole = run(status=1)["artifacts"][:4]
    part = run(*selection, status=1)["artifacts"][:4]
    for key in ("name", "status", "golden", "figures"):
        assert [each[key] for each in part] == [each[key] for each in whole]
    assert all(each["figures"] and "did not check" in each["leftOut"] for each in part)


def test_an_error_that_fails_a_comparison_alone_is_shown(run):
    rebuild("faulty")
    data = run("-k", "golden and tile-2", status=1)
    assert [(each["status"], list(each["tally"]["error"])) for each in data["artifacts"]] == [
        ("error", ["alloc.overlap"])
    ]


def test_a_run_that_compares_nothing_draws_no_golden(run):
    rebuild("drifted")
    figures = [f for each in run("-k", "check", status=0)["artifacts"] for f in each["figures"]]
    assert {figure["was"] for figure in figures if figure["type"] == "usage"} == {None}


@pytest.mark.parametrize("brief", ["", 'brief = ["*"]'])
@pytest.mark.parametrize("which", range(3))
def test_of_several_dumps_of_a_tile_the_changed_one_has_the_drift(ipuart, page, which, brief):
    configure(brief)
    files = [tile(3, seed=seed) for seed in range(3)]
    ipuart("accept", "build")
    files.pop(which).unlink()
    changed = tile(3, seed=which, changed=True)
    data = page("build", status=1)
    assert statuses(data) == {changed.name: "drift"} | {file.name: "ok" for file in files}
    assert verdict(data) == ("drift", "1 drifted")
    assert data["review"]["lists"][0]["groups"][0]["artifacts"] == [0]


def test_a_dump_that_is_gone_is_not_the_drift_of_the_one_that_is_left(ipuart, page):
    gone, left = tile(3), tile(3, seed=1)
    ipuart("accept", "build")
    gone.unlink()
    assert statuses(page("build", status=1)) == {"tile-3.json": "drift", left.name: "ok"}


def test_a_dump_that_cannot_be_read_is_no_fault_of_the_golden(ipuart, page):
    broken, sound = tile(3), tile(3, seed=1)
    ipuart("accept", "build")
    write(broken, broken.read_bytes()[:99])
    data = page("build", status=1)
    assert (verdict(data), list(statuses(data))) == (
        ("error", "1 failed"),
        [broken.name, sound.name],
    )
    assert "did not compare" in data["artifacts"][1]["leftOut"]


def grid_statuses(data):
    return {
        grid["of"]: {number: data["artifacts"][row]["status"] for row, number, _ in grid["cells"]}
        for grid in data["grids"]
    }


def test_a_tile_that_cannot_be_read_or_is_gone_keeps_its_place(ipuart, page):
    files = [tile(number) for number in range(3)]
    ipuart("accept", "build")
    write(files[1], files[1].read_bytes()[:99])
    files[2].unlink()
    data = page("build", status=1)
    assert grid_statuses(data) == {"tile-*.json": {0: "ok", 1: "error", 2: "orphan"}}
    assert has_verdict(data, "error", "1 failed, 1 golden without")


@pytest.mark.parametrize("name", ["{}/tile-{}.json", "{}-tile{}.json", "{}/t{:03}/alloc-v2.json"])
def test_each_model_has_a_grid_of_its_own(page, name):
    for model in ("bert1", "resnet50"):
        for number in range(3):
            write(Path("build", name.format(model, number)), alloc.tile(number, 8))
    grids = grid_statuses(page("build", status=0))
    assert [(of[:4], list(cells)) for of, cells in grids.items()] == [
        ("bert", [0, 1, 2]),
        ("resn", [0, 1, 2]),
    ]


@pytest.mark.parametrize("settings", ["", 'artifacts = "build"'])
@pytest.mark.parametrize(("number", "status"), [(0, 0), (1, 1)])
def test_one_file_is_held_to_its_golden(run, page, settings, number, status):
    configure(settings)
    rebuild("drifted")
    (file,) = Path("build/tiles").glob(f"tile-{number}-*")
    data = page(file, status=status)
    assert statuses(data) == {f"tiles/{file.name}": ["ok", "drift"][status]}


def test_one_file_with_no_golden_is_never_green(run, page):
    write("elsewhere/copy.json", SAMPLES["dump"])
    data = page("elsewhere/copy.json", status=0)
    assert has_verdict(data, "unchecked", "nothing ... compared")
    data = page("elsewhere/copy.json", "--golden", "golden", status=1)
    assert verdict(data) == ("missing", "1 without a golden")


def groups_in(data):
    return [
        (group["change"], group["effect"], group["lines"][0])
        for each in data["review"]["lists"]
        for group in each["groups"]
    ]


@pytest.mark.parametrize("variant", ["drifted", "faulty"])
def test_two_builds_give_the_groups_and_figures_that_goldens_do(run, page, ipuart, variant):
    shutil.copytree("build", "old")
    rebuild(variant)
    with_goldens = page("build", status=1)
    shutil.rmtree("golden")
    data = page("build", "--golden", "old", status=1)
    terminal = ipuart("diff", "old", "build", "--format", "json").json["groups"]
    expected = [(g["change"], g["effect"], g["message"].split("\n")[0]) for g in terminal]
    assert groups_in(data) == groups_in(with_goldens) == expected != []
    for key in ("name", "status", "figures"):
        assert [each[key] for each in data["artifacts"]] == [
            each[key] for each in with_goldens["artifacts"]
        ]
    assert (data["against"], data["counts"][1]) == ("old build", "8 compared with old")


@pytest.mark.parametrize(
    ("new", "old"),
    [("new/a/calls", "old"), ("new/a/calls", "old/a/calls"), ("new/a", "old/a"), ("new/a", "old")],
)
def test_a_file_or_a_part_can_be_compared_with_another_build(page, new, old):
    configure('artifacts = "new"')
    write("old/a/calls", SAMPLES["patch"])
    write("old/calls", OFF_THE_CHIP)
    write("new/a/calls", MORE_WORDS)
    data = page(new, "--golden", old, status=1)
    assert [(each["name"], each["changes"]) for each in data["artifacts"]] == [
        ("a/calls", ["patch.words"])
    ]


def test_an_old_build_that_cannot_be_read_is_no_drift(page):
    write("old/calls.json", SAMPLES["patch"][:-40])
    write("new/calls.json", SAMPLES["patch"])
    data = page("new", "--golden", "old", status=1)
    assert has_verdict(data, "missing", "1 old artifact")


def test_builds_that_share_no_name_are_refused(page):
    write("old/a/calls", SAMPLES["patch"])
    write("new/calls", SAMPLES["patch"])
    page("new", status=0)
    assert "same name" in page("new", "--golden", "old", status=2)["notes"][0]


def test_a_change_that_is_named_like_a_rule_is_drift_and_is_told_whole(page):
    for folder, alignment in (("old", 4), ("new", 8)):
        rows = "".join(f"b{n},{n},{n + 1},8,{alignment},0\n" for n in range(10))
        write(f"{folder}/t.csv", f"id,lower,upper,size,alignment,offset\n{rows}")
    data = page("new", "--golden", "old", status=1)
    (change,) = data["artifacts"][0]["golden"]["changes"]
    assert (verdict(data), len(change["lines"])) == (("drift", "1 drifted"), 11)


def test_what_a_brief_golden_cannot_name_is_not_offered_as_routine(ipuart, page):
    configure('brief = ["tile-*"]')
    file, _ = tile(1), write("build/calls", SAMPLES["patch"])
    ipuart("accept", "build")
    file.unlink()
    tile(1, changed=True)
    write("build/calls", MORE_WORDS)
    advice = page("build", status=1)["run"]["advice"]
    assert ("ipuart review" in advice, "routine" in advice) == (True, False)


def test_a_file_whose_errors_are_known_has_no_gains(run, page, ipuart):
    rebuild("faulty")
    ipuart("baseline", "build")
    data = page("build", status=1)
    assert "got worse" in str(data["review"]["facts"])
    assert "got better" not in str(data["review"]["facts"])
    assert "ipuart check -v" in data["notes"][0]


def test_a_total_says_when_it_counts_artifacts_that_have_no_golden(ipuart, page):
    tile(0)
    ipuart("accept", "build")
    tile(1)
    facts = "\n".join(page("build", status=1)["review"]["facts"])
    assert says(facts, "worse ... 1 artifact ... lacks")


def test_with_no_goldens_not_even_a_broken_artifact_is_said_to_be_compared(ipuart):
    write(f"build/tile-9-{0:016x}.json", "")
    ran = ipuart("report", "build", "-o", "r.html")
    assert (ran.status, "goldens:" in ran.out, "new error" in ran.out) == (1, False, False)
