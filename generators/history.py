"""Repositories in which the goldens have a past."""

import os
import subprocess
from datetime import UTC, datetime, timedelta

_FIRST_DAY = datetime(2026, 3, 2, 9, tzinfo=UTC)


def git(folder, *arguments, day=0):
    """With one author and fixed dates, so that a commit's id is the same everywhere."""
    date = (_FIRST_DAY + timedelta(days=day)).isoformat()
    person = {"NAME": "Example", "EMAIL": "example@example.org", "DATE": date}
    people = {f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in person.items()}
    command = ["git", "-c", "gc.auto=0", "-c", "commit.gpgSign=false", *arguments]
    environment = os.environ | people
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=True
    ).stdout


def commit(folder, day, subject):
    git(folder, "init")
    git(folder, "add", "golden")
    git(folder, "commit", f"--message={subject}", day=day)
