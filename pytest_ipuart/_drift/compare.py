"""Holding artifacts to a golden, or to another build. Nothing here reads or writes a file."""

from collections.abc import Mapping, Sequence

from .._collector import collector_paused
from .._core.artifact import Origin
from .._core.changes import Edit, single
from .._core.findings import Finding, InputError, cause_of
from .._core.format import Options
from .._core.groups import group_by
from .._core.text import decode
from .._core.wording import inert
from .._project.project import Project
from .._project.settings import Settings
from .._reading.evaluation import Evaluation
from .._store import golden_format
from .._store.golden_format import Measured, Member, NewerFormatError
from . import merges
from .changes import between
from .comparison import Comparison, Difference, Proposal
from .merges import Conflict

Evaluations = Mapping[Origin, Evaluation]
"""Those of a unit's files."""


@collector_paused()
def with_golden(
    name: str,
    unit: Evaluations,
    stored: bytes | None,
    conflict: Conflict | None,
    settings: Settings,
) -> Proposal:
    for evaluation in unit.values():
        if not evaluation.is_readable:
            return _refused(name, f"the artifact cannot be read: {cause_of(evaluation.findings)}")
        if why := evaluation.why_no_canonical:
            return _refused(name, f"it has no canonical form: {cause_of(why)}")
    names = [origin.name for origin in unit]
    is_brief = any(map(settings.is_brief, names))
    text = golden_format.joined([each.canonical for each in unit.values()], is_brief=is_brief)
    if stored is None:
        problem = "record it with --snapshot-update"
        return Proposal(Comparison(name, "missing", problem=problem, after=_measured(unit)), text)
    if golden_format.is_same(stored, text):
        return Proposal(_same(name, unit), None if stored.replace(b"\r\n", b"\n") == text else text)
    tolerances = settings.tolerances(names)
    try:
        if conflict and (merged := _with_both(name, conflict, unit, tolerances)):
            return Proposal(merged, None if merged.status == "refused" else text)
        old = golden_format.parse(decode(stored))
        comparison = _with_recorded(name, old, unit, tolerances)
    except NewerFormatError as error:
        return _refused(name, f"the golden cannot be read: {cause_of(error.findings)}")
    except InputError as error:
        advice = "restore it from git, or write it anew with --snapshot-update or `ipuart accept`"
        return _refused(name, f"the golden is corrupt: {cause_of(error.findings)}; {advice}", text)
    is_converted = bool(old[0].digest) != is_brief or not golden_format.is_current(old)
    is_up_to_date = comparison.status == "same" and not is_converted
    return Proposal(comparison, None if is_up_to_date or comparison.status == "refused" else text)


@collector_paused()
def with_other(name: str, old: Evaluations, new: Evaluations, project: Project) -> Comparison:
    """Either side may be artifacts or a golden, or be empty."""
    for origin, evaluation in (*old.items(), *new.items()):
        if why := evaluation.why_no_canonical if evaluation.is_readable else evaluation.findings:
            return _broken_side(name, origin, why, project)
    if _texts(old).keys() == _texts(new).keys() and _measured(new):
        return _same(name, new)
    names = [origin.name.removesuffix(golden_format.SUFFIX) for origin in new or old]
    tolerances = project.settings.tolerances(names)
    try:
        return _with_recorded(name, _members(old), new, tolerances)
    except InputError as error:
        return _broken_side(name, next(iter(old or new)), error.findings, project)


def _with_recorded(
    name: str, golden: Sequence[Member], new: Evaluations, tolerances: Sequence[Options]
) -> Comparison:
    return between(name, golden, _members(new), tolerances, _holders(new))


def _with_both(
    name: str, conflict: Conflict, unit: Evaluations, tolerances: Sequence[Options]
) -> Comparison | None:
    """None unless a side can be read."""

    def against(version: bytes) -> Comparison | None:
        try:
            return _with_recorded(name, golden_format.parse(decode(version)), unit, tolerances)
        except NewerFormatError:
            raise
        except InputError:
            return None

    if sides := list(filter(None, map(against, conflict.sides))):
        return merges.combined(sides, against(conflict.base) if conflict.base else None)
    return None


def _same(name: str, unit: Evaluations) -> Comparison:
    both = _measured(unit)
    return Comparison(name, "same", before=both, after=both)


def _texts(side: Evaluations) -> dict[bytes, list[Evaluation]]:
    """Equal files count once, as in a golden."""
    return group_by(side.values(), lambda evaluation: evaluation.canonical)


def _measured(side: Evaluations) -> list[Measured]:
    return [each for first, *_ in _texts(side).values() for each in first.measured]


def _members(side: Evaluations) -> list[Member]:
    texts = _texts(side)
    return [member for text in sorted(texts) for member in texts[text][0].members]


def _holders(side: Evaluations) -> list[list[str]]:
    """For each of a build's members, the names of the files that hold it."""
    if any(evaluation.role == "golden" for evaluation in side.values()):
        return []
    origins = group_by(side, lambda origin: side[origin].canonical)
    return [[origin.name for origin in origins[text]] for text in sorted(origins)]


def _refused(name: str, problem: str, golden: bytes | None = None) -> Proposal:
    return Proposal(Comparison(name, "refused", problem=problem), golden)


def _broken_side(name: str, side: Origin, why: Sequence[Finding], project: Project) -> Comparison:
    place = project.shown(side.path) if side.path else side.name
    change = single(why[0].rule, Edit(inert(f"{place}: {cause_of(why)}"), "suspect"))
    return Comparison(name, "drifted", Difference(changes=(change,)))
