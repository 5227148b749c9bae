import os
from contextlib import contextmanager
from pathlib import Path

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


@pytest.fixture
def closed(monkeypatch):
    """Makes a folder refuse to be listed, which no permission does for the superuser."""

    @contextmanager
    def closed(folder):
        def guarded(real):
            def list_folder(path="."):
                if not isinstance(path, int) and Path(path).absolute() == Path(folder).absolute():
                    raise PermissionError(13, "Permission denied")
                return real(path)

            return list_folder

        with monkeypatch.context() as patch:
            for name in ("scandir", "listdir"):
                patch.setattr(os, name, guarded(getattr(os, name)))
            yield

    return closed
