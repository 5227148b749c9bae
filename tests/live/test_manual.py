"""The pages of the manual that run a real compiler print what they say."""

import sys
from pathlib import Path

import pytest

from .. import manual
from ..support import ROOT


@pytest.mark.parametrize("name", manual.NEED_A_COMPILER)
def test_examples(name, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    manual.follow(ROOT / "docs" / name, Path(sys.executable).parent)
