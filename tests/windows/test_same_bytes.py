"""What is written on Windows is byte for byte what is written on Linux."""

import os
from pathlib import Path

import pytest

from ..samples import SAMPLES
from ..support import report_data
from .written import FOLDERS, write_all

KEPT = ("kept/**/*", "ipuart-baseline.json", "tests/__snapshots__/**/*", "printed/*")


def contents(top):
    files = [path for pattern in KEPT for path in top.glob(pattern) if path.is_file()]
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in files}


def test_goldens_baselines_snapshots_and_reports_are_those_of_linux(tmp_path):
    if not (linux := os.environ.get("IPUART_WRITTEN_ON_LINUX")):
        pytest.skip("needs what another system wrote; `make test-windows` provides that")
    write_all()
    ours, theirs = contents(tmp_path), contents(Path(linux))
    assert sum(name.endswith(".golden") for name in ours) > (len(FOLDERS) + 1) * len(SAMPLES)
    assert sorted(ours) == sorted(theirs)
    for name, content in ours.items():
        assert content == theirs[name], name
    assert report_data("report.html") == report_data(Path(linux, "report.html"))
