"""Goldens and baselines that a release wrote must open, whole, in every later one."""

import re
import shutil
from pathlib import Path

import pytest

from pytest_ipuart._store import golden_format, older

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
    assert "mended" not in result.stdout.str()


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
