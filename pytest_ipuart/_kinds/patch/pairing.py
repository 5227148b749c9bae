"""Which call of one patch table or document became which of another."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from heapq import nsmallest
from itertools import chain, pairwise
from operator import attrgetter
from typing import NamedTuple

from ..._core.groups import group_by, match, match_cheapest
from .records import Call
from .stretches import pair_stretches

_CODE = attrgetter("tile", "key", "words", "address")
_PATHS = 8
_LOOK_AHEAD = 4
_NEW_SHIFT = 0.75
"""What it costs, in shared traits, to say that a record has moved further than the one before."""


class Pairing(NamedTuple):
    pairs: list[tuple[Call, Call]]
    removed: list[Call]
    added: list[Call]
    phases: dict[int, int]
    """The new number of each old phase that is still there."""


class _Placed(NamedTuple):
    """A phase at its number, or a call at its address."""

    place: int
    size: int
    """What it adds to the places of those after it. If it grows, they shift."""
    traits: set[Hashable]


class _Path(NamedTuple):
    """A way to pair the old records so far. Its last pair is ``old`` and ``new``."""

    score: float
    shift: int
    """How far the records after that pair move, unless more comes or goes."""
    old: int
    new: int
    before: "_Path | None"


_Traits = dict[Call, list[Hashable]]


def pair_up(old: list[Call], new: list[Call]) -> Pairing:
    """Pair the phases, as they may have been renumbered, and then the calls, the surest first."""
    if all(side and side[0].is_patch for side in (old, new)):
        return _with_whole_names(old, new, _pair_patches(old, new))
    was, now = _traits(old), _traits(new)
    phases = _pair_phases(was, now)

    # On a tile whose code is as it was, phases can only have been renumbered.
    code, new_code = Counter(map(_CODE, old)), Counter(map(_CODE, new))
    edited = {tile for (tile, *_), _ in code.items() ^ new_code.items()}
    pairs, old, new = match(old, new, [tuple, _CODE], lambda call, _: call.tile not in edited)

    address = attrgetter("address")
    gone = group_by(sorted(old, key=address), lambda call: (call.tile, phases.get(call.phase)))
    came = group_by(sorted(new, key=address), attrgetter("tile", "phase"))
    removed = []
    for site, calls in gone.items():
        found, left, came[site] = _pair_site(calls, came.get(site, []), was, now)
        pairs += found
        removed += left
    more, removed, added = match(removed, [*chain(*came.values())], [_CODE])
    return Pairing(sorted(pairs + more), removed, added, phases)


def new_phases(old: Sequence[Call], new: Sequence[Call]) -> dict[int, int]:
    """Give the `phases` of two tables' pairing, without the cost of pairing their calls."""
    return _pair_phases(_traits(old), _traits(new))


def _pair_phases(was: _Traits, now: _Traits) -> dict[int, int]:
    before, after = _phases(was), _phases(now)
    return {before[i].place: after[j].place for i, j in _align(before, after)}


def _pair_patches(old: list[Call], new: list[Call]) -> Pairing:
    """Pair two documents' patches, which are all on one tile and in one phase."""
    sort = attrgetter("key", "width")
    pairs, gone, came = pair_stretches(old, new, sort)
    was, now = ({patch.key for patch in side} for side in (old, new))
    if 2 * len(shared := was & now) < min(len(was), len(now)):  # as after a new prefix
        lone = [[patch for patch in side if patch.key not in shared] for side in (gone, came)]
        renamed, *left = pair_stretches(lone[0], lone[1], attrgetter("width"))
        gone, came = (
            sorted([*rest, *(p for p in side if p.key in shared)], key=attrgetter("address"))
            for side, rest in zip((gone, came), left, strict=True)
        )
        pairs += renamed
    fewer, more = sorted((Counter(map(sort, side)) for side in (gone, came)), key=Counter.total)
    if fewer <= more:  # patches only came or only went, and those after them have moved
        found, gone, came = match(gone[::-1], came[::-1], [sort])
    else:
        found, gone, came = _pair_site(gone, came, _traits(old), _traits(new))
    return Pairing(sorted(pairs + found), gone, came, {0: 0})


