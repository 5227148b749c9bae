"""Real and made-up artifacts with known answers, read where they lie."""

import json
import re
from functools import cache

import pytest

from pytest_ipuart import (
    ArtifactError,
    assert_partition,
    check,
    load,
    loads,
    partition_from_session,
)

from .partition.saving import WAYS
from .partition.sessions import stand_in, verdict
from .support import configure, errors, findings, form, warnings_of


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


@pytest.mark.parametrize("folder", ["xla", "xla-gpu", "tflite"])
def test_compilers_plans(corpus, ipuart, folder):
    for path, answer in expected(corpus, folder):
        found = ipuart("check", path, "--format", "json").json["artifacts"]
        if answer.get("passed_over") or path.suffix == ".log":  # Vela's log is not read
            assert not any(each["kind"] for each in found), path.name
            continue
        (result,) = found
        broken = {f["rule"] for f in result["findings"] if f["severity"] == "error"}
        of_npu = {rule for rule in broken if rule.startswith("npu.")}
        assert (result["kind"], sorted(broken - of_npu)) == ("alloc", answer["errors"]), path.name
        assert answer.get("npu_errors", []) in (sorted(of_npu), None), path.name
        assert {key: result["facts"][key] for key in answer["facts"]} == answer["facts"], path.name
        warned = {f["rule"] for f in result["findings"]} - broken
        is_open = "no-live-ranges" in path.parts or result["facts"].get("undecided_operators")
        doubts = {"alloc.undecided"} if is_open else set()
        is_all_on_cpu = result["facts"].get("npu_operators") == 0
        assert warned == ({"partition.no_offload"} if is_all_on_cpu else doubts), path.name
        if "same_as" in answer:
            assert load(path) == load(corpus / folder / answer["same_as"])
        if "regresses" in answer:
            ran = ipuart("diff", corpus / folder / answer["regresses"], path, "--format", "json")
            lead = ran.json["groups"][0]
            assert (ran.status, lead["effect"]) == (1, "worse"), path.name
            assert re.search("temp_bytes|arena_bytes|donation was lost", lead["message"])


def test_command_streams(corpus):
    for path, answer in expected(corpus, "ethos-u"):
        model = load(path)
        broken = {rule for rule in errors(model) if rule.startswith("npu.")}
        assert broken <= set(answer["errors"]), path.name
        assert bool(errors(model)) == bool(broken) == bool(answer["errors"]), path.name
        assert {key: model.facts[key] for key in answer["facts"]} == answer["facts"], path.name
        is_open = answer["facts"].get("undecided_operators")
        assert warnings_of(model) == (["alloc.undecided"] if is_open else []), path.name


def test_drift_of_command_streams(corpus, ipuart):
    folder = corpus / "ethos-u"
    for pair in json.loads((folder / "expected.json").read_text(encoding="utf-8"))["drift"]:
        ran = ipuart("diff", folder / pair["old"], folder / pair["new"], "--format", "json")
        changes = [(group["change"], group["effect"]) for group in ran.json["groups"]]
        of_npu = [change for change in changes if change[0].startswith("npu.")]
        assert of_npu == ([changes[0]] if pair["changed"] else [])
        assert of_npu in ([], [("npu.accelerator", "suspect")])


def test_velas_own_fault_can_be_seen(corpus):
    first, second = findings(load(corpus / "tflite/u55/if_float_vela.tflite"), "error")
    assert "g0_keep must outlast IF (steps 4-12), but a subgraph" in first.message
    assert ("subgraph 1 (g1)" in first.message, "subgraph 2 (g2)" in second.message) == (True, True)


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


def test_execution_plans(corpus):
    of_plans = {"collective.relaxed_publish", "collective.shared_counter"}
    for path, answer in expected(corpus, "mscclpp"):
        plan = load(path)
        assert errors(plan) == sorted(f"collective.{f}" for f in answer["faults"]), path.name
        facts = ("collective", "gpus", "steps", "thread_blocks", "scratch_chunks")
        assert [plan.facts[key] for key in facts] == [answer[key] for key in facts], path.name
        if not answer["faults"]:
            warned = of_plans.intersection(warnings_of(plan))
            assert warned == {f"collective.{each}" for each in answer["warnings"]}, path.name
        blamed = {"the kernel's quirk" in f.message for f in check(plan) if f.severity == "error"}
        assert blamed <= {"faults_without_quirks" in answer}, path.name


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
        ("mscclpp/dsl_alltoall_pipeline_4.json", "mscclpp/dsl_alltoall_pipeline_4.renumbered.json"),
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


