"""Holding artifacts to a golden, or to another build. Nothing here reads or writes a file."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import _kinds
from .._core.artifact import Origin
from .._core.findings import Finding, InputError, cause_of
from .._core.form import Change, Form
from .._core.format import Options
from .._core.text import decode
from .._core.wording import inert
from . import golden_format
from .differences import difference, pair_members
from .evaluate import Evaluation
from .golden_format import Member, NewerFormatError
from .loading import collector_paused
from .outcome import Comparison, Difference, Status
from .project import Project
from .settings import Settings

Evaluations = Mapping[Origin, Evaluation]
"""Those of a unit's files."""


class Proposal(NamedTuple):
    comparison: Comparison
    golden: bytes | None = None
    """What an update would write. None if there is nothing to write, or if it must not."""


@collector_paused()
def with_golden(name: str, unit: Evaluations, stored: bytes | None, settings: Settings) -> Proposal:
    for evaluation in unit.values():
        if not evaluation.is_readable:
            return _refused(name, f"the artifact cannot be read: {cause_of(evaluation.findings)}")
        if why := evaluation.why_no_canonical:
            return _refused(name, f"it has no canonical form: {cause_of(why)}")
    names = [origin.name for origin in unit]
    is_brief = any(map(settings.is_brief, names))
    text = golden_format.joined([each.canonical for each in unit.values()], is_brief=is_brief)
    if stored is None:
        return Proposal(
            Comparison(name, "missing", problem="record it with --snapshot-update"), text
        )
    if stored == text or stored.replace(b"\r\n", b"\n") == text:
        return Proposal(Comparison(name, "same"))
    try:
        old = golden_format.parse(decode(stored))
        new = [_as_recorded(member, old) for member in _members(unit)]
        comparison = between(name, old, new, settings.tolerances(names))
    except NewerFormatError as error:
        return _refused(name, f"the golden cannot be read: {cause_of(error.findings)}")
    except InputError as error:
        advice = "restore it from git, or write it anew with --snapshot-update"
        return _refused(name, f"the golden is corrupt: {cause_of(error.findings)}; {advice}", text)
    is_up_to_date = comparison.status == "same" and bool(old[0].digest) == is_brief
    return Proposal(comparison, None if is_up_to_date or comparison.status == "refused" else text)


@collector_paused()
def with_other(name: str, old: Evaluations, new: Evaluations, project: Project) -> Comparison:
    """Either side may be artifacts or a golden, or be empty."""
    for origin, evaluation in (*old.items(), *new.items()):
        if why := evaluation.why_no_canonical if evaluation.is_readable else evaluation.findings:
            return _broken_side(name, origin, why, project)
    names = [origin.name.removesuffix(golden_format.SUFFIX) for origin in new or old]
    before, after = _members(old), _members(new)
    if any(evaluation.role == "golden" for evaluation in old.values()):
        after = [_as_recorded(member, before) for member in after]
    try:
        return between(name, before, after, project.settings.tolerances(names))
    except InputError as error:
        return _broken_side(name, next(iter(old or new)), error.findings, project)


def between(
    name: str, old: Sequence[Member], new: Sequence[Member], tolerances: Sequence[Options]
) -> Comparison:
    """Raises InputError if a golden's records contradict each other."""
    found = difference(old, new, tolerances)
    if found.changes and (objection := _objection(old, new)):
        return Comparison(name, "refused", found, objection)
    status: Status = "drifted" if found.is_drift else "tolerated" if found.changes else "same"
    return Comparison(name, status, found)


def _members(side: Evaluations) -> list[Member]:
    """As one golden would give them back, so that equal files count once."""
    texts = [evaluation.canonical for evaluation in side.values()]
    return golden_format.members_in(golden_format.joined(texts)) if texts else []


def _as_recorded(member: Member, golden: Sequence[Member]) -> Member:
    """With the golden's facts, if all that differs is that one side could not prove some."""
    facts = member.form.facts
    proved = [fact for fact in facts if _kinds.fact_named(fact).is_proved]
    if member.digest or not proved:
        return member
    for recorded in golden:
        then = {fact: recorded.form.facts.get(fact) for fact in proved}
        one_sided = {fact: value for fact, value in then.items() if None in (value, facts[fact])}
        alike = Member(member.kind, Form({**facts, **one_sided}, member.form.sections))
        if (alike.brief() if recorded.digest else alike) == recorded:
            return alike
    return member


def _objection(old: Sequence[Member], new: Sequence[Member]) -> str | None:
    kind = _kinds.kind_named(new[0].kind) if new else None
    if kind and kind.unfit_to_replace:
        pairs, _, _ = pair_members(old, new)
        for before, after in pairs:
            if objection := kind.unfit_to_replace(before.form, after.form):
                return objection
    return None


def _refused(name: str, problem: str, golden: bytes | None = None) -> Proposal:
    return Proposal(Comparison(name, "refused", problem=problem), golden)


def _broken_side(name: str, side: Origin, why: Sequence[Finding], project: Project) -> Comparison:
    place = project.shown(side.path) if side.path else side.name
    change = Change(why[0].rule, inert(f"{place}: {cause_of(why)}"))
    return Comparison(name, "drifted", Difference(changes=(change,)))
