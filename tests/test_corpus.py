"""Real and made-up artifacts with known answers, read where they lie."""

import json

import pytest

from pytest_ipuart import assert_partition, check, load, loads

from .support import configure, errors, form, warnings_of


def expected(corpus, kind):
    answers = json.loads((corpus / kind / "expected.json").read_text(encoding="utf-8"))
    files = answers.get("files", answers)
    assert files
    return [(corpus / kind / name, answer) for name, answer in files.items()]


@pytest.mark.parametrize("kind", ["alloc", "patch"])
def test_tiles_and_patch_tables(corpus, ipuart, kind):
    for path, answer in expected(corpus, kind):
        (result,) = ipuart("check", path, "--format", "json").json["artifacts"]
        found = {f["rule"] for f in result["findings"] if f["severity"] == "error"}
        if path.name.startswith("dense"):
            result["facts"]["verdict"] = ipuart("fit", path, "--format", "json").json["verdict"]
        assert (result["kind"], sorted(found)) == (kind, answer["errors"]), path.name
        assert {fact: result["facts"][fact] for fact in answer["facts"]} == answer["facts"], (
            path.name
        )


def test_logs(corpus):
    for path, answer in expected(corpus, "partition"):
        log = load(path)
        facts = {key: value for key, value in answer.items() if key in log.facts}
        assert len(facts) == 10
        assert {key: log.facts[key] for key in facts} == facts, path.name
        for run, each in zip(log.compilations, answer.get("each", ()), strict="each" in answer):
            assert {key: run.facts[key] for key in each} == each, path.name
        assert "partition.unrecognized" not in warnings_of(log), path.name


def test_schedules(corpus):
    for path, answer in expected(corpus, "collective"):
        schedule = load(path)
        assert errors(schedule) == sorted(f"collective.{fault}" for fault in answer["faults"]), (
            path.name
        )
        assert all(schedule.facts[key] == answer[key] for key in ("collective", "gpus", "steps"))
        said = " ".join(answer.get("warnings", ()))
        assert ("collective.sum_order" in warnings_of(schedule)) == ("orders" in said), path.name
        assert ("collective.input_overwritten" in warnings_of(schedule)) == ("input" in said)


@pytest.mark.parametrize("runtime", ["msccl", "azure", "rccl"])
def test_which_runtime_loads_a_schedule(corpus, runtime):
    configure(f'collective = {{ runtime = "{runtime}" }}')
    for path, answer in expected(corpus, "collective"):
        loads_it = "collective.structure" not in errors(load(path))
        assert loads_it == (runtime in answer["loads_on"]), path.name


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("alloc/placed.json", "alloc/placed-renumbered.json"),
        ("collective/all_gather_llm.pasted.txt", "collective/rccl_allgather-8n-1kb-4kb.xml"),
        (
            "collective/ok_allreduce_allpairs_3.xml",
            "collective/ok_allreduce_allpairs_3.renumbered.xml",
        ),
    ],
)
def test_twins_have_one_form(corpus, one, other):
    assert form(load(corpus / one)) == form(load(corpus / other))


def test_a_swallowed_fatal_leaves_convolutions_on_the_cpu(corpus):
    configure('waive = [{ rule = "partition.fatal", reason = "known" }]')
    log = load(corpus / "partition/gpt2-phoenix.log")
    with (
        pytest.warns(UserWarning, match="partition"),
        pytest.raises(AssertionError, match="218 constants"),
    ):
        assert_partition(log, not_on_cpu=["Conv"])


def test_the_safe_size_of_a_real_hang_is_safe(corpus):
    text = (corpus / "collective/tools_allgather_recursive_doubling_8.xml").read_text(
        encoding="utf-8"
    )
    assert 'maxBytes="8388608"' in check(loads(text))[0].message
    assert errors(text.replace("<algo ", '<algo maxBytes="8388608" ')) == []
    assert errors(text.replace("<algo ", '<algo maxBytes="8388609" ')) == ["collective.deadlock"]


def test_four_real_files_end_to_end(corpus, pytester):
    sources = [
        "alloc/fragmented.json",
        "patch/patch-calls.json",
        "partition/gpt2-phoenix.log",
        "collective/all_gather_llm.pasted.txt",
    ]
    build = pytester.mkdir("build")
    for letter, source in zip("abcd", sources, strict=True):
        (build / f"{letter}.txt").write_bytes((corpus / source).read_bytes())
    first = pytester.runpytest("--ipu-artifacts=build", "-k", "check")
    first.assert_outcomes(passed=3, failed=1, deselected=4)
    configure('[[waive]]\npath = "c.txt"\nrule = "partition.fatal"\nreason = "known"')
    pytester.runpytest("--ipu-artifacts=build", "--snapshot-update").assert_outcomes(passed=8)
    pytester.runpytest("--ipu-artifacts=build").assert_outcomes(passed=8)
    table = json.loads((build / "b.txt").read_bytes())
    call = table["calls"][5000]
    call["words"] += 1
    (build / "b.txt").write_bytes(json.dumps(table).encode())
    result = pytester.runpytest("--ipu-artifacts=build")
    result.assert_outcomes(passed=7, failed=1)
    assert f"the call on tile {call['tile']} at {call['address']:#x}" in result.stdout.str()


def test_schedules_and_dumps_from_the_field(corpus, ipuart):
    cases = [case for case in expected(corpus, "field") if case[1]["kind"] != "partition"]
    assert cases
    for path, answer in cases:
        configure(answer.get("settings", ""))
        (result,) = ipuart("check", path, "--format", "json").json["artifacts"]
        found = {f["rule"] for f in result["findings"] if f["severity"] == "error"}
        assert (result["kind"], sorted(found)) == (answer["kind"], answer["errors"]), path.name


def test_waiving_a_real_hang_does_not_hide_its_race(corpus):
    configure('waive = [{ rule = "collective.deadlock", reason = "small messages only" }]')
    assert "collective.race" in errors(load(corpus / "review/hidden-race/allgather.xml"))


def test_a_real_compilers_new_errors_open_the_summary(corpus, ipuart):
    sides = [corpus / "review/new-errors" / side for side in ("old", "new")]
    ran = ipuart("diff", *sides, "--format", "markdown")
    deadlock, race = ran.out.splitlines()[2:4]
    assert ran.status == 1
    assert ("new error collective.deadlock" in deadlock, "allreduce_1step" in deadlock) == (
        True,
        True,
    )
    assert ("new error collective.race" in race, "allpairs_v2" in race) == (True, True)


def test_turning_a_real_compilers_fusion_off_only_splits_steps(corpus, ipuart):
    sides = [corpus / "review/fusion-off" / side for side in ("old", "new")]
    (found,) = ipuart("diff", *sides, "--format", "json").json["artifacts"]
    (change,) = found["changes"]
    assert found["proved"]
    assert ["was split into" in line for line in change["message"].split("\n")[1:]] == [True] * 3
