"""What the baseline becomes after a run: without its fixed errors, or with today's."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .._core.findings import UsageError
from .._core.groups import group_by
from .._core.identity import Identity
from .._project.names import name_within, relative, stem
from .._store.baseline_format import BaselineContent
from .baseline import Baseline, Standing
from .verdict import Checked


class KnownError(NamedTuple):
    """An entry of the baseline, as far as a summary names it."""

    artifact: str
    rule: str
    is_gone: bool = False
    """Whether the artifact itself is gone."""
    is_smaller: bool = False
    """Whether the fault is still there, and only smaller than it was."""


class Amendment:
    """The baseline beside a run's verdicts, which cover whole units and all of ``folders``."""

    def __init__(
        self, baseline: Baseline, checked: Iterable[Checked], folders: Collection[Path]
    ) -> None:
        self._baseline, self._project = baseline, baseline.project
        self._recorded = baseline.recorded
        standings = (each.standing for each in checked if each.standing)
        self._units = group_by(standings, lambda standing: standing.artifact)
        self._gone = {name for folder in folders for name in self._gone_from(folder)}
        seen = self._gone | self._units.keys()
        self._unseen = {n: each for n, each in self._recorded.errors.items() if n not in seen}

    def require_own(self) -> None:
        """Refuse to rewrite the known errors of another configuration, or of another build.

        Where nothing settles whose they are, this run must still have one of them.
        """
        project, recorded = self._project, self._recorded
        owner = self._baseline.other_owner
        folder = self._baseline.folder or project.settings.folder("artifacts")
        other = folder if folder and not _are_nested(folder, project.root) else None
        is_in_doubt = other or (project.settings.is_chosen and not recorded.settings)
        is_shared = any(file.needed for files in self._units.values() for file in files)
        is_foreign = (other and other.is_dir()) or (is_in_doubt and not is_shared)
        if owner or (recorded.errors and is_foreign):
            named = owner or other
            whose = project.shown(named) if named else "other settings, it seems"
            raise UsageError(
                f"{project.shown(self._baseline.path)} holds the known errors of {whose}; give "
                "each configuration its own with the setting `baseline`, or delete the file"
            )

    def tightened(self) -> BaselineContent:
        """Take out what is fixed. The rest stays as written, so only a fix changes the file."""
        needed = {
            name: [each for at in range(len(entries)) if (each := self._needed(name, at))]
            for name, entries in self._recorded.errors.items()
        }
        return self._recorded._replace(errors=needed)

    def rewritten(self) -> BaselineContent:
        today = {name: self._today(name, files) for name, files in self._units.items()}
        is_excluded = self._project.settings.is_golden_excluded
        unseen = {name: each for name, each in self._unseen.items() if not is_excluded(name)}
        settings = self._project.settings.file
        owner = relative(settings, self._baseline.path.parent) if settings else None
        return BaselineContent(unseen | today, self._folder(), owner)

    def fixed(self) -> list[KnownError]:
        found = []
        for name, entries in self._recorded.errors.items():
            for position, entry in enumerate(entries):
                if (needed := self._needed(name, position)) != entry:
                    found.append(KnownError(name, entry.rule, name in self._gone, bool(needed)))
        return found

    def added(self) -> list[KnownError]:
        """List what ``rewritten`` lets pass that the baseline does not."""
        whole = (files for files in self._units.values() if all(f.is_told_in_full for f in files))
        told = (file for files in whole for file in files)
        return [KnownError(file.artifact, fault.rule) for file in told for fault in file.uncovered]

    def _gone_from(self, folder: Path) -> list[str]:
        """List the baseline's artifacts that this folder should hold, and does not."""
        project, errors = self._project, self._recorded.errors
        own = self._baseline.folder or project.settings.folder("artifacts")
        part = name_within(project.locate(own), folder) if own else ""
        if part is None and errors.keys().isdisjoint(self._units):
            return []
        unread = {stem(n) for n, files in self._units.items() if not files[0].is_told_in_full}
        return [
            name
            for name in errors
            if name not in self._units
            and stem(name) not in unread  # such a file may be what became of it
            and (not part or name.startswith(f"{part}/"))
            and not project.settings.is_golden_excluded(name)
            and not any(  # it was skipped
                os.path.lexists((own or folder) / each)
                for each in (name, *project.settings.unread_file_of(name))
            )
        ]

    def _needed(self, name: str, position: int) -> Identity | None:
        """What is left of an entry, or None if it is fixed."""
        if name in self._unseen:
            return self._unseen[name][position]
        files = self._units.get(name, ())
        return max((f.needed[position] for f in files if position in f.needed), default=None)

    def _today(self, name: str, files: Sequence[Standing]) -> Sequence[Identity]:
        if not all(file.is_told_in_full for file in files):
            return self._recorded.errors.get(name, ())
        return [fault for file in files for fault in file.today]

    def _folder(self) -> str | None:
        """Choose the folder to record. The old one stays if this run's names counted from it."""
        project, own, home = self._project, self._baseline.folder, self._baseline.path.parent
        if stated := project.settings.folder("artifacts"):
            return relative(project.locate(stated), home)
        if own and _are_nested(own, project.root):
            return self._recorded.folder
        within = name_within(home, project.root)
        return "." if within == "" else within


def _are_nested(one: Path, other: Path) -> bool:
    return name_within(one, other) is not None or name_within(other, one) is not None
