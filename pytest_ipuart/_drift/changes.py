"""The named changes between two goldens, each a set of canonical forms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from .. import _formats
from .._core.changes import UNKNOWN_CHANGE, Change, effect_of, field_edits, grouped, record_changes
from .._core.facts import RISKIEST_FIRST, Effect, Facts, is_number
from .._core.findings import SCHEMA, InputError, UsageError
from .._core.format import Options
from .._core.groups import group_by, match, most_alike
from .._core.jsontext import encode
from .._core.wording import excerpt, figure, natural, unknown_name
from .._store import older
from .._store.golden_format import Measured, Member
from .comparison import Comparison, Difference, Move, Status
from .tolerances import apply_tolerances

FACTS_ALONE = "the facts changed, and the records did not"
_BRIEF = "a brief golden cannot say what changed; run `ipuart diff OLD NEW` on two builds"


def between(
    name: str,
    old: Sequence[Member],
    new: Sequence[Member],
    tolerances: Sequence[Options],
    holders: Sequence[Sequence[str]] = (),
) -> Comparison:
    """Compare two sides. If one is from an older reader, compare only what that one records.

    Raises InputError if a golden's records contradict each other.
    """
    whole = list(old), list(new)
    old, new = _cut(old, new), _cut(new, old)
    has_older = (old, new) != whole
    new = [_as_recorded(member, old) for member in new]
    are_several = len(old) > 1 or sum(map(len, holders)) > 1
    found = difference(old, new, tolerances, holders if are_several else ())
    # A brief golden has no parts, so the other side's must not count either.
    is_brief = any(member.digest for member in (*old, *new))
    before, after = (
        [Measured(member.kind, member.form.facts) for member in side]
        if is_brief
        else [each for member in side for each in member.measured]
        for side in (old, new)
    )
    status: Status = "drifted" if found.is_drift else "tolerated" if found.changes else "same"
    comparison = Comparison(name, status, found, before=before, after=after)
    if found.changes and (objection := _objection(*whole)):
        return comparison._replace(status="refused", problem=objection)
    return comparison._replace(problem=older.NOTE) if has_older and found.is_drift else comparison


def _cut(side: Sequence[Member], others: Sequence[Member]) -> list[Member]:
    """Take from each member what the oldest reader of its kind on the other side did not record."""
    oldest_last = sorted(others, key=lambda each: -each.reader.revision)
    by_kind = group_by(oldest_last, lambda each: each.kind)
    cut = []
    for member in side:
        alike = by_kind.get(member.kind, [member])
        lacked = older.revisions_between(member.kind, alike[-1].reader, member.reader)
        form = older.cut(member.form, lacked, [e.form for e in alike]) if lacked else member.form
        cut.append(replace(member, form=form))
    return cut


def _as_recorded(member: Member, golden: Sequence[Member]) -> Member:
    """Give a member the golden's facts, if all that differs is that one side did not prove some."""
    facts = member.form.facts
    proved = [fact for fact in facts if _formats.fact_of(member.kind, fact).is_proved]
    if member.digest or not proved:
        return member
    for recorded in golden:
        then = {fact: recorded.form.facts.get(fact) for fact in proved}
        one_sided = {fact: value for fact, value in then.items() if None in (value, facts[fact])}
        alike = replace(member, form=replace(member.form, facts={**facts, **one_sided}))
        if (alike.brief() if recorded.digest else alike) == recorded:
            return alike
    return member


def _objection(old: Sequence[Member], new: Sequence[Member]) -> str | None:
    kind = _formats.kind_named(new[0].kind) if new else None
    if kind and kind.unfit_to_replace:
        pairs, _, _ = _pair_members(*_equally_brief(old, new))
        for before, after in pairs:
            if objection := kind.unfit_to_replace(before.form, after.form):
                return objection
    return None


def difference(
    old: Sequence[Member],
    new: Sequence[Member],
    tolerances: Sequence[Options],
    holders: Sequence[Sequence[str]] = (),
) -> Difference:
    """Name the changes between two sides, and mark those that are tolerated.

    ``holders`` may name the files that hold each of the new members. Raises InputError if a
    golden's records contradict each other.
    """
    old, new = _equally_brief(old, new)
    pairs, removed, added = _pair_members(old, new)

    def of_whole(name: str, verb: str, effect: Effect, member: Member) -> Difference:
        change = Change(name, f"the {_summary(member)} {verb}", effect=effect)
        return Difference(changes=tuple(apply_tolerances([change], {}, {}, tolerances)))

    changed = [(after, _of_pair(before, after, tolerances)) for before, after in pairs]
    gone = [of_whole("artifact.removed", "is gone", "suspect", member) for member in removed]
    came = [(member, of_whole("artifact.added", "is new", "neutral", member)) for member in added]
    found = _together([*(each for _, each in changed), *gone, *(each for _, each in came)])
    if not (holders and found.changes):
        return found
    files_of = dict(zip(map(id, new), holders, strict=True))
    by_file = {name: each for member, each in changed + came for name in files_of[id(member)]}
    return found._replace(by_file=by_file | ({"": _together(gone)} if gone else {}))


