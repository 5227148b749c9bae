"""What the baseline becomes after a run: without its mended errors, or with today's."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from .._core.findings import UsageError
from .._core.groups import group_by
from .._core.identity import Identity, pair_up
from .._project.names import name_within
from .._store.baseline_format import BaselineContent
from .baseline import Baseline, Standing
from .verdict import Checked


class KnownError(NamedTuple):
    """An entry of the baseline, as far as a summary names it."""

    artifact: str
    rule: str
    is_gone: bool = False
    """Whether the artifact itself is gone."""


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

    def tightened(self) -> BaselineContent:
        """Take out what is mended. The rest stays as written, so only a mend changes the file."""
        needed = {name: self._still_needed(name, files) for name, files in self._units.items()}
        return self._recorded._replace(errors=self._unseen | needed)

    def rewritten(self) -> BaselineContent:
        today = {name: self._today(name, files) for name, files in self._units.items()}
        is_excluded = self._project.settings.is_golden_excluded
        unseen = {name: each for name, each in self._unseen.items() if not is_excluded(name)}
        return BaselineContent(unseen | today, self._folder())

    def mended(self) -> list[KnownError]:
        left = self.tightened().errors
        return [
            KnownError(name, entry.rule, is_gone=name in self._gone)
            for name, entries in self._recorded.errors.items()
            for entry in (Counter(entries) - Counter(left.get(name, ()))).elements()
        ]

    def added(self) -> list[KnownError]:
        """List what ``rewritten`` lets pass that the baseline does not."""
        added = []
        for name, today in self.rewritten().errors.items():
            entries = self._recorded.errors.get(name, ())
            paired = pair_up(entries, today)
            added += [
                KnownError(name, fault.rule)
                for at, fault in enumerate(today)
                if at not in paired or fault.amount > entries[paired[at]].amount
            ]
        return added

    def _gone_from(self, folder: Path) -> list[str]:
        """List the baseline's artifacts that this folder should hold, and does not."""
        project, errors = self._project, self._recorded.errors
        own = self._baseline.folder or project.settings.folder("artifacts")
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
        """List a unit's faults. Each file is held to the entries alone, so they can share them."""
        if not all(file.is_told_in_full for file in files):
            return self._recorded.errors.get(name, ())
        return list(reduce(or_, (Counter(file.today) for file in files)).elements())

    def _folder(self) -> str | None:
        """Choose the folder to record. The old one stays if this run's names counted from it."""
        project, baseline = self._project, self._baseline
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
