"""Code pages, line ends, and files that PowerShell saved."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from ..samples import MORE_WORDS, OFF_THE_CHIP, SAMPLES
from ..support import configure, is_no_drift, stored, write

NAME = "größe-模型-Ω.json"


def in_code_page(code_page, *arguments, typed=b""):
    """Run a module with the streams that Windows gives to a program in a pipe, as in CI."""
    environment = os.environ | {"PYTHONIOENCODING": f"{code_page}:surrogateescape"}
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, env=environment, input=typed, capture_output=True, check=False)


@pytest.fixture
def drifted(ipuart):
    write(f"build/{NAME}", SAMPLES["patch"])
    ipuart("accept", "build")
    write(f"build/{NAME}", MORE_WORDS)


@pytest.mark.parametrize("code_page", ["cp1252", "cp437", "cp932"])
def test_text_escapes_what_the_code_page_lacks_and_data_is_utf_8(drifted, code_page):
    ran = in_code_page(code_page, "pytest_ipuart", "diff", "golden", "build")
    assert (ran.returncode, ran.stderr) == (1, b"")
    assert NAME.encode(code_page, "backslashreplace") in ran.stdout

    ran = in_code_page(code_page, "pytest_ipuart", "facts", "build", "--format=csv")
    assert NAME.encode() in ran.stdout

    ran = in_code_page(code_page, "pytest", "--ipu-artifacts=build", "--ipu-report=report.html")
    assert (ran.returncode, ran.stderr) == (1, b"")
    assert b"1 failed, 1 passed" in ran.stdout
    assert "</html>" in Path("report.html").read_text(encoding="utf-8")


def test_review_takes_the_answers_that_powershell_pipes(drifted, ipuart):
    typed = "y\r\n".encode("utf-8-sig")
    assert in_code_page("cp1252", "pytest_ipuart", "review", "build", typed=typed).returncode == 0
    assert is_no_drift(ipuart("diff", "golden", "build"), 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_project_with_the_line_ends_and_encodings_of_windows_is_the_same(ipuart, encoding):
    configure('artifacts = "build"\n\nexclude = ["größe"]\n')
    for name, sample in SAMPLES.items():
        write(f"build/{name}/{name}", sample)
    write("build/broken.json", OFF_THE_CHIP)
    write("build/größe", SAMPLES["patch"])
    assert ipuart("baseline").status == ipuart("accept").status == 0
    goldens = stored()
    assert len(goldens) == len(SAMPLES) + 1

    for path in list(Path().rglob("*")):
        if path.is_file() and ".ipuart_cache" not in path.parts:
            path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert ipuart("check").status == 0
    assert ipuart("diff", "golden", "build").status == 0
    assert ipuart("accept", "--golden=again").status == 0
    assert stored("again") == goldens