def _of_pair(old: Member, new: Member, tolerances: Sequence[Options]) -> Difference:
    was, now = old.form.facts, new.form.facts
    of_whole = _moves(new.kind, was, now)
    if not (named := list(_changes(old, new, of_whole))):
        return Difference()
    moves = tuple(_moves_by_part(old, new, of_whole, named))
    named = [
        c._replace(effect=effect_of(c) if c.edits or c.effect else _by_facts(moves)) for c in named
    ]
    is_cut_short = any(Measured(new.kind, facts).is_cut_short for facts in (was, now))
    if is_cut_short or old.has_unrecorded_parts or new.has_unrecorded_parts:
        was = now = {}  # no margin can be shown to hold for all of it
    return Difference(
        facts={move.fact.name: (move.old, move.new) for move in of_whole},
        changes=tuple(apply_tolerances(named, was, now, tolerances)),
        moves=moves,
    )


def _by_facts(moves: Sequence[Move]) -> Effect:
    """Judge a change that its kind does not. It is never a gain, as it may hide a loss."""
    return "worse" if any(move.effect == "worse" for move in moves) else "neutral"


def _together(differences: Sequence[Difference]) -> Difference:
    facts: dict[str, tuple[Any, Any]] = {}
    for each in differences:
        facts |= {fact: both for fact, both in each.facts.items() if fact not in facts}
    changes = tuple(change for each in differences for change in each.changes)
    return Difference(facts, changes, tuple(move for each in differences for move in each.moves))


def _moves(kind: str, was: Facts, now: Facts, part: str = "") -> list[Move]:
    is_comparable = not any(Measured(kind, facts).is_cut_short for facts in (was, now))
    moved = (name for name in dict.fromkeys([*was, *now]) if was.get(name) != now.get(name))
    return [
        Move(f, was.get(f.name), now.get(f.name), part, is_comparable, (f.rest(was), f.rest(now)))
        for f in (_formats.fact_of(kind, name) for name in moved)
    ]


def _moves_by_part(
    old: Member, new: Member, of_whole: list[Move], changes: Sequence[Change]
) -> list[Move]:
    """List the facts that moved, part by part if the artifact has several.

    Its own facts are then left out where they repeat a part's, as that part may be another now.
    """
    if len(old.measured) == len(new.measured) == 1:
        return of_whole
    sides = {change.part: change.facts for change in changes if change.facts}
    of_parts = [
        move for part in sorted(sides, key=natural) for move in _moves(new.kind, *sides[part], part)
    ]
    return [move for move in of_whole if move.fact.counts_parts] + of_parts


def _pair_members(
    old: Sequence[Member], new: Sequence[Member]
) -> tuple[list[tuple[Member, Member]], list[Member], list[Member]]:
    """Pair each member that differs with the one most like it. Also return those left over."""
    pairs: list[tuple[Member, Member]] = []
    if len(old) + len(new) > 2:
        was, now = ({member.brief().digest: member for member in side} for side in (old, new))
        gone, came = ([a[each] for each in a if each not in b] for a, b in ((was, now), (now, was)))
        pairs, old, new = most_alike(gone, came, _traits)
        old, new = sorted(old, key=_figures), sorted(new, key=_figures)
    # What shares nothing rare with any other is paired in the order of its figures.
    more, gone, came = match(old, new, [lambda member: member.kind])
    return [pair for pair in pairs + more if pair[0] != pair[1]], gone, came


def _equally_brief(*sides: Sequence[Member]) -> Sequence[Sequence[Member]]:
    is_brief = any(member.digest for side in sides for member in side)
    return [[member.brief() for member in side] for side in sides] if is_brief else sides


def _figures(member: Member) -> list[float]:
    return [value for _, value in sorted(member.form.facts.items()) if is_number(value)]


def _traits(member: Member) -> set[tuple[str, bytes]]:
    records = (record for section in member.form.sections.values() for record in section)
    return {(member.kind, encode(each)) for each in (*records, *member.form.facts.items())}


def _changes(old: Member, new: Member, moves: Sequence[Move]) -> Iterator[Change]:
    if old.digest:
        yield Change(UNKNOWN_CHANGE, _BRIEF)
        return
    kind = _formats.kind_named(new.kind)
    try:
        named = list(kind.changes(old.form, new.form)) if kind and kind.changes else []
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            SCHEMA.finding(f"its records contradict each other ({excerpt(repr(error))})")
        ) from error
    if odd := {each.effect for each in named} - {None, *RISKIEST_FIRST}:
        cause = unknown_name("effect", str(odd.pop()), RISKIEST_FIRST)
        raise UsageError(f"the kind '{excerpt(new.kind)}' gives a change an {cause}")
    # Whatever a kind fails to name must still count as a change.
    named = named or list(record_changes(old.form, new.form, _by_facts(moves)))
    alone = [move for move in moves if move.fact.stands_alone]
    edits = field_edits({m.fact.name: m.old for m in alone}, {m.fact.name: m.new for m in alone})
    named += grouped("artifact.changed", "facts changed", list(edits))
    yield from named
    if not named and not all(move.fact.is_incidental for move in moves):
        yield Change("artifact.changed", FACTS_ALONE)


def _summary(member: Member) -> str:
    facts = [(k, v) for k, v in member.form.facts.items() if isinstance(v, int | str)]
    stated = ", ".join(f"{excerpt(fact)} {figure(value)}" for fact, value in facts[:6])
    return f"{excerpt(member.kind)} artifact with {stated}"
