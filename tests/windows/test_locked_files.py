"""Windows lets nobody replace a file that is open or read-only, where Linux does."""

import os
import stat
from contextlib import contextmanager
from pathlib import Path

import pytest

from ..samples import MORE_WORDS, OFF_THE_CHIP, SAMPLES
from ..support import stored, write


def held_open(path):
    """Windows goes by the handle, so this process stands for an editor or a virus scanner."""
    return open(path, "rb")


@contextmanager
def read_only(path):
    os.chmod(path, stat.S_IREAD)
    yield
    os.chmod(path, stat.S_IREAD | stat.S_IWRITE)


@pytest.mark.parametrize("locked", [held_open, read_only])
@pytest.mark.parametrize(
    ("command", "file", "build"),
    [
        ("accept build", "golden/calls.json.golden", MORE_WORDS),
        ("baseline build", "ipuart-baseline.json", OFF_THE_CHIP),
        ("report build -o report.html", "report.html", SAMPLES["patch"]),
    ],
    ids=["golden", "baseline", "report"],
)
def test_a_file_is_replaced_or_the_run_fails_and_names_it(ipuart, locked, command, file, build):
    write("build/calls.json", SAMPLES["patch"])
    ipuart("accept", "build")
    ipuart(*command.split())
    write("build/calls.json", build)
    write("build/more.json", SAMPLES["table"])
    ipuart("accept", "build/more.json")
    before, names = Path(file).read_bytes(), set(Path().glob("[!.]*/*")) | set(Path().iterdir())

    with locked(file):
        ran = ipuart(*command.split())
    if Path(file).read_bytes() == before:
        assert os.name == "nt"
        assert ran.status != 0
        assert Path(file).name.removesuffix(".golden") in ran.out + ran.err
        ran = ipuart(*command.split())
    assert ran.status == 0
    assert Path(file).read_bytes() != before
    assert set(Path().glob("[!.]*/*")) | set(Path().iterdir()) == names


@pytest.mark.skipif(os.name != "nt", reason="elsewhere an open file can be replaced")
def test_open_files_fail_pytest_and_the_other_goldens_are_updated(pytester):
    def update():
        options = "--snapshot-update", "--ipu-prune", "--ipu-report=report.html"
        return pytester.runpytest("--ipu-artifacts=build", *options)

    for name in "abc":
        write(f"build/{name}.json", SAMPLES["patch"])
    update()
    before = stored()
    for name in "ab":
        write(f"build/{name}.json", MORE_WORDS)
    os.remove("build/c.json")
    with held_open("golden/a.json.golden"), held_open("golden/c.json.golden"):
        assert update().ret == pytest.ExitCode.TESTS_FAILED
    assert [name for name in before if stored()[name] != before[name]] == ["b.json.golden"]
    with held_open("report.html"):
        assert update().ret == pytest.ExitCode.USAGE_ERROR
    assert update().ret == pytest.ExitCode.OK


@pytest.mark.parametrize("locked", [held_open, read_only])
def test_a_damaged_entry_of_the_cache_that_cannot_be_replaced_changes_nothing(ipuart, locked):
    write("build/calls.json", OFF_THE_CHIP)
    first = ipuart("check", "build")
    (entry,) = Path(".ipuart_cache").glob("?" * 64)
    entry.write_bytes(b"damaged")
    with locked(entry):
        assert ipuart("check", "build") == first
