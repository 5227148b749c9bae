"""The errors that a build is known to have, and one file's errors held to them."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import chain
from operator import or_
from pathlib import Path
from typing import NamedTuple

from .. import _settings_file
from .._core.artifact import Origin
from .._core.findings import (
    LIMIT,
    SCHEMA,
    UNREADABLE,
    Finding,
    InputError,
    UsageError,
    cause_of,
    identities_of,
)
from .._core.identity import Identity, pair_up
from .._core.source import open_source
from .._core.wording import count, excerpt, figure, inert, listing, natural
from .._project import names
from .._project.project import Project, normal
from .._reading.evaluation import Evaluation
from .._store import baseline_format, older
from .._store.baseline_format import BaselineContent

# What was not read is not known to have just these errors.
_NEVER_KNOWN = frozenset({UNREADABLE.name, SCHEMA.name, LIMIT.name})
_ANEW = "`ipuart baseline` records it anew"
_COULD_HIDE = f"the artifact has changed, so a new fault could hide; if none does, {_ANEW}"
_MAY_HAVE_CHANGED = f"a known error of this rule is gone; if this is that one, {_ANEW}"

Faults = tuple[Identity, ...]
Siblings = Callable[[], Mapping[str, Faults]]
"""Gives the faults of the other files that share a file's golden, by their names."""


class Standing(NamedTuple):
    """How one file stands to the baseline."""

    artifact: str
    """The artifact's name in the baseline."""
    today: Sequence[Identity] = ()
    """The faults that it has now, as far as a baseline can hold them."""
    uncovered: Sequence[Identity] = ()
    """Those of them that the baseline does not let pass."""
    needed: Mapping[int, Identity] = {}
    """The artifact's entries that are not fixed, by their positions, each with its amounts now."""
    is_told_in_full: bool = True
    """False if it has an error that no baseline holds, as when it cannot be read."""


class Baseline:
    """A project's known errors. The file is read when it is first needed, and may be absent."""

    def __init__(self, project: Project) -> None:
        self.project, self.path = project, project.baseline

    @cached_property
    def recorded(self) -> BaselineContent:
        """The known errors. Those of another configuration's build let nothing pass here."""
        stated, its_folder = self.project.settings.folder("artifacts"), self._stored.folder
        is_of_this_build = not (stated and its_folder) or normal(stated) == self._at(its_folder)
        return self._stored if is_of_this_build or not self.other_owner else BaselineContent({})

    @cached_property
    def other_owner(self) -> Path | None:
        """The settings that recorded the file, if they still exist and are not this run's."""
        owner, ours = self._at(self._stored.settings or "."), self.project.settings.file
        is_shared = owner.name == _settings_file.SHARED_NAME
        exists = _settings_file.may_hold_settings(owner) if is_shared else owner.is_file()
        return owner if exists and not (ours and owner.samefile(ours)) else None

    def _at(self, recorded_path: str) -> Path:
        return normal(self.path.parent / recorded_path)

    @cached_property
    def _stored(self) -> BaselineContent:
        try:
            if source := open_source(self.path):
                return baseline_format.parse(source.text)
        except InputError as error:
            raise UsageError(
                inert(f"{self.path}: {cause_of(error.findings)}")
                + "\nrestore the baseline from git, or delete it and run `ipuart baseline`"
            ) from None
        return BaselineContent({})

    def require_readable(self) -> None:
        """Read the file now, so that a broken one stops a run, and not each of its items."""
        _ = self.recorded

    @cached_property
    def folder(self) -> Path | None:
        """The folder that the baseline's names count from, unless `artifacts` is set."""
        if self.project.settings.folder("artifacts") or not self.recorded.folder:
            return None
        return self._at(self.recorded.folder)

    def name_of(self, origin: Origin) -> str:
        within = self.folder and origin.path and names.name_within(self.folder, origin.path)
        return names.lasting(within or origin.name)

    def apply(
        self,
        origin: Origin,
        findings: Sequence[Finding],
        evaluation: Evaluation,
        siblings: Siblings,
    ) -> tuple[list[Finding], Standing]:
        """Let each error pass whose faults all have entries of their own, and are no worse."""
        name = self.name_of(origin)
        entries = self.recorded.errors.get(name, ())
        faults = faults_of(findings, evaluation)
        errors = sum(each.severity == "error" for each in findings)
        if not entries and not errors:
            return list(findings), Standing(name)
        own = tuple(chain.from_iterable(faults.values()))
        unit = {**(siblings() if own else {}), origin.name: own}
        shares = _shares(name, tuple(entries), frozenset(unit.items()))
        today, positions, unmatched = shares[origin.name]
        both = list(zip(today, positions, strict=True))
        pairs = [(fault, None if at is None else entries[at]) for fault, at in both]
        judged, in_turn = list(findings), iter(pairs)
        for at, of_error in faults.items():
            judged[at] = _judged(findings[at], [next(in_turn) for _ in of_error], unmatched)

        needed = {at: _lowered(entries[at], fault) for fault, at in both if at is not None}
        is_open = any(each.hides_more and not each.is_known for each in judged)
        if is_open or (evaluation.stops_early and any(f.severity == "error" for f in judged)):
            needed = dict(enumerate(entries))  # an error is not fixed if the check stops before it
        uncovered = [fault for fault, entry in pairs if not entry or fault.growth(entry)]
        return judged, Standing(name, today, uncovered, needed, len(faults) == errors)


