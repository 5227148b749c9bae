import gc
import json
import os
import sys
from functools import cached_property
from importlib import reload
from importlib.metadata import Distribution, PathDistribution, distributions
from pathlib import Path
from typing import NamedTuple

import pytest
import termcolor
from _pytest.pytester import SysModulesSnapshot
from hypothesis import HealthCheck, settings

from pytest_ipuart._cli.main import main

from .support import ROOT

_SEEDED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=80, derandomize=True, **_SEEDED)
settings.register_profile("long", max_examples=5_000, **_SEEDED)
settings.load_profile(os.environ.get("IPUART_HYPOTHESIS", "quick"))
# The tests start Python hundreds of times, and each start would compile the package anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def pytest_collection_finish():
    """Spares the garbage collector from walking every module and test again and again."""
    gc.freeze()


class Installed(PathDistribution):
    """An installed package, whose metadata is parsed once and not for each run of pytest."""

    entry_points = cached_property(Distribution.entry_points.fget)
    files = cached_property(Distribution.files.fget)
    metadata = cached_property(Distribution.metadata.fget)


@pytest.fixture(scope="session")
def installed():
    return [Installed(each._path) for each in distributions()]


@pytest.fixture
def pytester(pytester, installed, monkeypatch, tmp_path_factory):
    """pytest's own fixture, changed so that runs in this process share what they have loaded.

    The original forgets every module that a run imported. Importing one of ours again would be
    slow, and would give later tests a second copy of each of its classes.
    """
    restore, temporary = SysModulesSnapshot.restore, str(tmp_path_factory.getbasetemp())

    def forget_only_the_tests_own_modules(snapshot):
        imported = dict(sys.modules)
        restore(snapshot)
        for name in imported.keys() - sys.modules.keys():
            module = imported[name]
            places = [getattr(module, "__file__", None), *getattr(module, "__path__", ())]
            if not any(str(place).startswith(temporary) for place in places):
                sys.modules[name] = module

    monkeypatch.setattr(SysModulesSnapshot, "restore", forget_only_the_tests_own_modules)
    monkeypatch.setattr("importlib.metadata.distributions", lambda: installed)
    return pytester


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
