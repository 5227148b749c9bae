"""Goldens and baselines that a release wrote must open, whole, in every later one."""

import re
import shutil
from pathlib import Path

import pytest

from .support import ROOT, stored, write

FORMATS = sorted((ROOT / "tests" / "released").iterdir())
FAULTS = {"format-1-plans": ["build/pipeline.json::check"]}
"""That plan admits more turns than the kernel counts. Its golden must match all the same."""


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_released_goldens_still_match_their_artifacts(pytester, folder):
    shutil.copytree(folder, pytester.path, dirs_exist_ok=True)
    result = pytester.runpytest("-rf")
    failed = re.findall(r"^FAILED (\S+)", result.stdout.str(), re.MULTILINE)
    assert (failed, bool(result.ret)) == (FAULTS.get(folder.name, []), folder.name in FAULTS)
    result.stdout.fnmatch_lines([f"goldens: {len(stored(folder / 'golden'))} unchanged"])
    assert "mended" not in result.stdout.str()


@pytest.fixture
def logs():
    """Of these, more is read today than when their goldens were written."""
    shutil.copytree(ROOT / "tests/released/format-1-logs", ".", dirs_exist_ok=True)


@pytest.mark.usefixtures("logs")
def test_an_earlier_golden_shows_a_change_and_nothing_that_was_learned(ipuart):
    for file in Path("build").glob("*npu.log"):
        write(file, file.read_text(encoding="utf-8").replace("NonZero", "TopK"))
    brief, full = ipuart("diff", "golden", "build", "--format", "json").json["artifacts"]
    assert [change["change"] for change in brief["changes"]] == ["artifact.digest"]
    assert [each["change"] for each in full["changes"]] == [
        "partition.to_cpu",
        "partition.from_cpu",
    ]
    assert list(brief["facts"]) == list(full["facts"]) == ["cpu_by_type"]


@pytest.mark.usefixtures("logs")
def test_an_update_rewrites_an_earlier_golden_only_if_more_is_read_today(ipuart):
    before = stored()
    assert ipuart("diff", "build", "golden").status == ipuart("accept", "build").status == 0
    assert [name for name, text in stored().items() if text == before[name]] == ["int8.log.golden"]
    file = Path("build/npu.log")
    write(file, file.read_text(encoding="utf-8").replace("Cannot get shape", "Too large"))
    assert "partition.reason" in ipuart("diff", "golden", "build").out


@pytest.mark.usefixtures("logs")
def test_a_golden_that_only_gained_facts_has_not_drifted(ipuart):
    ipuart("accept", "build", "--golden", "today")
    assert ipuart("diff", "golden/int8.log.golden", "today/int8.log.golden").status == 0
