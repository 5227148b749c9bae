"""The cache spares work, and never changes a result."""

import gzip
import os
import random
import shutil
from pathlib import Path

import pytest

from generators import alloc, builds, tflite, xla
from pytest_ipuart._plugin import survey
from pytest_ipuart._project.build import file_at
from pytest_ipuart._project.settings import Settings
from pytest_ipuart._reading import cache, evaluate
from pytest_ipuart._reading.cache import Cache, Entry
from pytest_ipuart._reading.evaluate import evaluate_file
from pytest_ipuart._reading.evaluation import Depth, Evaluation

from ..samples import MORE_WORDS, OFF_THE_CHIP, SAMPLES
from ..support import configure, git, report_data, stored, write
from . import probe

CACHE = Path(".ipuart_cache")
OVERLAPPING = "id,lower,upper,size,offset\nx,0,2,8,0\ny,1,2,8,4\n"
APART = OVERLAPPING.replace(",4", ",8")


@pytest.fixture
def evaluated(monkeypatch):
    """The names of the artifacts that were evaluated since the last call."""
    names, real = [], evaluate.evaluate
    monkeypatch.setattr(evaluate, "evaluate", lambda a, *r: names.append(a.name) or real(a, *r))

    def since():
        found, names[:] = sorted(names), []
        return found

    return since


def kept():
    return sorted(CACHE.glob("?" * 64))


def rewrite(path, content):
    """As if nothing had happened to it."""
    before = os.stat(path)
    assert write(path, content).stat().st_size == before.st_size
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_the_usual_loop_evaluates_each_file_once(pytester, ipuart, evaluated):
    configure('artifacts = "build"\nexpect = [{ path = "tile-*", max_total = { requests = 999 } }]')
    builds.example(Path("build"))
    assert pytester.runpytest("--ipu-report=r.html").ret == 1
    assert len(evaluated()) == len(stored("build")) == len(kept())
    for command in ("diff golden build", "accept", "check", "facts", "diff golden build"):
        Path("golden").mkdir(exist_ok=True)
        assert ipuart(*command.split()).status in (0, 1)
    assert ipuart("check", "build/tiles/patch-calls.json").status == 0
    assert pytester.runpytest().ret == pytester.runpytest("-k", "expect").ret == 0
    assert evaluated() == []


def test_pytest_recognises_a_file_again_only_once_it_has_changed(pytester, monkeypatch):
    asked, real = [], survey.identify
    monkeypatch.setattr(survey, "identify", lambda *a: asked.append(a[1].name) or real(*a))
    write("build/a.csv", APART)
    other = write("build/b.csv", APART)
    for _ in range(2):
        pytester.runpytest("--ipu-artifacts=build", "-k", "check").assert_outcomes(passed=2)
    assert asked == ["a.csv", "b.csv"]
    rewrite(other, "x" * len(APART))
    pytester.runpytest("--ipu-artifacts=build", "-k", "check").assert_outcomes(passed=1)
    assert asked[2:] == ["b.csv"]


def test_policy_and_goldens_are_applied_afresh(ipuart, evaluated):
    write("build/t.csv", OVERLAPPING)
    assert (ipuart("accept", "build").status, evaluated()) == (1, ["t.csv"])
    configure('waive = [{ rule = "alloc.overlap", reason = "known" }]')
    assert ipuart("accept", "build").status == ipuart("diff", "golden", "build").status == 0
    rewrite("golden/t.csv.golden", stored()["t.csv.golden"].replace(b"0x4", b"0x8"))
    assert ("alloc.moved" in ipuart("diff", "golden", "build").out, evaluated()) == (True, [])


def test_content_counts_and_not_time_or_size(ipuart, evaluated):
    assert ipuart("check", write("t.csv", APART)).status == 0
    rewrite("t.csv", OVERLAPPING)
    assert (ipuart("check", "t.csv").status, evaluated()) == (1, ["t.csv"] * 2)
    write("t.csv", APART)
    assert (ipuart("check", "t.csv").status, evaluated()) == (0, [])


def test_the_name_and_the_options_count(ipuart):
    assert ipuart("check", write("t.16.csv", APART)).status == 0
    assert ipuart("check", write("t.15.csv", APART)).status == 1
    for capacity, status in ((16, 0), (15, 1)):
        configure(f"override = [{{ path = 't.csv', alloc = {{ capacity = {capacity} }} }}]")
        assert ipuart("check", write("t.csv", APART)).status == status