@pytest.mark.parametrize("folder", ["field", "field-2"])
def test_files_from_the_field(corpus, ipuart, folder):
    for path, answer in expected(corpus, folder):
        configure(answer.get("settings", ""))
        (result,) = ipuart("check", path, "--format", "json").json["artifacts"]
        found = {f["rule"] for f in result["findings"] if f["severity"] == "error"}
        assert (result["kind"], sorted(found)) == (answer["kind"], answer["errors"]), path.name
        assert {key: result["facts"][key] for key in answer["facts"]} == answer["facts"], path.name
        if answer["kind"] == "partition" or folder == "field-2":
            warned = {f["rule"] for f in result["findings"] if f["severity"] == "warning"}
            assert set(answer.get("warnings", ())) <= warned - {"partition.unrecognized"}, path.name


def test_files_from_the_field_that_are_no_artifacts(corpus):
    answers = json.loads((corpus / "field-2/expected.json").read_text(encoding="utf-8"))
    assert answers["passed_over"]
    for name in answers["passed_over"]:
        with pytest.raises(ArtifactError, match=name):
            load(corpus / "field-2" / name)


def of_onnx_runtime(path):
    if not path.name.endswith(".session.json"):
        return load(path)
    recorded = json.loads(path.read_text(encoding="utf-8"))["assignment"]
    entries = recorded and [
        (entry["ep_name"], [(node["op_type"], node["name"]) for node in entry["nodes"]])
        for entry in recorded
    ]
    return partition_from_session(stand_in(entries))


def test_any_provider(corpus):
    for path, answer in expected(corpus, "onnxruntime"):
        if path.name.endswith(".session.json") and answer["unit"] is None:
            with pytest.raises(ArtifactError, match="record"):
                of_onnx_runtime(path)
            continue
        partition = of_onnx_runtime(path)
        assert partition.facts["compilations"] == answer["compilations"], path.name
        for run, each in zip(partition.compilations, answer.get("each", [answer]), strict=True):
            facts = {k: round(v, 6) if isinstance(v, float) else v for k, v in run.facts.items()}
            right = {"target": None, "fatals": 0, "truncated": False} | each
            assert facts == {key: right[key] for key in facts}, path.name
            alone = type(partition)((run,))
            assert verdict(alone, not_on_cpu=["Conv"]) == each["not_on_cpu_conv"], path.name
        failed = ["partition.provider_failed"] if answer["failed_providers"] else []
        assert errors(partition) == failed, path.name
        assert "partition.unrecognized" not in warnings_of(partition), path.name


@cache
def form_of_file(path):
    return form(load(path))


@pytest.mark.parametrize("way", WAYS)
def test_any_providers_log_however_it_was_saved(corpus, way):
    for path, _ in expected(corpus, "onnxruntime"):
        # No console wraps a line that has one prefix inside another.
        is_unlikely = way == "a ci prefix on wrapped lines" and re.search("logcat|rust", path.name)
        if path.suffix == ".log" and "utf16" not in path.name and not is_unlikely:
            text = re.sub("\x1b\\[[\\d;]*m", "", path.read_text(encoding="utf-8"))
            assert form(WAYS[way](text)) == form_of_file(path), path.name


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


def test_documents(corpus, ipuart):
    for path, answer in expected(corpus, "neutral"):
        (result,) = ipuart("check", path, "--format", "json").json["artifacts"]
        found = {f["rule"] for f in result["findings"] if f["severity"] == "error"}
        assert (result["kind"], sorted(found)) == (answer["kind"], answer["errors"]), path.name
        assert {key: result["facts"][key] for key in answer["facts"]} == answer["facts"], path.name
        warned = {f["rule"] for f in result["findings"]} - found
        assert warned == set(answer.get("warnings", ())), path.name
        if "same_as" in answer:
            assert ipuart("diff", path.with_name(answer["same_as"]), path).status == 0
