"""Has ipuart write each thing that users keep or pass on, so that two systems can be compared.

`python -m tests.windows.written FOLDER` leaves them in that folder.
"""

import io
import os
import subprocess
import sys
from contextlib import redirect_stdout

from pytest_ipuart._cli.main import main

from ..samples import MORE_WORDS, OFF_THE_CHIP, SAMPLES
from ..support import configure, write

# Windows sorts paths without regard to case, and `\` sorts after the digits where `/` does not.
FOLDERS = ("Zoo/größe", "abc/模型", "abc0")
SETTINGS = 'artifacts = "out/bäu"\ngolden = "kept/golden"\nbrief = ["abc0/"]\n'
SNAPSHOTS = """
from pathlib import Path

import pytest
from pytest_ipuart import load

@pytest.mark.parametrize("file", sorted(Path("out/bäu/abc0").glob("*/*")), ids=lambda p: p.name)
def test_größe(file, ipu_snapshot):
    assert load(file) == ipu_snapshot

@pytest.mark.parametrize("label", ["a/b", "a\\\\b", "A:b", "a:b", "模型?", "con"])
def test_label(label, ipu_snapshot):
    assert load("out/bäu/abc0/table/table") == ipu_snapshot
"""


def ipuart(*arguments, status=0):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding="locale")) as stdout:
        assert main(arguments) == status, arguments
    return stdout.buffer.getvalue()


def write_all():
    configure(SETTINGS)
    write("pytest.ini", "[pytest]\ntestpaths = tests\n")
    write("tests/test_own.py", SNAPSHOTS)
    for folder in FOLDERS:
        for name, sample in SAMPLES.items():
            write(f"out/bäu/{folder}/{name}/{name}", sample)
        write(f"out/bäu/{folder}/broken.json", OFF_THE_CHIP)
    ipuart("baseline")
    subprocess.run([sys.executable, "-m", "pytest", "--snapshot-update"], check=True)

    for folder in FOLDERS:
        write(f"out/bäu/{folder}/patch/patch", MORE_WORDS)
    for form in ("json", "github"):
        write(f"printed/check.{form}", ipuart("check", "--format", form))
    for form in ("json", "csv"):
        write(f"printed/facts.{form}", ipuart("facts", "kept/golden", "--format", form))
    for form in ("json", "markdown"):
        drift = ipuart("diff", "kept/golden", "out/bäu", "--format", form, status=1)
        write(f"printed/diff.{form}", drift)
    ipuart("reduce", "out/bäu/abc0/broken.json", "-o", "printed/reduced.json")
    ipuart("report", "-o", "report.html", status=1)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    write_all()
