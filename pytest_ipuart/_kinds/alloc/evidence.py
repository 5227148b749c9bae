"""What speaks for an old step being a new one: requests that are paired, or that look alike."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from operator import attrgetter, itemgetter

from ..._core.groups import group_by
from .alignment import Alignment, Ends, outer_anchors
from .chains import Anchor, Link, Offers, best_chain
from .entries import SHAPE, Entry, Pair, shape_of

_Votes = defaultdict[int, dict[int, int]]
_Sort = tuple[list[Entry], list[Entry]]
_Mark = tuple[int, Hashable]
"""A weight, and what must be in both steps to earn it."""

# Names and addresses only break ties, so no number of them may add up to the weight of an end.
_END, _NAME, _ADDRESS = 1 << 48, 1 << 24, 1
_START, _DURATION, _SHIFT = _END * 3 // 2, _END // 2, _END // 3
_SURE_START = 1000 * _END
"""Between paired requests, a step is known by what starts in it, as the last steps are on trial."""
_DOUBT = 100 * _END
"""A step in which a request came or went may itself have, so last steps alone do not anchor it."""
_NO_PREFETCH = _END * 3 // 4
"""What starts just before its last step may be fetched for that one, and tells less of its own."""
_FEW = 3
"""So many like requests on each side are taken to have kept their order."""
_NEAREST = 8


def by_order(old: Ends, new: Ends) -> Alignment | None:
    """Align two sides whose lifetimes differ only in how the steps are numbered, if they do.

    No size may have risen while another fell. Then no request came or went, though with a doubled
    batch many look like others.
    """
    if len(old.entries) != len(new.entries):
        return None
    pairs = list(zip(old.entries, new.entries, strict=True))
    if len({was.size < now.size for was, now in pairs if was.size != now.size}) > 1:
        return None
    ends = {(was.first, now.first) for was, now in pairs} | {(a.last, b.last) for a, b in pairs}
    ends.discard((None, None))
    anchors = sorted(Anchor(was, now) for was, now in ends if was is not None and now is not None)
    is_rising = all(a.old < b.old and a.new < b.new for a, b in pairwise(anchors))
    return Alignment(old, new, (), anchors) if is_rising and len(anchors) == len(ends) else None


def by_pairs(
    old: Ends, new: Ends, pairs: Sequence[Pair], removed: Sequence[Entry], added: Sequence[Entry]
) -> Alignment:
    votes = _votes(pairs, _SURE_START)
    went, came = ({each.first for each in side} for side in (removed, added))

    def offers(step: int, _: object) -> Mapping[int, int]:
        weights = {
            other: weight - _DOUBT * ((step in went) + (other in came))
            for other, weight in votes[step].items()
        }
        return {other: weight for other, weight in weights.items() if weight > 0}

    return _best(old, new, pairs, offers)


def by_likeness(
    old: Ends, new: Ends, pairs: Sequence[Pair], olds: Sequence[Entry], news: Sequence[Entry]
) -> Alignment:
    """Align the steps by these pairs, and by the other requests that are alike on both sides."""
    in_order, crowds = list(pairs), []
    for were, are in _sorts(olds, news):
        if len(were) == len(are) <= _FEW:
            in_order += zip(were, are, strict=True)
        else:
            crowds.append((were, are))
    search = _Search(_votes(in_order, _START), crowds, new)
    return _best(old, new, pairs, search.offers)


def _best(old: Ends, new: Ends, pairs: Sequence[Pair], offers: Offers) -> Alignment:
    start, end = outer_anchors(old, new)
    return Alignment(old, new, pairs, best_chain(start, old.steps, end, offers, _SHIFT))


class _Search:
    """Holds each old step to only a few new ones, as thousands of requests can be alike.

    They are the nearest with one of its marks, on either side of where the best chain ends. That
    chain can run ahead, as a poor match beats none. So the search also goes on from a steadier one:
    the best if each new step that a chain has used up counts against it.
    """

    def __init__(self, votes: _Votes, crowds: Sequence[_Sort], new: Ends) -> None:
        self._votes, self._steps, self._steady = votes, new.steps, new.steps[0]
        self._toll = (_START + _END) * len(new.entries) // len(new.steps) // 2
        self._marks: defaultdict[int, list[_Mark]] = defaultdict(list)
        self._holders: defaultdict[_Mark, list[int]] = defaultdict(list)
        for sort, (were, are) in enumerate(crowds):
            for step, mark in _marks(were, sort):
                self._marks[step].append(mark)
            for step, mark in sorted(_marks(are, sort), key=itemgetter(0)):
                self._holders[mark].append(step)

    def offers(self, step: int, chains: Sequence[Link]) -> Mapping[int, int]:
        weights = self._votes.pop(step, {})
        if step not in self._marks:
            return weights
        at = bisect_left(chains, self._steady, key=attrgetter("new"))
        self._steady = max(chains[max(at - _NEAREST, 0) : at + _NEAREST], key=self._net).new
        for mark in self._marks[step]:
            steps = self._holders.get(mark, [])
            low, high = bisect_right(steps, self._steady), bisect_right(steps, chains[-1].new)
            behind = steps[max(low - _NEAREST, 0) : low + _NEAREST]
            for other in behind + steps[max(high - _NEAREST, low + _NEAREST) : high + _NEAREST]:
                weights[other] = weights.get(other, 0) + mark[0]
        return weights

    def _net(self, link: Link) -> int:
        return link.score - self._toll * bisect_right(self._steps, link.new)


def _votes(pairs: Iterable[Pair], of_start: int) -> _Votes:
    votes: _Votes = defaultdict(dict)
    for old, new in pairs:
        if not (old.has_steps and new.has_steps):
            continue
        weights = votes[old.first]
        weights[new.first] = weights.get(new.first, 0) + of_start + _NO_PREFETCH * _is_long(old)
        for was, now in _later_ends(old, new):
            weights = votes[was]
            weights[now] = weights.get(now, 0) + _END
    return votes


def _is_long(entry: Entry) -> bool:
    return entry.last is None or entry.last > entry.first + 1


def _later_ends(old: Entry, new: Entry) -> Iterable[tuple[int, int]]:
    if old.pieces and len(old.pieces) == len(new.pieces):
        was, now = ([step for piece in e.pieces for step in piece[:2]][1:] for e in (old, new))
        return zip(was, now, strict=True)
    return () if old.last is None or new.last is None else ((old.last, new.last),)


def _sorts(olds: Sequence[Entry], news: Sequence[Entry]) -> Iterator[_Sort]:
    """Group the requests that look alike. Those that are like none may be resized or renamed."""
    olds, news = ([each for each in side if each.has_steps] for side in (olds, news))
    for key in (attrgetter("key", *SHAPE), shape_of, attrgetter("key")):
        were, are = group_by(olds, key), group_by(news, key)
        yield from [(were.pop(sort), are.pop(sort)) for sort in list(were) if sort in are]
        olds, news = (
            sorted(chain(*side.values()), key=attrgetter("first")) for side in (were, are)
        )


def _marks(entries: Sequence[Entry], sort: int) -> Iterator[tuple[int, _Mark]]:
    """List each mark with its step. Equal ones in a step are numbered, so each counts once."""
    seen: Counter[tuple[int, int, object]] = Counter()
    for each in entries:
        found: list[tuple[int, int, object]] = [
            (each.first, _START, None),
            (each.first, _NAME, each.name),
            (each.first, _ADDRESS, each.at),
        ]
        if _is_long(each):
            found.append((each.first, _NO_PREFETCH, None))
        if each.last is not None:
            found += [(each.last, _END, None), (each.last, _DURATION, each.last - each.first)]
        for one in found:
            step, weight, trait = one
            seen[one] += 1
            yield step, (weight, (sort, trait, seen[one]))
