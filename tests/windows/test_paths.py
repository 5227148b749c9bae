"""However a path is typed, an artifact has one name, with `/` and in the case that is on disk."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from ..samples import MORE_WORDS, OFF_THE_CHIP, SAMPLES
from ..support import configure, stored, write

on_windows = pytest.mark.skipif(os.name != "nt", reason="needs the paths of Windows")
NAME = "Net/höhe/Calls.json"
FILE = f"build/{NAME}"
LIMIT = '[[expect]]\npath = "Net/höhe/Calls.json"\nmax = { max_words = 0 }\n'
SPELLINGS = {
    "slashes": str,
    "native": os.path.normpath,
    "completed": lambda path: os.path.join(os.curdir, os.path.normpath(path), ""),
    "absolute": os.path.abspath,
}
if os.name == "nt":
    SPELLINGS |= {
        "other case": str.swapcase,
        "absolute in other case": lambda path: os.path.abspath(path).swapcase(),
        "no drive": lambda path: os.path.abspath(path)[2:],
    }


@pytest.fixture(params=SPELLINGS.values(), ids=SPELLINGS)
def spell(request):
    write(FILE, SAMPLES["patch"])
    return request.param


@pytest.fixture
def other_drive():
    if not (drive := os.environ.get("IPUART_OTHER_DRIVE")):
        pytest.skip("needs a second drive; set IPUART_OTHER_DRIVE to a folder on it")
    with TemporaryDirectory(dir=drive) as folder:
        yield Path(folder)


@pytest.mark.parametrize("part", ["build/Net", FILE])
def test_a_part_of_a_build_keeps_its_names_and_its_limits(ipuart, spell, part):
    configure('artifacts = "build"')
    assert ipuart("accept", spell(part)).status == 0
    assert list(stored()) == [f"{NAME}.golden"]
    configure(f'artifacts = "build"\n{LIMIT}')
    ran = ipuart("check", spell(part), "--format=json")
    assert (ran.status, [each["path"] for each in ran.json["artifacts"]]) == (1, [FILE])


@pytest.mark.parametrize("is_in_settings", [False, True])
def test_what_is_stored_does_not_tell_how_the_build_was_spelled(ipuart, spell, is_in_settings):
    write(FILE, OFF_THE_CHIP)
    configure(f"artifacts = '{spell('build')}'" if is_in_settings else "")
    typed = [] if is_in_settings else [spell("build")]
    assert ipuart("baseline", *typed).status == ipuart("accept", *typed).status == 0
    assert Path("golden/ipuart-artifacts.txt").read_bytes() == b"../build\n"
    baseline = Path("ipuart-baseline.json").read_bytes()
    Path("ipuart-baseline.json").unlink()
    configure("")
    ipuart("baseline", "build")
    assert Path("ipuart-baseline.json").read_bytes() == baseline


def test_node_ids_have_slashes_and_select_their_items(pytester, spell):
    def passed(*arguments):
        ran = pytester.inline_run(f"--ipu-artifacts={spell('build')}", *arguments)
        return [report.nodeid for report in ran.listoutcomes()[0]]

    assert passed("--snapshot-update") == [f"{FILE}::check", f"{FILE}::golden"]
    assert passed(f"{spell(FILE).rstrip(os.sep)}::golden") == [f"{FILE}::golden"]


@on_windows
def test_the_case_in_which_the_working_folder_was_typed_does_not_show(ipuart):
    write(FILE, SAMPLES["patch"])
    os.chdir(os.getcwd().swapcase())
    assert ipuart("check", "build", "--format=json").json["artifacts"][0]["path"] == FILE


@on_windows
def test_a_file_renamed_to_another_case_does_not_lose_its_golden(ipuart):
    write(FILE, SAMPLES["patch"])
    ipuart("accept", "build")
    shutil.rmtree("build")
    write(FILE.lower(), SAMPLES["patch"])
    ipuart("accept", "build", "--prune")
    assert [name.lower() for name in stored()] == [f"{NAME.lower()}.golden"]


@pytest.mark.parametrize("far", ["build", "golden"])
def test_the_build_or_the_goldens_may_be_on_another_drive(ipuart, pytester, other_drive, far):
    build, golden = (other_drive / each if each == far else each for each in ("build", "golden"))
    options = f"--ipu-artifacts={build}", f"--ipu-golden={golden}"
    write(Path(build, NAME), OFF_THE_CHIP)
    assert ipuart("baseline", build).status == 0
    assert ipuart("check", build).status == 0
    pytester.runpytest(*options, "--snapshot-update").assert_outcomes(passed=2)
    assert list(stored(golden)) == [f"{NAME}.golden"]
    assert ipuart("diff", golden, build).status == 0

    write(Path(build, NAME), MORE_WORDS)
    pytester.runpytest(*options, "--ipu-report=report.html").assert_outcomes(passed=1, failed=1)
    pytester.runpytest(*options, "--lf").assert_outcomes(failed=1)


def test_the_null_device_takes_a_report_and_is_no_artifact(ipuart):
    write(FILE, SAMPLES["patch"])
    ipuart("accept", "build")
    assert ipuart("report", "build", "-o", os.devnull, "--no-cache").status == 0
    assert ipuart("check", os.devnull).status == 2
    assert {name.lower() for name in os.listdir()} <= {"build", "golden", ".ipuart_cache"}


@on_windows
@pytest.mark.parametrize("path", ["build/*.json", "build/a|b", 'build"', "Q:/build"])
def test_a_path_that_windows_cannot_have_is_a_usage_error(ipuart, path):
    write(FILE, SAMPLES["patch"])
    ipuart("accept", "build")
    assert ipuart("check", path).status == 2
    assert ipuart("report", "build", "-o", path).status == 2