def _with_whole_names(old: list[Call], new: list[Call], by_keys: Pairing) -> Pairing:
    """Pair by whole targets instead, if those keep their order and leave no more patches over."""
    if all(was.helper == now.helper for was, now in by_keys.pairs):
        return by_keys
    sort = attrgetter("helper", "width")
    pairs, gone, came = pair_stretches(old, new, sort)
    more, gone, came = match(gone[::-1], came[::-1], [sort])
    pairs = sorted(pairs + more, key=lambda pair: pair[0].address)
    is_in_order = all(one.address <= other.address for (_, one), (_, other) in pairwise(pairs))
    if is_in_order and len(pairs) >= len(by_keys.pairs):
        return Pairing(sorted(pairs), gone, came, by_keys.phases)
    return by_keys


def _pair_site(
    old: list[Call], new: list[Call], was: _Traits, now: _Traits
) -> tuple[list[tuple[Call, Call]], list[Call], list[Call]]:
    """Pair one tile's calls in one phase: by a helper that only one has, and then in order."""
    uses = Counter(call.key for call in (*old, *new))
    pairs, old, new = match(old, new, [attrgetter("key")], lambda c, _: uses[c.key] == 2)
    if not (old and new):
        return pairs, old, new
    new.sort(key=attrgetter("address"))
    one, other = (
        [_Placed(call.address, call.end - call.address, {*traits[call]}) for call in side]
        for traits, side in ((was, old), (now, new))
    )
    aligned, old, new = match_cheapest(old, new, ((0, i, j) for i, j in _align(one, other)))
    reordered, old, new = match(old, new, [attrgetter("key", "words")])
    return pairs + aligned + reordered, old, new


def _traits(calls: Iterable[Call]) -> _Traits:
    """List what a call may be known by. Its distances to its neighbours outlast a move."""
    traits: _Traits = {}
    for tile, own in group_by(sorted(calls, key=attrgetter("address")), attrgetter("tile")).items():
        for call in own:
            traits[call] = [
                (tile, call.key),
                (tile, call.words),
                (tile, call.key, call.words),
            ]
        for lower, upper in pairwise(own):
            traits[lower].append((tile, "above", gap := upper.address - lower.end))
            traits[upper].append((tile, "below", gap))
    return traits


def _phases(traits: _Traits) -> list[_Placed]:
    by_phase = sorted(group_by(traits, attrgetter("phase")).items())
    return [_Placed(n, 1, {t for call in calls for t in traits[call]}) for n, calls in by_phase]


def _align(old: Sequence[_Placed], new: Sequence[_Placed]) -> list[tuple[int, int]]:
    """Pair records in their order, so that they share many traits and few of them move apart.

    An insertion or a removal shifts all later records alike. So a path scores the traits that its
    pairs share, less a price for each change of shift. Only the best few paths are kept. Each
    tries the next few new records, and the one that has most of the old record's traits all to
    itself, which finds the way again after a long insertion. So the work is linear in the traits.
    """
    owners: dict[Hashable, int | None] = {}
    for j, record in enumerate(new):
        owners |= {trait: None if trait in owners else j for trait in record.traits}
    paths = [_Path(0, 0, -1, -1, None)]
    for i, (place, size, traits) in enumerate(old):
        votes = Counter(owner for owner in map(owners.get, traits) if owner is not None)
        tried = {j for path in paths for j in range(path.new + 1, len(new))[:_LOOK_AHEAD]}
        longer = []
        for j in sorted(tried.union(nsmallest(1, votes, key=lambda j: (-votes[j], j)))):
            # The square makes one close likeness outweigh two loose ones.
            gain = len(traits & new[j].traits) ** 2 / max(len(traits), len(new[j].traits))
            shift = new[j].place - place
            later = shift + new[j].size - size
            longer += [
                _Path(path.score + gain - _NEW_SHIFT * (shift != path.shift), later, i, j, path)
                for path in paths
                if path.new < j and gain
            ]
        paths = _best(paths + longer)
    pairs, path = [], paths[0]
    while path.before:
        pairs.append((path.old, path.new))
        path = path.before
    return pairs[::-1]


def _best(paths: list[_Path]) -> list[_Path]:
    """Keep the best paths, but none that cannot catch up with one that has used no more records."""
    kept: list[_Path] = []
    for path in sorted(paths, key=lambda path: (-path.score, path.new)):
        if len(kept) < _PATHS and not any(
            other.new <= path.new
            and (other.shift == path.shift or other.score >= path.score + _NEW_SHIFT)
            for other in kept
        ):
            kept.append(path)
    return kept
