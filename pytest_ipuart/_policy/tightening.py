"""What the baseline becomes after a run: without its mended errors, or with today's."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import or_
from pathlib import Path

from .._core.findings import UsageError
from .._core.groups import group_by
from .._core.identity import Identity, pair_up
from .._drift.comparison import Checked, Entry
from .._project.names import name_within
from .._project.project import Project
from .._store.baseline_format import Recorded
from .baseline import Standing


class Revision:
    """``checked`` has all files of each of its units, and all that ``folders`` hold."""

    def __init__(
        self, project: Project, checked: Iterable[Checked], folders: Collection[Path]
    ) -> None:
        self._project, self._recorded = project, project.baseline.recorded
        standings = (each.standing for each in checked if each.standing)
        self._units = group_by(standings, lambda standing: standing.artifact)
        self._gone = {name for folder in folders for name in self._gone_from(folder)}
        seen = self._gone | self._units.keys()
        self._unseen = {n: each for n, each in self._recorded.errors.items() if n not in seen}

    def tightened(self) -> Recorded:
        """Entries stay as they were written, so that nothing but a mend changes the file."""
        needed = {name: self._still_needed(name, files) for name, files in self._units.items()}
        return self._recorded._replace(errors=self._unseen | needed)

    def rewritten(self) -> Recorded:
        today = {name: self._today(name, files) for name, files in self._units.items()}
        is_excluded = self._project.settings.is_golden_excluded
        unseen = {name: each for name, each in self._unseen.items() if not is_excluded(name)}
        return Recorded(unseen | today, self._folder())

    def mended(self) -> list[Entry]:
        left = self.tightened().errors
        return [
            Entry(name, entry.rule, is_gone=name in self._gone)
            for name, entries in self._recorded.errors.items()
            for entry in (Counter(entries) - Counter(left.get(name, ()))).elements()
        ]

    def added(self) -> list[Entry]:
        """What ``rewritten`` lets pass that the baseline does not."""
        added = []
        for name, today in self.rewritten().errors.items():
            entries = self._recorded.errors.get(name, ())
            paired = pair_up(entries, today)
            added += [
                Entry(name, fault.rule)
                for at, fault in enumerate(today)
                if at not in paired or fault.amount > entries[paired[at]].amount
            ]
        return added

    def _gone_from(self, folder: Path) -> list[str]:
        """The artifacts that it would hold, and has not. An unrelated folder tells nothing."""
        project, errors = self._project, self._recorded.errors
        own = project.baseline.folder or project.settings.folder("artifacts")
        part = name_within(project.locate(own), folder) if own else ""
        if part is None and errors.keys().isdisjoint(self._units):
            return []
        return [
            name
            for name in errors
            if name not in self._units
            and (not part or name.startswith(f"{part}/"))
            and not project.settings.is_golden_excluded(name)
            and not os.path.lexists((own or folder) / name)  # it was passed over
        ]

    def _still_needed(self, name: str, files: Sequence[Standing]) -> list[Identity]:
        return [
            entry._replace(amount=max(amounts))
            for position, entry in enumerate(self._recorded.errors.get(name, ()))
            if (amounts := [file.needed[position] for file in files if position in file.needed])
        ]

    def _today(self, name: str, files: Sequence[Standing]) -> Sequence[Identity]:
        """Each file is held to the entries on its own, so the files of a unit can share them."""
        if not all(file.is_told_in_full for file in files):
            return self._recorded.errors.get(name, ())
        return list(reduce(or_, (Counter(file.today) for file in files)).elements())

    def _folder(self) -> str | None:
        """The recorded one stays if any names of this run have counted from it."""
        project, baseline = self._project, self._project.baseline
        if project.settings.folder("artifacts"):
            return None
        own, root = baseline.folder, project.root
        if own and (name_within(own, root) is not None or name_within(root, own)):
            return self._recorded.folder
        if own and self._unseen and self._unseen.keys() == self._recorded.errors.keys():
            raise UsageError(
                f"{project.shown(baseline.path)} is for {project.shown(own)}, which shares no "
                f"artifact with {project.shown(root)}; name a folder that holds both, "
                "give each its own setting `baseline`, or delete the file"
            )
        within = name_within(baseline.path.parent, project.root)
        return "." if within == "" else within
