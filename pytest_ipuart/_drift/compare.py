"""Comparing the two sides of a job. Nothing here writes a file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby

from .._collector import collector_paused
from .._core import jsontext
from .._core.artifact import Origin
from .._core.changes import Edit, single
from .._core.findings import Finding, InputError, cause_of
from .._core.text import decode
from .._core.wording import inert
from .._project.build import File
from .._project.names import GOLDEN_SUFFIX
from .._project.project import Project
from .._reading.evaluate import members_of
from .._reading.evaluation import Evaluation
from .._store import golden_format
from .._store.golden_format import Measured, Member, NewerFormatError
from . import merges
from .changes import between
from .comparison import Comparison, Difference, Update

Side = Mapping[Origin, Evaluation]
"""The files of one unit: artifacts, a golden, or none."""

_ORPHAN = (
    "the golden has no artifact; if that is intended, delete it with --snapshot-update --ipu-prune"
)
_REWRITE = "restore it from git, or write it anew with --snapshot-update or `ipuart accept`"


@collector_paused()
def compare(project: Project, name: str, old: Side, new: Side) -> Comparison:
    """Compare any two sides. One that cannot be read counts as a suspect change."""

    def broken(side: Origin, why: Sequence[Finding]) -> Comparison:
        place = project.shown(side.path) if side.path else side.name
        change = single(why[0].rule, Edit(inert(f"{place}: {cause_of(why)}"), "suspect"))
        return Comparison(name, "drifted", Difference(changes=(change,)))

    for origin, evaluation in (*new.items(), *old.items()):
        if why := evaluation.why_no_form:
            return broken(origin, why)
    try:
        return _differences(project, name, old, new)
    except InputError as error:
        origin, evaluation = next(iter((old or new).items()))
        return broken(origin, jsontext.with_lines(error.findings, lambda: decode(evaluation.form)))


@collector_paused()
def compare_with_golden(
    project: Project, name: str, golden: File, stored: Evaluation, new: Side, *, may_update: bool
) -> Comparison:
    """Compare a unit with its own golden, and say what an update would write in its place."""
    refused = Comparison(name, "refused", golden=project.shown(golden.path))
    if not stored.is_readable:
        return refused._replace(problem=stored.findings[0].message)
    for each in new.values():
        if why := each.why_no_form:
            what = "it has no canonical form" if each.is_readable else "the artifact cannot be read"
            return refused._replace(problem=f"{what}: {cause_of(why)}")
    try:
        found = _with_stored(project, name, golden, stored, new)._replace(golden=refused.golden)
    except NewerFormatError as error:
        return refused._replace(problem=f"the golden cannot be read: {cause_of(error.findings)}")
    except InputError as error:
        problem = f"the golden is corrupt: {cause_of(error.findings)}; {_REWRITE}"
        found = refused._replace(problem=problem)
    else:
        if found.status == "refused":  # the kind finds the artifact unfit to replace the golden
            return found
    if not may_update:
        return found
    content = _as_golden(project, new) if new else None
    if found.status == "same" and (
        stored.form == content or not _is_outdated(project, stored, new)
    ):
        return found
    replaces = stored.form if stored.role == "golden" else None
    return found._replace(update=Update(golden.path, content, replaces))


def _with_stored(
    project: Project, name: str, golden: File, stored: Evaluation, new: Side
) -> Comparison:
    if not new:
        before = []
        with suppress(InputError):  # a corrupt golden can be pruned too
            before = [each for member in members_of(stored) for each in member.measured]
        return Comparison(name, "orphan", problem=_ORPHAN, before=before)
    if stored.role != "golden":
        problem = "record it with --snapshot-update"
        return Comparison(name, "missing", problem=problem, after=_measured(new))
    return _differences(project, name, {golden: stored}, new)


def _differences(project: Project, name: str, old: Side, new: Side) -> Comparison:
    """Name what differs. Raises InputError if a golden on the old side is corrupt."""
    is_build = bool(new) and all(each.role == "artifact" for each in new.values())
    if is_build and _has_same_bytes(project, old, new):
        both = _measured(new)
        return Comparison(name, "same", before=both, after=both)
    names = [origin.name.removesuffix(GOLDEN_SUFFIX) for origin in new or old]
    tolerances, members = project.settings.tolerances(names), _members(new)
    holders = [[origin.name for origin in alike] for alike in _by_form(new)] if is_build else []

    def against(version: bytes) -> Comparison | None:
        try:
            return between(name, golden_format.parse(decode(version)), members, tolerances, holders)
        except NewerFormatError:
            raise
        except InputError:
            return None

    for origin, each in old.items() if is_build else ():
        if origin.path and (merged := merges.compare_with_both(origin.path, each.form, against)):
            return merged
    return between(name, _members(old), members, tolerances, holders)


def _has_same_bytes(project: Project, old: Side, new: Side) -> bool:
    before, after = ([side[first].form for first, *_ in _by_form(side)] for side in (old, new))
    if before == after:
        return True
    return len(before) == 1 and golden_format.is_same(before[0], _as_golden(project, new))


def _is_outdated(project: Project, stored: Evaluation, new: Side) -> bool:
    """Whether a golden that means the same as today's, in other bytes, must be rewritten."""
    members = members_of(stored)
    is_converted = bool(members[0].digest) != _is_brief(project, new)
    lacks_names = not any(member.form.names or member.digest for member in members)
    gains_names = lacks_names and any(each.names for each in new.values())
    return is_converted or gains_names or not golden_format.is_current(members)


def _as_golden(project: Project, unit: Side) -> bytes:
    """Make the one golden that holds what all of these files say."""
    (first, *others), is_brief = unit.values(), _is_brief(project, unit)
    if not (others or is_brief or first.names):
        return first.form
    members = [member for each in unit.values() for member in members_of(each)]
    return golden_format.dump([member.brief() for member in members] if is_brief else members)


def _is_brief(project: Project, unit: Side) -> bool:
    return any(project.settings.is_brief(origin.name) for origin in unit)


def _by_form(side: Side) -> list[list[Origin]]:
    """Group the files that are equal, as a golden holds them once, and in a golden's order."""
    form_of = {origin: each.form for origin, each in side.items()}.__getitem__
    # Sorting spares hashing the forms, which are large.
    return [list(alike) for _, alike in groupby(sorted(side, key=form_of), form_of)]


def _measured(side: Side) -> list[Measured]:
    return [each for first, *_ in _by_form(side) for each in side[first].measured]


def _members(side: Side) -> list[Member]:
    return [member for first, *_ in _by_form(side) for member in members_of(side[first])]
