import os
import sysconfig

import pytest


@pytest.fixture(autouse=True)
def _as_in_a_terminal(monkeypatch):
    """The commands are on PATH, as they are in an activated environment."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
