"""A folder of artifacts as units of work, each of which has one golden."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .._core.artifact import Origin
from .._core.findings import InputError
from .._core.groups import group_by
from . import across, discovery, golden, loading
from .judging import Checked, idle_expectations
from .loading import Loaded
from .patterns import identity
from .project import Entry, Project, absolute, name_within
from .review import Mode, Review, cause_of, orphans, review

ORPHAN = (
    "the golden has no artifact; if that is intended, delete it with --snapshot-update --ipu-prune"
)


class Build(NamedTuple):
    project: Project
    folder: Path
    kinds: dict[Entry, str | None]
    """Each artifact, and its kind where that could be told without parsing."""
    passed_over: int

    @property
    def is_whole(self) -> bool:
        return not name_within(self.project.root, self.folder)

    def units(self) -> dict[str, list[Entry]]:
        """By identity. Those that need their neighbours come last."""
        ordered = sorted(self.kinds, key=lambda entry: across.needs_neighbours(self.kinds[entry]))
        return group_by(ordered, lambda entry: identity(entry.name))

    def orphans(self) -> list[str]:
        return orphans(self.folder, self.project, {identity(entry.name) for entry in self.kinds})

    def idle_expectations(self) -> Checked | None:
        artifacts = ((entry.name, kind) for entry, kind in self.kinds.items())
        return idle_expectations(self.project.settings, artifacts) if self.is_whole else None


def survey(folder: Path, project: Project) -> Build:
    entries = discovery.entries(folder, project)
    sniffed = {entry: loading.sniff(entry, project) for entry in entries}
    kinds = {entry: kind for entry, (is_artifact, kind) in sniffed.items() if is_artifact}
    if not kinds:
        raise discovery.nothing_found(folder, len(entries))
    return Build(project, absolute(folder), kinds, len(entries) - len(kinds))


def load_artifact(entry: Entry, project: Project) -> Loaded:
    """For a file that the survey took for an artifact, even if it has changed since."""
    origin = Origin(entry.name, entry.path, project)
    return loading.load(entry, project) or Loaded(origin, None, None, (loading.NO_KNOWN_KIND,))


def review_unit(
    name: str, files: Sequence[Loaded], stored: bytes | None, mode: Mode
) -> tuple[Review, bytes | None]:
    if broken := next((loaded for loaded in files if loaded.artifact is None), None):
        problem = f"the artifact cannot be read: {cause_of(InputError(*broken.findings))}"
        return Review(name, "refused", problem=problem), None
    artifacts = [loaded.artifact for loaded in files if loaded.artifact]
    return review(name, artifacts, stored, mode)


def compare_unit(name: str, files: Sequence[Loaded], project: Project) -> Review:
    try:
        stored = golden.read(golden.path_for(project.golden, name))
    except OSError as error:
        return inaccessible(name, error)
    return review_unit(name, files, stored, "compare")[0]


def inaccessible(name: str, error: OSError) -> Review:
    problem = f"the golden cannot be read or written, and is as it was: {error.strerror or error}"
    return Review(name, "refused", problem=problem)
