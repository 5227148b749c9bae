"""Goldens and baselines that a release wrote must open, whole, in every later one."""

import json
import re
import shutil
from pathlib import Path

import pytest

from pytest_ipuart._formats import BUILT_IN, format_named
from pytest_ipuart._store import baseline_format, golden_format, older

from .support import ROOT, stored, write

FORMATS = sorted((ROOT / "tests" / "released").iterdir())
FAULTS = {
    # The command stream in those models is a placeholder. Their goldens must match all the same.
    "format-1-e806220": [f"build/{each}/keyword_vela.tflite::check" for each in ("brief", "full")],
    # That plan admits more turns than the kernel counts. Its golden must match all the same.
    "format-1-plans": ["build/pipeline.json::check"],
    # The first release misread gpu.log, and a digest does not tell what was unknown then.
    "format-1-logs": [f"build/{name}.log::golden" for name in ("brief-bf16", "brief-npu", "gpu")],
}


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_released_goldens_still_match_their_artifacts(pytester, folder):
    shutil.copytree(folder, pytester.path, dirs_exist_ok=True)
    result = pytester.runpytest("-rf")
    failed = sorted(re.findall(r"^FAILED (\S+)", result.stdout.str(), re.MULTILINE))
    assert (failed, bool(result.ret)) == (FAULTS.get(folder.name, []), folder.name in FAULTS)
    unchanged = len(stored(folder / "golden")) - sum("::golden" in each for each in failed)
    result.stdout.fnmatch_lines([f"goldens: {unchanged} unchanged*"])
    assert "fixed" not in result.stdout.str()


def released(name):
    shutil.copytree(ROOT / "tests" / "released" / name, ".", dirs_exist_ok=True)


def released_and_sound():
    released("format-1-e806220")
    edit(
        "ipuart.toml", "brief =", 'waive = [{ rule = "npu.malformed", reason = "known" }]\nbrief ='
    )


def drift(ipuart, old="golden", new="build"):
    """The names of each artifact's changes, by the artifact's name."""
    found = ipuart("diff", old, new, "--format", "json").json["artifacts"]
    return {each["name"]: [change["change"] for change in each["changes"]] for each in found}


def edit(name, old, new):
    write(name, Path(name).read_text(encoding="utf-8").replace(old, new))


def test_an_update_brings_goldens_to_todays_format(ipuart):
    released_and_sound()
    shutil.copytree("golden", "then")
    assert ipuart("accept", "--only", "artifact.added").status == 0
    assert stored() == stored("then")
    assert ipuart("accept").status == 0
    assert all(text.startswith(b'{"ipuart_golden": 2') for text in stored().values())
    # Of two digests by different readers, neither can be cut down to the other.
    unknown = {
        f"brief/{name}_vela.tflite": ["artifact.digest"] for name in ("branching", "keyword")
    }
    assert drift(ipuart, "then", "golden") == drift(ipuart, "golden", "then") == unknown


def test_a_format_1_golden_of_an_unchanged_file_needs_no_parsing(ipuart):
    released_and_sound()
    ipuart("accept", "--golden", "today")
    then, today = stored(), stored("today")
    of_chips = [name for name in then if b'"reader": "ipu-' in today[name]]
    assert of_chips
    assert all(golden_format.is_same(then[name], today[name]) for name in of_chips)
    assert not golden_format.is_same(then["full/qnn.log.golden"], today["full/vitis.log.golden"])


def test_a_first_release_golden_shows_a_change_and_nothing_that_was_learned(ipuart):
    released("format-1-logs")
    edit("build/npu.log", "NonZero", "TopK")
    found = ipuart("diff", "golden/npu.log.golden", "build/npu.log", "--format", "json").json
    (log,) = found["artifacts"]
    assert [each["change"] for each in log["changes"]] == ["partition.to_cpu", "partition.from_cpu"]
    assert list(log["facts"]) == ["cpu_by_type"]


def test_a_first_release_golden_guards_the_reasons_that_it_has(ipuart):
    released("format-1-logs")
    edit("build/npu.log", "Cannot get shape", "Too large")
    edit("golden/int8.log.golden", "not supported by the target", "too large")
    found = drift(ipuart)
    assert (found.get("npu.log"), found["int8.log"]) == (None, ["partition.reason"])


def test_a_log_that_is_read_differently_drifts_with_a_note_until_an_update(ipuart):
    released("format-1-logs")
    differing = ["brief-bf16.log", "brief-npu.log", "gpu.log"]
    assert sorted(drift(ipuart)) == sorted(drift(ipuart, "build", "golden")) == differing
    assert older.NOTE in ipuart("diff", "golden", "build").out
    assert ipuart("accept").status == 0
    edit("build/npu.log", "Cannot get shape", "Too large")
    assert drift(ipuart) == {"npu.log": ["partition.reason"]}
    assert older.NOTE not in ipuart("diff", "golden", "build").out


def test_what_readers_learned_is_guarded_after_an_update(ipuart):
    released("format-1-memories")
    edit("build/two.csv", "192,sram", "192,dram")
    assert drift(ipuart) == {}
    edit("build/two.csv", "192,dram", "192,sram")
    assert ipuart("accept").status == 0
    edit("build/two.csv", "192,sram", "192,dram")
    assert drift(ipuart) == {"two.csv": ["alloc.spilled"]}


