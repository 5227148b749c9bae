"""A whole build that drifts, alone and under pytest-xdist."""

import shutil
from pathlib import Path

import pytest

from generators import builds

from ..support import configure, says, write


def ending(result):
    """From the failures on, without pytest's own last line and the workers' names."""
    text = result.stdout.str()
    lines = text[text.index("FAILURES") :].splitlines()[:-1]
    return [line for line in lines if not line.startswith("[gw")]


@pytest.fixture
def drifted(run):
    builds.chip(Path("chip"), 24, 80)
    run("--snapshot-update", "-n2", folder="chip").assert_outcomes(passed=50)
    shutil.rmtree("chip")
    builds.chip(Path("chip"), 23, 80, drifted=True)
    return lambda *arguments: run(*arguments, folder="chip")


def test_a_few_failures_are_shown_in_full_and_it_is_the_same_on_several_workers(drifted):
    configure('waive = [{ rule = "patch.tile", reason = "old" }]')
    alone = ending(drifted())
    assert sum(line.startswith("drift from") for line in alone) == 4
    assert sum(line.startswith("FAILED") for line in alone) == 5
    assert says("\n".join(alone), "better ... alloc.resized ... 23 tiles ... 1 request ... -64")
    assert says("\n".join(alone), "waiver ... patch.tile ... nothing")
    assert ending(drifted("-n2")) == alone
    assert drifted("-v").stdout.str().count("\ndrift from") == 24


def test_workers_update_prune_and_report(drifted):
    result = drifted("-n2", "--snapshot-update", "--ipu-prune", "--ipu-report=r.html")
    result.stdout.fnmatch_lines(
        [
            "accepted changes in 24 *",
            "goldens: 24 updated, 1 deleted",
            "deleted golden/tile-23.json.golden",
        ]
    )
    assert "alloc.resized" in Path("r.html").read_text(encoding="utf-8")
    drifted().assert_outcomes(passed=48)


@pytest.mark.parametrize("mode", ["loadgroup", "loadfile"])
def test_each_artifact_is_parsed_by_one_worker_once(recorded, mode):
    write(
        "conftest.py",
        "import os, pathlib\n"
        "from pytest_ipuart._reading import evaluate\n"
        "load = evaluate.recognise\n"
        "def noting(file):\n"
        "    pathlib.Path(f'{file.path.name}.{os.urandom(4).hex()}.loaded').touch()\n"
        "    return load(file)\n"
        "evaluate.recognise = noting\n",
    )
    result = recorded("-n2", f"--dist={mode}", "--ipu-no-cache", in_subprocess=True)
    result.assert_outcomes(passed=8)
    # The worker that has the patch table may need the dump beside it too.
    loaded = sorted(path.name.split(".")[0] for path in Path().glob("*.loaded"))
    assert loaded in (["calls", "ring", "run", *["tile"] * times] for times in (1, 2))