def test_each_companion_counts(ipuart, evaluated):
    xla.write(Path("build"), xla.training_step(layers=2))
    whole = ipuart("check", "build")
    for companion in [*Path("build").glob("*-values.txt"), *Path("build").glob("*live-range.txt")]:
        content = companion.read_bytes()
        for change in (companion.unlink, lambda path=companion: write(path, "cut")):
            change()
            assert ipuart("check", "build") == ipuart("check", "build", "--no-cache") != whole
        write(companion, content)
    assert len(evaluated()) > 1
    assert (ipuart("check", "build"), evaluated()) == (whole, [])


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("__init__.py", "size > limits", "size < limits"), ("limits.py", "1000", "0b00")],
)
def test_the_code_of_an_added_kind_counts(monkeypatch, file, old, new):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python's own cache goes by time and size
    probe.install(monkeypatch)
    probe.build(2)
    for read in (["p000", "p001"], []):
        assert (probe.run("ipuart", "check", "build")[0], probe.names_read()) == (0, read)
    rewrite(
        f"site/probe_kind/{file}",
        Path("site/probe_kind", file).read_text("utf-8").replace(old, new),
    )
    assert probe.run("ipuart", "check", "build")[0] == 1


def test_a_data_file_of_an_added_kind_and_the_versions_of_libraries_count(monkeypatch):
    probe.install(monkeypatch)
    probe.build(2)
    write("site/probe_kind/limits.py", "MOST = int(open(__file__[:-9] + 'most.txt').read())")
    for most, status in (("9", 0), ("0", 1)):
        write("site/probe_kind/most.txt", most)
        assert probe.run("ipuart", "check", "build")[0] == status
    probe.reads()
    write("site/other-2.dist-info/METADATA", "Metadata-Version: 2.1\nName: other\nVersion: 2\n")
    probe.run("ipuart", "check", "build")
    assert probe.names_read() == ["p000", "p001"]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("pytest_ipuart/_kinds/patch/records.py", "WORD_BYTES = 4", "WORD_BYTES = 1<<30"),
        ("schemas/patch.schema.json", '"calls"', '"other"'),
    ],
)
def test_our_own_code_and_schemas_count(file, old, new):
    for part in ("pytest_ipuart", "schemas"):
        shutil.copytree(Path(__file__).parents[2] / part, part)
    assert probe.run("ipuart", "check", str(write("calls", SAMPLES["patch"])))[0] == 0
    write(file, Path(file).read_text("utf-8").replace(old, new))
    assert probe.run("ipuart", "check", "calls")[0] == 1


def test_a_file_that_changes_while_it_is_read_leaves_no_lie(ipuart, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            cache, "evaluate_file", lambda *a: write("t.csv", APART) and evaluate_file(*a)
        )
        ipuart("check", write("t.csv", OVERLAPPING))
    assert ipuart("check", "t.csv").status == 0
    assert ipuart("check", write("t.csv", OVERLAPPING)).status == 1


def test_nothing_is_kept_that_a_time_limit_had_a_say_in(ipuart, evaluated):
    write("build/tight", alloc.dense(1, spare=False))
    write("build/easy", SAMPLES["problem"])
    for limit, again in ((1e-9, ["tight"]), (60, ["tight"]), (0, [])):
        configure(f"alloc = {{ time_limit = {limit} }}")
        for expected in (["easy", "tight"], again):
            ipuart("check", "build")
            assert evaluated() == expected


def assert_comes_back(path):
    asked = file_at(path, path.name), Settings(), Depth.DRAW
    fresh, its_cache, before = evaluate_file(*asked), Cache(CACHE.absolute()), kept()
    for _ in range(2):
        assert its_cache.evaluate_file(*asked) == fresh, path
    if fresh.role == "artifact" and kept() == before:
        assert cache.pack(Entry(fresh, Depth.DRAW, b"")), path
    if kept() != before:
        identity = Evaluation(kind=fresh.kind, format=fresh.format, overrides=fresh.overrides)
        assert its_cache.identity_of(*asked[:2]) == identity