def faults_of(findings: Sequence[Finding], evaluation: Evaluation) -> dict[int, list[Identity]]:
    """List the faults of each error that a baseline can hold, by the error's position."""
    return {
        at: identities_of(each, evaluation.meaning)
        for at, each in enumerate(findings)
        if each.severity == "error" and each.rule not in _NEVER_KNOWN
    }


class _Share(NamedTuple):
    """What one file gets of its unit's entries."""

    faults: Faults
    positions: Sequence[int | None]
    """The position of each fault's entry, if it has one."""
    left_over: Collection[str]
    """The rules of the entries that no fault of the unit has."""


@lru_cache(256)
def _shares(name: str, entries: Faults, files: frozenset[tuple[str, Faults]]) -> dict[str, _Share]:
    """Share out a unit's entries. Each of its files asks, and they may be hundreds.

    Only an entry from format 1 serves several files, and only where they have the very same fault.
    """
    unit = _by_module(name, dict(files))
    if not any(entry.is_older for entry in entries):
        return _in_competition(entries, unit)
    cut = {file: tuple(map(older.fault_in_format_1, faults)) for file, faults in unit.items()}
    every, shares = reduce(or_, map(Counter, cut.values())), {}
    for file, own in cut.items():
        rivals = {file: own, "": tuple((every - Counter(own)).elements())}
        shares[file] = _in_competition(entries, rivals)[file]._replace(faults=unit[file])
    return shares


def _by_module(name: str, unit: Mapping[str, Faults]) -> dict[str, Faults]:
    """Put a unit's files in order. Where they are modules, each fault gets its module's place."""
    ordered = {file: unit[file] for file in sorted(unit, key=natural)}
    if len(unit) > 1 and not names.are_attempts(name):
        for number, (file, faults) in enumerate(ordered.items(), 1):
            place = ("module", f"{number} of {len(unit)}")
            ordered[file] = tuple(f._replace(at=tuple(sorted([*f.at, place]))) for f in faults)
    return ordered


def _in_competition(entries: Faults, unit: Mapping[str, Faults]) -> dict[str, _Share]:
    paired = pair_up(entries, [*chain.from_iterable(unit.values())])
    left_over = {entries[at].rule for at in {*range(len(entries))} - {*paired.values()}}
    in_turn = map(paired.get, range(sum(map(len, unit.values()))))
    return {
        file: _Share(faults, [next(in_turn) for _ in faults], left_over)
        for file, faults in unit.items()
    }


def _lowered(entry: Identity, fault: Identity) -> Identity:
    now = dict(fault.amounts)
    return entry._replace(amounts=tuple((n, min(was, now.get(n, 0))) for n, was in entry.amounts))


def _judged(
    error: Finding, faults: Sequence[tuple[Identity, Identity | None]], unmatched: Collection[str]
) -> Finding:
    """Mark an error as known, or say why it is not. Each fault comes with its entry, or None.

    ``unmatched`` are the rules of the entries that no fault has.
    """
    new = [excerpt(fault.what) for fault, entry in faults if entry is None]
    worse = [(f.what, *growth) for f, entry in faults if entry and (growth := f.growth(entry))]
    headline, *details = error.message.split("\n")
    if not new and not worse:
        message = "\n".join([f"{headline} (known from the baseline)", *details])
        return error._replace(severity="warning", message=message, is_known=True)
    if worse:
        what, amount, was, now = worse[0]
        growth_told = f"{amount.replace('_', ' ')} {figure(was)} -> {figure(now)}"
        details.insert(0, f"worse than in the baseline: {excerpt(what)}: {growth_told}")
    if 0 < len(new) < len(faults):
        details.insert(0, f"{count(len(new), 'fault')} not in the baseline: {listing(new, 3)}")
    if new and error.rule in unmatched:
        details.insert(0, _COULD_HIDE if error.hides_more else _MAY_HAVE_CHANGED)
    return error._replace(message="\n".join([headline, *details]))
