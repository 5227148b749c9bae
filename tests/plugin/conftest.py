import pytest

from ..samples import SAMPLES
from ..support import write


@pytest.fixture
def run(pytester):
    """pytest on a build with one artifact of each kind."""
    for name, sample in {
        "tile.json": "dump",
        "calls.json": "patch",
        "dist/run.log": "log",
        "dist/ring.xml": "schedule",
    }.items():
        write(f"build/{name}", SAMPLES[sample])
    write("build/notes.txt", "no artifact")

    def run(*arguments, folder="build", in_subprocess=False):
        start = pytester.runpytest_subprocess if in_subprocess else pytester.runpytest
        return start(*([f"--ipu-artifacts={folder}"] if folder else []), *arguments)

    return run


@pytest.fixture
def recorded(run):
    run("--snapshot-update").assert_outcomes(passed=8)
    return run
