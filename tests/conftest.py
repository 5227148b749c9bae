import json
import os
from importlib import reload
from pathlib import Path
from typing import NamedTuple

import pytest
import termcolor
from hypothesis import HealthCheck, settings

from pytest_ipuart._cli.main import main

from .support import ROOT

_SEEDED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=80, derandomize=True, **_SEEDED)
settings.register_profile("long", max_examples=5_000, **_SEEDED)
settings.load_profile(os.environ.get("IPUART_HYPOTHESIS", "quick"))


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Settings are found from the working directory, and output follows the terminal."""
    monkeypatch.chdir(tmp_path)
    of_xdist = ("PYTEST_XDIST_WORKER", "PYTEST_XDIST_WORKER_COUNT")
    for name in ("CI", "FORCE_COLOR", "NO_COLOR", "PY_COLORS", *of_xdist):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLUMNS", "100")


@pytest.fixture
def ipuart(capsys):
    def run(*arguments):
        capsys.readouterr()
        reload(termcolor.termcolor)  # it remembers whether the terminal takes colour
        status = main([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def corpus():
    folder = Path(os.environ.get("IPUART_CORPUS", ROOT.parent / "shared" / "corpus"))
    if not folder.is_dir():
        pytest.skip("no corpus of real artifacts; set IPUART_CORPUS to its folder")
    return folder
