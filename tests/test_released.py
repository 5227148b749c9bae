"""Goldens that a release wrote must open, whole, in every later one."""

import shutil

import pytest

from .support import ROOT

FORMATS = sorted((ROOT / "tests" / "released").iterdir())


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_released_goldens_still_match_their_artifacts(pytester, folder):
    shutil.copytree(folder, pytester.path, dirs_exist_ok=True)
    result = pytester.runpytest()
    assert result.ret == 0
    result.stdout.fnmatch_lines([f"goldens: {len(list(folder.rglob('*.golden')))} unchanged"])
