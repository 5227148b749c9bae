import io
import shutil
from pathlib import Path

import pytest

from generators import builds

from ..support import write

TILES, SUSPECTS = 40, (9, 17)


@pytest.fixture
def chip(ipuart):
    """Recorded; then a buffer shrank on every tile, and a lifetime on two."""
    builds.small_chip(Path("build"), TILES)
    assert ipuart("accept", "build").status == 0
    shutil.rmtree("build")
    builds.small_chip(Path("build"), TILES, shrunk=True, ending_early=SUSPECTS)


@pytest.fixture
def review(ipuart, monkeypatch):
    def run(typed, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return ipuart("review", *(arguments or ["build"]))

    return run


@pytest.fixture
def compare(ipuart):
    """Two builds, each given as contents by name."""

    def run(old, new, *options):
        for folder, files in (("old", old), ("new", new)):
            shutil.rmtree(folder, ignore_errors=True)
            Path(folder).mkdir()
            for name, content in files.items():
                write(f"{folder}/{name}", content)
        return ipuart("diff", "old", "new", *options)

    return run
