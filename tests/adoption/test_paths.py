"""Path lists, overrides, and whole configurations."""

from pathlib import Path

import pytest

from generators import collective as made
from generators import partition

from ..samples import SAMPLES
from ..support import configure, write

TABLE = "id,lower,upper,size,offset\nx,0,1,100,0\n"
MOSTLY_ON_CPU = partition.render(partition.classifier(cpu=388, npu=10))


def broken(ipuart, *arguments):
    """The rules that each file fails, by its name."""
    artifacts = ipuart("check", "build", "--format", "json", *arguments).json["artifacts"]
    found = {
        each["path"].removeprefix("build/"): [
            finding["rule"] for finding in each["findings"] if finding["severity"] == "error"
        ]
        for each in artifacts
    }
    return {name: rules for name, rules in found.items() if rules}


@pytest.mark.parametrize(("own", "fails"), [(0.02, ["vgg.log"]), (0.03, ["dense.log", "vgg.log"])])
def test_one_model_has_a_budget_of_its_own(ipuart, own, fails):
    for name, log in {
        "resnet": SAMPLES["log"],
        "dense": MOSTLY_ON_CPU,
        "vgg": MOSTLY_ON_CPU,
    }.items():
        write(f"build/{name}.log", log)
    configure(
        'expect = [{ path = ["*.log", "!dense*"], min_offload = 0.9 },'
        f'{{ path = "dense*", min_offload = {own} }}]'
    )
    assert list(broken(ipuart)) == fails


def test_all_entries_that_match_apply(ipuart):
    write("build/a.csv", TABLE)
    configure(
        'expect = [{ max = { peak_bytes = 99 } }, { path = "a.csv", max = { peak_bytes = 100 } }]'
    )
    assert broken(ipuart) == {"a.csv": ["expect.failed"]}


def test_the_last_pattern_that_fits_decides_with_or_without_the_hash(ipuart):
    for tile in range(3):
        write(f"build/tile-{tile}-{'a' * 16}.json", SAMPLES["dump"])
    configure(
        'expect = [{ path = ["tile-*", "!tile-[12].json", "tile-2-*"], max = { requests = 1 } }]'
    )
    assert [name[:6] for name in broken(ipuart)] == ["tile-0", "tile-2"]


def test_waivers_and_tolerances_take_lists_too(ipuart):
    for name in "ab":
        write(f"build/{name}.csv", TABLE)
    ipuart("accept", "build")
    configure(
        'tolerate = [{ path = ["*", "!b*"], changes = ["alloc.moved"] }]\n'
        'waive = [{ path = ["*", "!b*"], rule = "alloc.range", reason = "known" }]\n'
    )
    for name in "ab":
        write(f"build/{name}.csv", TABLE.replace("100,0", "100,-8"))
    assert list(broken(ipuart)) == ["b.csv"]
    diffs = ipuart("diff", "golden", "build", "--format", "json").json["artifacts"]
    assert [each["changes"][0]["tolerated"] for each in diffs] == [True, False]


def test_two_folders_are_held_to_their_own_runtimes(ipuart):
    schedule = made.to_xml(made.ring_reduce_scatter(2))
    for folder in ("rccl", "msccl", "other"):
        write(f"build/{folder}/ring.xml", schedule)
    configure(
        'override = [{ path = "rccl/**", collective = { runtime = "rccl" } },'
        '{ path = "msccl/**", collective = { runtime = "msccl" } }]'
    )
    assert broken(ipuart) == {"msccl/ring.xml": ["collective.structure"]}


def test_a_later_override_wins_key_by_key(ipuart):
    for name in "abcd":
        write(f"build/{name}.csv", TABLE)
    configure(
        "alloc = { capacity = 99 }\n"
        'override = [{ path = ["b*", "c*"], alloc = { capacity = 100 } },'
        '{ path = "c*", alloc = { capacity = 99 } },'
        '{ path = "*", alloc = { time_limit = 1 } },'
        '{ path = "d*", severity = { "alloc.range" = "warning" } }]'
    )
    assert list(broken(ipuart)) == ["a.csv", "c.csv"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('expect = [{ path = ["!a"], min_offload = 1 }]', 'put "*" first'),
        ('expect = [{ path = "!a", min_offload = 1 }]', 'put "*" first'),
        ("expect = [{ path = [], min_offload = 1 }]", "expect[0].path"),
        ('override = [{ path = "a" }]', "overrides nothing"),
        ("override = [{ alloc = { capacity = 1 } }]", "'path' is missing"),
        ('override = [{ path = "a", collective = { runtime = "rcll" } }]', "'rccl'"),
        ('override = [{ path = "a", severity = { "alloc.rang" = "error" } }]', "'alloc.range'"),
        ("expect = [{ max_total = { peak_byte = 1 } }]", "'peak_bytes'"),
        ("expect = [{ count = -1 }]", "expect[0].count"),
    ],
)
def test_a_wrong_entry_is_refused(ipuart, text, words):
    configure(text)
    ran = ipuart("check", write("a.csv", TABLE))
    assert (ran.status, words in ran.err) == (2, True)


@pytest.mark.parametrize("heading", ["", "[tool.ipuart]\n"])
def test_a_chosen_file_replaces_the_nearest_and_paths_count_from_it(ipuart, heading):
    write("build/a.csv", TABLE)
    configure("this is not read")
    write("ci/small.toml", f'{heading}artifacts = "../build"\nalloc = {{ capacity = 99 }}')
    assert ipuart("check", "--config", "ci/small.toml").status == 1
    assert ipuart("--config", "ci/small.toml", "check").status == 1


def test_a_chosen_file_must_hold_settings(ipuart):
    write("a.csv", TABLE)
    write("pyproject.toml", "[project]\nname = 'x'")
    for file, words in (("gone.toml", "no such settings file"), ("pyproject.toml", "no table")):
        ran = ipuart("check", "a.csv", "--config", file)
        assert (ran.status, words in ran.err) == (2, True)


def test_each_configuration_has_its_own_goldens_and_baseline(ipuart):
    write("build/a.csv", TABLE)
    write(
        "small.toml",
        'artifacts = "build"\ngolden = "small"\nbaseline = "small.json"\nalloc = { capacity = 9 }',
    )
    assert "ipuart accept --config=small.toml" in ipuart("baseline", "--config=small.toml").out
    assert ipuart("accept", "--config=small.toml").status == 0
    assert sorted(path.name for path in Path().glob("[!.]*")) == [
        "build", "small", "small.json", "small.toml",
    ]  # fmt: skip


def test_pytest_takes_a_configuration_for_its_items_and_for_the_functions(pytester):
    write("build/a.csv", TABLE)
    write("small.toml", 'artifacts = "build"\nalloc = { capacity = 99 }')
    pytester.makepyfile(
        "from pytest_ipuart import load\n"
        "def test_it():\n    assert load('build/a.csv').facts['capacity_bytes'] == 99"
    )
    result = pytester.runpytest("--ipu-config=small.toml", "-k", "not golden")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*alloc.range*", "next: *pytest --ipu-config=small.toml*"])
    assert pytester.runpytest("--ipu-config=gone.toml").ret == pytest.ExitCode.USAGE_ERROR
