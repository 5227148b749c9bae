"""Repositories in which the goldens have a past."""

import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

from . import alloc
from .builds import shrink_lasting_value, write_tile

_FIRST_DAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
_CHANGES = [
    ("Record the goldens", {}),
    ("Pack the constants", dict.fromkeys(range(8), 64)),
    ("Fuse the bias into the product", {2: 256, 5: 128}),
    ("Keep the weights in place", {4: -1024, 6: -512}),
]


def git(folder, *arguments, day=0, check=True):
    """With one author and fixed dates, so that a commit's id is the same everywhere."""
    date = (_FIRST_DAY + timedelta(days=day)).isoformat()
    person = {"NAME": "Example", "EMAIL": "example@example.org", "DATE": date}
    people = {f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in person.items()}
    command = ["git", "-c", "gc.auto=0", "-c", "commit.gpgSign=false", *arguments]
    environment = os.environ | people
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=check
    ).stdout


def commit(folder, day, subject):
    git(folder, "init")
    git(folder, "add", "golden")
    git(folder, "commit", f"--message={subject}", day=day)


def record(folder):
    accept = ["accept", folder / "build", "--golden", folder / "golden"]
    subprocess.run(
        [sys.executable, "-m", "pytest_ipuart", *accept], capture_output=True, check=True
    )


def eight_tiles(folder):
    """Each change gives the bytes that it saves, by tile."""
    saved = dict.fromkeys(range(8), 1024)
    for day, (subject, savings) in enumerate(_CHANGES):
        shutil.rmtree(folder / "build", ignore_errors=True)
        for number in saved:
            saved[number] += savings.get(number, 0)
            dump = alloc.tile(number, 30)
            shrink_lasting_value(dump, saved[number])
            write_tile(folder / "build", dump)
        record(folder)
        commit(folder, day, subject)