def test_a_format_1_baseline_knows_faults_whose_messages_were_reworded(ipuart, monkeypatch):
    folders = ("baseline-1-reworded", "baseline-1-reworded-collectives")
    for folder in folders:
        shutil.copytree(ROOT / "tests" / "released" / folder, folder)

    def errors():
        found = []
        for folder in folders:
            with monkeypatch.context() as inside:
                inside.chdir(folder)
                found += ipuart("check", "--format=json").json["artifacts"]
        return [f["rule"] for each in found for f in each["findings"] if f["severity"] == "error"]

    assert errors() == []
    rewordings = older._REWORDED
    for lacking in rewordings:
        others = {then: now for then, now in rewordings.items() if then != lacking}
        monkeypatch.setattr(older, "_REWORDED", others)
        assert len(set(errors())) == 1


def members(golden):
    """The JSON of each file that a golden holds."""
    return golden.get("set", [golden])


def test_format_2_is_pinned_in_full_and_in_brief_for_each_of_the_16_formats():
    for sort, content in (("full", "sections"), ("brief", "digest")):
        folder = ROOT / "tests" / "released" / "format-2" / "golden" / sort
        goldens = list(map(json.loads, stored(folder).values()))
        held = [member for golden in goldens for member in members(golden)]
        readers = {(each["kind"], each["reader"].partition("/")[0]) for each in held}
        assert (len(readers), {each["ipuart_golden"] for each in goldens}) == (16, {2})
        assert all(format_named(*reader) for reader in readers)
        assert all(content in each for each in held)
        assert len(held) > len(goldens)


def test_format_2_goldens_lose_nothing_when_they_are_opened():
    released("format-2")
    for text in (*stored().values(), *stored("__snapshots__").values()):
        written = golden_format.dump(golden_format.parse(text.decode()))
        assert members(json.loads(written)) == members(json.loads(text))


def without_one_record(golden):
    """Yield a golden once for each section of each member, less that section's last record."""
    for member in members(golden):
        for records in filter(None, member["sections"].values()):
            last = records.pop()
            yield golden
            records.append(last)


def test_every_section_of_a_format_2_golden_is_compared(ipuart):
    released("format-2")
    assert ipuart("diff", "golden", "build").status == 0
    damaged = {
        name: list(map(json.dumps, without_one_record(json.loads(text))))
        for name, text in stored("golden/full").items()
    }
    assert all(damaged.values())
    for turn in range(max(map(len, damaged.values()))):
        for name, versions in damaged.items():
            write(f"golden/full/{name}", versions[turn % len(versions)])
        assert {f"{name}.golden" for name in drift(ipuart)} == {f"full/{n}" for n in damaged}


def test_every_digest_of_a_format_2_golden_is_compared(ipuart):
    released("format-2")
    briefs = stored("golden/brief")
    for name, text in briefs.items():
        write(f"golden/brief/{name}", re.sub(rb'(?<="digest": ")\w{8}', b"0" * 8, text, count=1))
    assert {f"{name}.golden" for name in drift(ipuart)} == {f"brief/{name}" for name in briefs}


def test_format_2_snapshots_are_compared(pytester):
    released("format-2")
    pytester.runpytest("snapshots.py").assert_outcomes(passed=4)
    for name, text in stored("__snapshots__").items():
        *_, damaged = map(json.dumps, without_one_record(json.loads(text)))
        write(f"__snapshots__/{name}", damaged)
    pytester.runpytest("snapshots.py").assert_outcomes(failed=4)


def test_the_recorded_artifacts_folder_still_names_a_part_of_the_build(ipuart):
    released("format-2")
    edit("ipuart.toml", 'artifacts = "build"', "")
    assert ipuart("diff", "golden", "build/full/xla").status == 0
    Path("golden/ipuart-artifacts.txt").unlink()
    assert ipuart("diff", "golden", "build/full/xla").status == 1


def test_a_format_2_baseline_loses_nothing_and_knows_errors_of_each_kind(ipuart):
    released("baseline-2")
    text = Path("ipuart-baseline.json").read_text(encoding="utf-8")
    known = json.loads(text)
    written = json.loads(baseline_format.dump(baseline_format.parse(text)))
    assert written | {"ipuart_baseline": 2} == known
    families = {entry["rule"].partition(".")[0] for entry in known["errors"]}
    assert families >= {kind.name for kind in BUILT_IN}
    ran = ipuart("check", "--format=json")
    assert (ran.status, ran.json.get("mended")) == (0, None)


def test_each_entry_amount_and_digest_of_a_format_2_baseline_is_needed(ipuart):
    released("baseline-2")
    known = json.loads(Path("ipuart-baseline.json").read_bytes())
    for entry in known["errors"]:
        amounts = entry.get("amounts", {})
        stand_ins = [[entry | {"amounts": amounts | {name: n / 2}}] for name, n in amounts.items()]
        stand_ins += [[entry | {"meaning": "0" * 16}]] if "meaning" in entry else []
        others = [each for each in known["errors"] if each is not entry]
        for stand_in in ([], *stand_ins):
            write("ipuart-baseline.json", known | {"errors": others + stand_in})
            assert ipuart("check").status == 1, (entry, stand_in)
