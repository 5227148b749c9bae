"""What a front end knows of its run, beyond what the engine found."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class FailedTest(NamedTuple):
    """A user's own test that failed, or a file of tests that could not be collected."""

    name: str
    message: str
    details: str
    files: Sequence[str] = ()
    """The names of the artifacts on which it failed, as far as that is known."""
    was_collected: bool = True


class Occasion(NamedTuple):
    command: Sequence[str]
    here: Path
    """The folder in which the command ran, whose commit the page names."""
    subject: str = ""
    """The folder or file that the report is about, as the user would type it."""
    other_build: str | None = None
    """The build that this one was compared with, or None if that was its goldens."""
    failed_tests: Sequence[FailedTest] = ()
    passed_tests: int = 0
    has_failed: bool = False
    """Whether the exit status is a failure, for which another plugin may have had a reason."""
    stop: str = ""
    """The page's headline if the run did not come to its end, and otherwise empty."""
    advice: str = ""
    remarks: Sequence[str] = ()
