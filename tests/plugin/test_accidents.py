"""The summary and the report, when workers crash and items run twice."""

import pytest

from ..samples import MORE_WORDS, OFF_THE_CHIP
from ..support import report_data, write

LAST = "def pytest_collection_modifyitems(items): items.sort(key=lambda i: i.name == 'test_last')\n"


def install(hooks):
    """As a plugin of the whole run, which a conftest.py is not."""
    write(
        "conftest.py",
        f"{hooks}\ndef pytest_configure(config):\n"
        "    own = {name: hook for name, hook in globals().items() if 'pytest_runtest' in name}\n"
        "    config.pluginmanager.register(type('Hooks', (), own))\n",
    )


def statuses():
    return {each["name"]: each["status"] for each in report_data("r.html")["artifacts"]}


def test_a_crashed_worker_takes_no_finished_result_with_it(recorded):
    write("build/calls.json", OFF_THE_CHIP)
    write("test_own.py", "import os\ndef test_last(): os._exit(1)")
    write("conftest.py", LAST)
    result = recorded("-n1", "--ipu-report=r.html")
    result.assert_outcomes(passed=6, failed=3)
    result.stdout.fnmatch_lines(
        ["4 artifacts checked *", "errors* 1 file*patch.tile* 1", "*3 unchanged, 1 drifted"]
    )
    assert statuses()["calls.json"] == "error"


@pytest.mark.parametrize(
    ("item", "status", "line"),
    [
        ("check", "error", "errors in 1 file: *"),
        ("golden", "unusable", "goldens: 3 unchanged, 1 not usable"),
    ],
)
@pytest.mark.parametrize(
    ("accident", "arguments", "words"),
    [
        ("os._exit(1)", ["-n1"], "crashed"),
        ("os._exit(1)", ["-n1", "--dist=loadgroup", "--max-worker-restart=0"], "crashed"),
        ("raise OSError('out of luck')", [], "out of luck"),
    ],
    ids=["crash", "crash in a group", "exception"],
)
def test_an_item_that_does_not_finish_is_not_shown_as_sound(
    recorded, item, status, line, accident, arguments, words
):
    install(
        "import os\ndef pytest_runtest_setup(item):\n"
        f"    if 'calls.json::{item}' in item.nodeid: {accident}",
    )
    result = recorded(*arguments, "--ipu-report=r.html")
    result.stdout.fnmatch_lines([line])
    assert statuses() == dict.fromkeys(statuses(), "ok") | {"calls.json": status}
    assert words in str(report_data("r.html")["artifacts"][0])


@pytest.mark.parametrize("workers", [[], ["-n2"]], ids=["alone", "xdist"])
def test_an_item_that_is_run_again_counts_once(recorded, workers):
    write("build/calls.json", MORE_WORDS)
    write("build/bad.json", OFF_THE_CHIP)
    result = recorded(*workers, "--reruns=2", "--ipu-report=r.html")
    assert result.parseoutcomes() == {"passed": 7, "failed": 3, "rerun": 6}
    result.stdout.fnmatch_lines([
        "5 artifacts checked *",
        "errors* 1 file*patch.tile* 1",
        "worse    patch.words  calls.json: *",
        "goldens: 3 unchanged, 1 drifted, 1 missing",
    ])  # fmt: skip
    page = report_data("r.html")
    assert page["counts"][:2] == ["5 artifacts checked", "4 goldens compared"]
    assert (len(page["artifacts"]), page["tests"]) == (5, [])


def test_a_rerun_that_passes_replaces_the_failure(recorded):
    install(
        "tried = set()\ndef pytest_runtest_call(item):\n"
        "    if item.nodeid not in tried: tried.add(item.nodeid); raise OSError",
    )
    result = recorded("--reruns=1", "--ipu-report=r.html")
    result.stdout.fnmatch_lines(["4 artifacts checked *", "*8 passed, 8 rerun*"])
    # The build lacks the dump of one tile that the patch table calls on.
    assert {name: s for name, s in statuses().items() if s != "ok"} == {"calls.json": "warning"}