def test_every_format_comes_back_whole():
    builds.example(Path("build"), "faulty")
    for name, content in SAMPLES.items():
        write(f"build/{name}", content)
        write(f"build/cut {name}.gz", gzip.compress(content[: len(content) // 2].encode()))
    write("build/model.tflite", tflite.compiled())
    for path in filter(Path.is_file, Path("build").rglob("*")):
        assert_comes_back(path)


@pytest.mark.parametrize("kind", ["field", "partition", "onnxruntime", "tflite", "collective"])
def test_the_corpus_comes_back_whole(corpus, kind):
    for path in filter(Path.is_file, (corpus / kind).rglob("*")):
        if path.stat().st_size < 300_000:
            assert_comes_back(path)
    assert kept()


@pytest.mark.parametrize("made", Depth)
@pytest.mark.parametrize("asked", Depth)
def test_an_entry_serves_any_lesser_depth_and_no_greater(evaluated, made, asked):
    file, its_cache = file_at(write("calls", SAMPLES["patch"]), "calls"), Cache(CACHE.absolute())
    for depth in (made, asked):
        its_cache.evaluate_file(file, Settings(), depth)
    assert len(evaluated()) == (2 if asked > made else 1)


def test_figures_are_kept_only_for_the_golden_that_they_show(evaluated):
    file, its_cache = file_at(write("calls", SAMPLES["patch"]), "calls"), Cache(CACHE.absolute())
    one, another = Evaluation("golden", form=b"one"), Evaluation("golden", form=b"another")
    named = another.but(names={"patches": ["a"]})
    for golden, reads in ((one, 1), (one, 0), (another, 1), (named, 1)):
        its_cache.evaluate_file(file, Settings(), Depth.DRAW, golden)
        assert len(evaluated()) == reads


@pytest.mark.parametrize("value", [(1, 2), {1}, 2**64, float("nan"), object(), "\ud800"])
def test_what_would_not_read_back_equal_is_not_kept(value):
    assert cache.pack(Entry(Evaluation(facts={"fact": value}), Depth.CHECK, b"")) is None
    assert cache.pack(Entry(Evaluation(facts={"fact": [1, 2.5]}), Depth.CHECK, b""))


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def with_a_folder(path):
    path.unlink()
    path.mkdir()


DAMAGES = {
    "a bit": lambda: list(map(flip_a_bit, kept())),
    "cut": lambda: [path.write_bytes(path.read_bytes()[:-1]) for path in kept()],
    "emptied": lambda: [path.write_bytes(b"") for path in CACHE.iterdir()],
    "exchanged": lambda: shutil.copy(*kept()),
    "folders": lambda: list(map(with_a_folder, kept())),
    "a file": lambda: shutil.rmtree(CACHE) or write(CACHE, "in the way"),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damage_only_costs_time(ipuart, evaluated, damage):
    write("build/good.csv", APART)
    write("build/bad.csv", OVERLAPPING)
    before = ipuart("check", "build")
    DAMAGES[damage]()
    evaluated()
    assert (ipuart("check", "build"), bool(evaluated())) == (before, True)
    is_fixed = damage not in ("folders", "a file")
    assert (ipuart("check", "build"), not evaluated()) == (before, is_fixed)


@pytest.mark.parametrize("error", [PermissionError(13, "read-only"), OSError(28, "full")])
def test_a_cache_that_cannot_be_written_only_costs_time(ipuart, monkeypatch, error):
    def refuse(*_):
        raise error

    monkeypatch.setattr(cache, "_create", refuse)
    monkeypatch.setattr(os, "utime", refuse)
    write("t.csv", OVERLAPPING)
    assert ipuart("check", "t.csv") == ipuart("check", "t.csv", "--no-cache")


def test_the_last_of_the_disk_is_left_to_others(ipuart, monkeypatch):
    usage = shutil.disk_usage(".")
    for free, number in ((32 * 2**20 - 1, 0), (32 * 2**20, 1)):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: usage._replace(free=free))
        assert (ipuart("check", write("t.csv", APART)).status, len(kept())) == (0, number)


@pytest.mark.skipif(os.name != "posix", reason="makes a link")
def test_a_link_in_the_cache_is_replaced_and_not_followed(ipuart):
    ipuart("check", write("t.csv", APART))
    (entry,) = kept()
    entry.unlink()
    entry.symlink_to(write("precious", "mine").resolve())
    assert ipuart("check", "t.csv").status == 0
    assert (entry.is_symlink(), Path("precious").read_bytes()) == (False, b"mine")


def test_it_stays_bounded_and_keeps_what_was_used_last(monkeypatch):
    size = 20_000
    monkeypatch.setattr(cache, "MOST_BYTES", 10 * size)
    monkeypatch.setattr(cache, "_BYTES_BETWEEN_TRIMS", 2 * size)
    store, keys = cache.Folder(CACHE), [f"{number:064}" for number in range(40)]
    write(CACHE / "not ours", "x")
    for number, key in enumerate(keys):
        store.write(key, b"x" * (size - 32))
        os.utime(CACHE / key, (number, number))
        assert store.read(keys[0])
        assert sum(path.stat().st_size for path in kept()) <= 10 * size
    assert [path.name for path in kept()] == [keys[0], *keys[-9:]]
    assert (CACHE / "not ours").exists()


def test_it_lies_beside_the_settings_unseen_by_git_and_by_us(ipuart, pytester, monkeypatch):
    configure("")
    write("deep/t.csv", APART)
    git("init")
    monkeypatch.chdir("deep")
    ipuart("check", "t.csv", "--no-cache")
    pytester.runpytest("--ipu-artifacts=.", "--ipu-no-cache")
    assert not list(Path("..").rglob(CACHE.name))
    ipuart("check", "t.csv")
    monkeypatch.chdir("..")
    assert len(kept()) == 1
    assert CACHE.name not in git("status", "--short", "--untracked-files=all")
    assert ipuart("check", ".") == ipuart("check", ".", "--no-cache")
    assert CACHE.name not in str(ipuart("check", ".", "-v"))


def test_runs_at_the_same_time_agree(ipuart):
    builds.example(Path("build"), "faulty")
    builds.small_chip(Path("build"), 60)
    expected = ipuart("check", "build", "--no-cache").out
    running = [probe.start("ipuart", "check", "build", "--jobs=2") for _ in range(4)]
    assert [process.communicate()[0] for process in running] == [expected] * 4
    assert (ipuart("check", "build").out, len(kept())) == (expected, len(stored("build")))


CONTENTS = [
    *(SAMPLES[name] for name in ("dump", "plan", "patch", "log", "session log", "schedule")),
    *(OFF_THE_CHIP, MORE_WORDS, APART, OVERLAPPING, SAMPLES["dump"][:300], "no artifact"),
    alloc.problem([], [[0x60000, 0x70000]], tile=1),
]
NAMES = [
    "a.json",
    "b.json",
    "c.15.csv",
    "d.log",
    "sub/a.json",
    *(f"tile-1-{c * 16}.json" for c in "01"),
]
SETTINGS = [
    "alloc = { capacity = 15 }",
    "patch = { tiles = 1 }",
    'collective = { runtime = "rccl" }',
    'severity = { "alloc.overlap" = "warning" }',
    'waive = [{ rule = "patch.tile", reason = "known" }]',
    'expect = [{ not_on_cpu = ["*"] }, { max = { peak_bytes = 9 }, max_total = { words = 5 } }]',
    'override = [{ path = "sub/*", patch = { tiles = 99999 } }]',
    'tolerate = [{ changes = ["patch.words"] }]',
    'brief = ["a.json"]',
]
COMMANDS = [
    "check build --format json",
    "check build --schema-only",
    "check build/a.json -v",
    "diff golden build --format json",
    "facts build",
    "report build -o r.html",
    "accept build --prune",
    "baseline build",
]


def edit_something(rng):
    match rng.choice(["file", "file", "delete", "settings", "golden"]):
        case "file":
            write(f"build/{rng.choice(NAMES)}", rng.choice(CONTENTS))
        case "delete":
            Path("build", rng.choice(NAMES[1:])).unlink(missing_ok=True)
        case "settings":
            configure("\n".join(rng.sample(SETTINGS, rng.randrange(4))))
        case "golden" if goldens := sorted(Path("golden").rglob("*.golden")):
            golden = rng.choice(goldens)
            other = rng.choice(goldens).read_bytes()
            write(
                golden, rng.choice([other, other[:-9], other.replace(b'"words":1', b'"words":2')])
            )


@pytest.mark.parametrize("seed", range(8))
def test_results_are_the_same_with_it_and_without(ipuart, monkeypatch, evaluated, tmp_path, seed):
    outcomes, work = [], []
    for side, flags in (("cached", []), ("fresh", ["--no-cache"])):
        (tmp_path / side / "golden").mkdir(parents=True)
        monkeypatch.chdir(tmp_path / side)
        rng, seen = random.Random(seed), []
        for name in NAMES:
            write(f"build/{name}", rng.choice(CONTENTS))
        for _ in range(40):
            edit_something(rng)
            ran = ipuart(*rng.choice(COMMANDS).split(), *flags)
            files = {name: data for name, data in stored(".").items() if CACHE.name not in name}
            if "r.html" in files:
                files["r.html"] = report_data("r.html")
            seen.append((ran, files))
        outcomes.append(seen)
        work.append(len(evaluated()))
    for cached, fresh in zip(*outcomes, strict=True):
        assert cached == fresh
    assert {ran.status for ran, _ in outcomes[0]} >= {1}
    assert 0 < work[0] < work[1]
