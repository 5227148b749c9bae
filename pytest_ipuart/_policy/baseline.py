"""The errors that a build is known to have, and one file's errors held to them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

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
from .._core.wording import count, excerpt, figure, inert, listing
from .._project import names
from .._project.project import Project, normal
from .._store import baseline_format
from .._store.baseline_format import BaselineContent

# What was not read is not known to have just these errors.
_NEVER_KNOWN = frozenset({UNREADABLE.name, SCHEMA.name, LIMIT.name})
_ANEW = "`ipuart baseline` records it anew"
_COULD_HIDE = f"the artifact has changed, so a new fault could hide; if none does, {_ANEW}"
_MAY_HAVE_CHANGED = f"a known error of this rule is gone; if this is that one, {_ANEW}"


class Standing(NamedTuple):
    """How one file stands to the baseline."""

    artifact: str
    """The artifact's name in the baseline."""
    today: Sequence[Identity] = ()
    """The faults that it has now, as far as a baseline can hold them."""
    needed: Mapping[int, float] = {}
    """The positions of the artifact's entries that are not mended, each with its amount now."""
    is_told_in_full: bool = True
    """False if it has an error that no baseline holds, as when it cannot be read."""


class Baseline:
    """A project's known errors. The file is read when it is first needed, and may be absent."""

    def __init__(self, project: Project) -> None:
        self.project, self.path = project, project.baseline

    @cached_property
    def recorded(self) -> BaselineContent:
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
        return normal(self.path.parent / self.recorded.folder)

    def name_of(self, origin: Origin) -> str:
        within = self.folder and origin.path and names.name_within(self.folder, origin.path)
        return names.lasting(within or origin.name)

    def apply(
        self, origin: Origin, findings: Sequence[Finding], meaning: str, *, stops_early: bool
    ) -> tuple[list[Finding], Standing]:
        """Let each error pass whose faults all have entries of their own, and are no worse."""
        name = self.name_of(origin)
        entries = self.recorded.errors.get(name, ())
        errors = {at: each for at, each in enumerate(findings) if each.severity == "error"}
        if not entries and not errors:
            return list(findings), Standing(name)
        faults = {
            at: identities_of(error, meaning)
            for at, error in errors.items()
            if error.rule not in _NEVER_KNOWN
        }
        today = [fault for of_error in faults.values() for fault in of_error]
        paired = pair_up(entries, today)
        its_entries = iter([entries[paired[n]] if n in paired else None for n in range(len(today))])
        matched = set(paired.values())
        unmatched = [entry for at, entry in enumerate(entries) if at not in matched]
        judged = list(findings)
        for at, of_error in faults.items():
            judged[at] = _judged(errors[at], [(f, next(its_entries)) for f in of_error], unmatched)

        needed = {
            then: min(entries[then].amount, today[now].amount) for now, then in paired.items()
        }
        is_open = any(each.hides_more and not each.is_known for each in judged)
        if is_open or (stops_early and any(each.severity == "error" for each in judged)):
            # An error is not mended if the check merely stops before it.
            needed = {position: entry.amount for position, entry in enumerate(entries)}
        return judged, Standing(name, today, needed, is_told_in_full=len(faults) == len(errors))


def _judged(
    error: Finding,
    faults: Sequence[tuple[Identity, Identity | None]],
    unmatched: Sequence[Identity],
) -> Finding:
    """Mark an error as known, or say why it is not. Each fault comes with its entry, or None."""
    new = [excerpt(fault.what) for fault, entry in faults if entry is None]
    worse = [(fault, entry) for fault, entry in faults if entry and fault.amount > entry.amount]
    headline, *details = error.message.split("\n")
    if not new and not worse:
        message = "\n".join([f"{headline} (known from the baseline)", *details])
        return error._replace(severity="warning", message=message, is_known=True)
    if worse:
        fault, entry = worse[0]
        amounts = f"{figure(entry.amount)} -> {figure(fault.amount)}"
        details.insert(0, f"worse than in the baseline: {excerpt(fault.what)}: missed by {amounts}")
    if 0 < len(new) < len(faults):
        details.insert(0, f"{count(len(new), 'fault')} not in the baseline: {listing(new, 3)}")
    if new and any(entry.rule == error.rule for entry in unmatched):
        details.insert(0, _COULD_HIDE if error.hides_more else _MAY_HAVE_CHANGED)
    return error._replace(message="\n".join([headline, *details]))
