"""The installed commands, as a shell starts them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from ..engine import probe
from ..samples import MORE_WORDS, OFF_THE_CHIP, SAMPLES
from ..support import is_no_drift, says, stored, write


def in_shell(line):
    return subprocess.run(line, shell=True, input="", capture_output=True, text=True, check=False)


@pytest.mark.parametrize("folder", ["my build", "R&D", "a^b(1)", "it's;a,b"])
def test_the_advice_of_a_command_runs_as_it_is_printed(ipuart, folder):
    write(f"{folder}/calls.json", OFF_THE_CHIP)
    advice = re.search(r"ipuart accept .*", ipuart("baseline", folder).out)[0]
    assert in_shell(advice).returncode == 0
    assert list(stored()) == ["calls.json.golden"]


def test_the_advice_of_pytest_runs_as_it_is_printed(ipuart, pytester):
    write("my build/calls.json", SAMPLES["patch"])
    ipuart("accept", "my build")
    write("my build/calls.json", MORE_WORDS)
    completed = str(Path("my build", "*")).removesuffix("*")  # as the Tab key leaves a folder
    ran = pytester.runpytest(f"--ipu-artifacts={completed}", "-m", "not (slow)", '--deselect="a b"')
    advice = re.search(r"next: .*\b(pytest .*--snapshot-update)", ran.stdout.str())[1]
    assert in_shell(advice).returncode == 0
    assert is_no_drift(ipuart("diff", "golden", "my build"), 1)


@pytest.mark.parametrize("command", ["log max_words", "diff --rev HEAD build"])
def test_without_git_a_command_that_needs_it_says_so(ipuart, monkeypatch, command):
    write("build/calls.json", SAMPLES["patch"])
    monkeypatch.setenv("PATH", "")
    assert ipuart("accept", "build").status == ipuart("report", "-o", "report.html").status == 0
    ran = ipuart(*command.split())
    assert (ran.status, ran.out) == (2, "")
    assert says(ran.err, "git ... PATH")


@pytest.mark.parametrize(
    "command",
    [
        "ipuart check build --jobs 2",
        f'"{sys.executable}" -m pytest_ipuart check build --jobs 2',
        "pytest --ipu-artifacts=build --ipu-jobs=2 -k check",
    ],
    ids=["ipuart", "python -m", "pytest"],
)
def test_two_workers_read_the_build_and_leave_it_in_the_cache(ipuart, monkeypatch, command):
    # Two workers that set up the cache's folder at once may leave one entry unwritten.
    ipuart("check", write("calls.json", SAMPLES["patch"]))
    probe.install(monkeypatch)
    probe.build(8, p000="0 waits-for-another")  # or one worker could take every job
    assert in_shell(command).returncode == 0
    assert len({reader for _, reader, _ in probe.reads()}) == 2
    assert in_shell(command).returncode == 0
    assert probe.reads() == []
