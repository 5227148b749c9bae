"""Comparing two files or two folders, each of artifacts or of goldens."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .._core.findings import InputError, UsageError
from .._core.form import Change
from .._core.groups import group_by
from .._core.source import open_source
from .._core.wording import inert
from . import discovery, golden, loading
from .drift import Difference, compare
from .golden import Member
from .patterns import identity
from .project import Entry, Project, absolute, name_within, open_project, shown
from .review import Review, cause_of, status_of
from .settings import Settings

_Side = Sequence[tuple[Entry, Project]]


def compare_files(old: Path | None, new: Path | None, settings: Settings) -> Review:
    """A missing side makes the other new, or gone."""
    sides = []
    for path in (old, new):
        project = _project(settings, path, is_folder=False)
        sides.append([(project.entry(path), project)] if path else [])
        if path and not _holds_something(*sides[-1][0]):
            raise UsageError(f"{path}: {loading.NO_KNOWN_KIND.message}")
    return _compare(_name((sides[1] or sides[0])[0][0]), sides[0], sides[1], settings)


def compare_folders(old: Path, new: Path, settings: Settings) -> list[Review]:
    listings = []
    for folder in (old, new):
        project = _project(settings, folder, is_folder=True)
        prefix = name_within(project.root, absolute(folder)) or ""
        files = [(entry, project) for entry in discovery.entries(folder, project)]
        listings.append(group_by(files, lambda file: _name(file[0]).removeprefix(f"{prefix}/")))  # noqa: B023
    reviews = []
    for key in sorted({*listings[0], *listings[1]}):
        sides = [listing.get(key, []) for listing in listings]
        goldens = [e for side in sides for e, _ in side if e.name.endswith(golden.SUFFIX)]
        is_excluded = any(settings.excludes_golden(_name(entry)) for entry in goldens)
        if not is_excluded and any(_holds_something(*file) for side in sides for file in side):
            reviews.append(_compare(key, sides[0], sides[1], settings))
    if not reviews:
        raise UsageError(f"neither {old} nor {new} holds an artifact or a golden")
    return reviews


def _project(settings: Settings, path: Path | None, *, is_folder: bool) -> Project:
    """Goldens are named from the goldens' folder, as artifacts are from theirs."""
    project = open_project(settings, path if is_folder else None)
    if path and name_within(project.golden, absolute(path)) is not None:
        return replace(project, root=project.golden)
    return project


def _name(entry: Entry) -> str:
    return identity(entry.name.removesuffix(golden.SUFFIX))


def _holds_something(entry: Entry, project: Project) -> bool:
    return loading.sniff(entry, project)[0] or golden.is_golden_file(entry.path)


def _compare(name: str, old: _Side, new: _Side, settings: Settings) -> Review:
    sides: list[list[Member]] = [[], []]
    culprit = (old or new)[0][0]
    try:
        for members, files in zip(sides, (old, new), strict=True):
            for culprit, project in files:
                members += _members(culprit, project)
        culprit = (old or new)[0][0]
        before, after = (golden.reread(members) if members else [] for members in sides)
        names = [each for entry, _ in new or old for each in (entry.name, _name(entry))]
        difference = compare(before, after, settings.tolerances(names))
    except InputError as error:
        message = inert(f"{shown(culprit.path)}: {cause_of(error)}")
        difference = Difference({}, (Change(error.findings[0].rule, message),))
    return Review(name, status_of(difference), difference)


def _members(entry: Entry, project: Project) -> list[Member]:
    with loading.collector_paused():
        if (loaded := loading.load(entry, project)) is None:
            source = open_source(entry.path)
            if source is None or not golden.is_golden(source.head):
                raise InputError(loading.NO_KNOWN_KIND)
            return golden.parse(source.text)
        if loaded.artifact is None:
            raise InputError(*loaded.findings)
        return [golden.member_of(loaded.artifact)]
