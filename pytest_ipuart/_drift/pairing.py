"""Which form of one set became which of another, as among XLA's modules of one name."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .._core.facts import is_number
from .._core.groups import group_by, match, match_cheapest
from .._core.jsontext import encode
from .._store.golden_format import Member

_FEW = 8


def equally_brief(*sides: Sequence[Member]) -> Sequence[Sequence[Member]]:
    is_brief = any(member.digest for side in sides for member in side)
    return [[member.brief() for member in side] for side in sides] if is_brief else sides


def pair_members(
    old: Sequence[Member], new: Sequence[Member]
) -> tuple[list[tuple[Member, Member]], list[Member], list[Member]]:
    """Pair each member that differs with the one most like it. Also return those left over."""
    if len(old) + len(new) <= 2:
        return ([], [], []) if old == new else match(old, new, [lambda member: member.kind])
    was, now = ({member.brief().digest: member for member in side} for side in (old, new))
    gone = sorted((was[digest] for digest in was if digest not in now), key=_figures)
    came = sorted((now[digest] for digest in now if digest not in was), key=_figures)
    pairs, gone, came = match_cheapest(gone, came, _distances(gone, came))
    more, gone, came = match(gone, came, [lambda member: member.kind])
    return pairs + more, gone, came


def _distances(old: Sequence[Member], new: Sequence[Member]) -> Iterator[tuple[int, int, int]]:
    """Hold each old member to a few new ones only, as there can be thousands of each.

    They are those with which it shares the most rare records and facts, and those of like rank.
    """
    traits = list(map(_traits, new))
    holders = group_by(((t, j) for j, own in enumerate(traits) for t in own), lambda each: each[0])
    for i, member in enumerate(old):
        own, rank = _traits(member), i * len(new) // len(old)
        rare = (holders[trait] for trait in sorted(own) if 0 < len(holders.get(trait, ())) <= _FEW)
        likely = dict(Counter(j for alike in rare for _, j in alike).most_common(_FEW))
        for j in {*likely, *range(max(rank - _FEW, 0), min(rank + _FEW + 1, len(new)))}:
            if member.kind == new[j].kind:
                yield len(own ^ traits[j]), i, j


def _figures(member: Member) -> list[float]:
    return [value for _, value in sorted(member.form.facts.items()) if is_number(value)]


def _traits(member: Member) -> set[bytes]:
    records = (record for section in member.form.sections.values() for record in section)
    return {*map(encode, records), *map(encode, member.form.facts.items())}
