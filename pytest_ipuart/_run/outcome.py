"""What a run found. Text, JSON, Markdown, the report and pytest's items all show these."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .._core.wording import count
from .._drift.comparison import Comparison
from .._policy import idle, whole_build
from .._policy.baseline import Baseline
from .._policy.tightening import Amendment, KnownError
from .._policy.verdict import Checked
from .._project import names
from .._project.build import Build
from .jobs import Job

OLDER_BASELINE = "the baseline is in an older format, which bounds less; run `ipuart baseline`"


class Result(NamedTuple):
    """How one job ended."""

    job: Job
    checked: Sequence[Checked] = ()
    """The verdict on each of its new files."""
    comparison: Comparison | None = None


@dataclass
class Outcome:
    results: Sequence[Result] = ()
    checked: list[Checked] = field(default_factory=list)
    """The verdicts on artifacts."""
    comparisons: list[Comparison] = field(default_factory=list)
    unattached: list[Checked] = field(default_factory=list)
    """Findings on files that are no artifacts: settings, goldens, and those skipped."""
    compared_only: list[Checked] = field(default_factory=list)
    """For the report: files that were read for a comparison, and whose check was not asked for."""
    fixed: list[KnownError] = field(default_factory=list)
    """The entries that the baseline no longer needs, or not in full."""
    config: str | None = None
    """What a command needs after --config to have this run's settings."""
    notes: list[str] = field(default_factory=list)
    skipped: int = 0
    """How many files are no artifacts."""
    unchecked: int = 0
    """How many artifacts this run left out."""
    is_whole: bool = True
    """Whether it judged all of a build."""

    @classmethod
    def of(
        cls,
        build: Build,
        results: Sequence[Result],
        baseline: Baseline,
        of_whole_build: Checked | None,
        *,
        were_rules_applied: bool = True,
    ) -> "Outcome":
        """Put together the results of some or all of a build's files.

        ``of_whole_build`` is the verdict on the build's counts and totals, if they were judged.
        """
        files = [checked for result in results for checked in result.checked]
        ours = [each for each in files if each.role in ("golden", "settings")]
        others = [each for each in files if each.role == "other"]
        outcome = cls(
            results=results,
            checked=[each for each in files if each.role == "artifact"],
            comparisons=[result.comparison for result in results if result.comparison],
            unattached=[
                each for each in (*ours, *others, of_whole_build) if each and each.findings
            ],
            config=build.project.config,
            skipped=len(others),
            unchecked=len(build.files) - len(files),
            is_whole=build.is_whole,
        )
        if valid := sum(not each.findings for each in ours):
            what = count(valid, "golden or settings file", "golden and settings files")
            outcome.notes.append(f"{what} valid")
        if were_rules_applied:
            settings = build.project.settings
            outcome.fixed = _fixed(build, files, baseline)
            if any(e.is_older for entries in baseline.recorded.errors.values() for e in entries):
                outcome.notes.append(OLDER_BASELINE)
            outcome.notes += [] if of_whole_build else whole_build.unjudged_notes(settings)
            if build.is_whole and not outcome.unchecked:
                outcome.notes += idle.notes(settings, outcome.judged)
        return outcome

    @property
    def judged(self) -> list[Checked]:
        return [*self.checked, *self.unattached]

    @property
    def has_errors(self) -> bool:
        return any(checked.errors for checked in self.judged)

    @property
    def has_failed(self) -> bool:
        return self.has_errors or any(each.fails_the_run for each in self.comparisons)


def _fixed(build: Build, files: Sequence[Checked], baseline: Baseline) -> list[KnownError]:
    """List the entries that are no longer needed, for the units whose files were all judged."""
    if not baseline.recorded.errors:
        return []
    judged = {each.name for each in files if each.standing or each.role != "artifact"}
    left_out = {names.lasting(file.name) for file in build.files if file.name not in judged}
    # A file that was named alone may share its entries with others that were not named.
    listed = {file for its_files in build.folders.values() for file in its_files}
    alone = [file.name for file in build.files if file not in listed]
    in_part = left_out | ({*map(names.lasting, alone)} - {*alone})
    of_whole_units = (each for each in files if names.lasting(each.name) not in in_part)
    return Amendment(baseline, of_whole_units, [] if left_out else build.folders).fixed()
