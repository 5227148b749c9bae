"""Pairing requests by structure, once the steps of both sides are aligned.

Each round pairs those that agree in some fields, and passes the rest on to a looser one.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import product
from operator import attrgetter

from ..._core.groups import match, match_cheapest
from .alignment import STEPS_OF_AN_OPERATOR, Alignment
from .entries import SHAPE, Entry, Pair, shape_of

Matched = tuple[list[Pair], list[Entry], list[Entry]]
"""The pairs, and the old and the new entries that are left."""

_NEIGHBOURS = 16
_LIFE = ("since", "until")
_CLUES = (("rivals", "at", "name"), ("rivals", "at"), ("name",), ("at",), ("rivals",), ())


def _keys(*choices: tuple[str, ...]) -> list[Callable[[Entry], object]]:
    return [attrgetter("key", *fields, *clues) for fields in choices for clues in _CLUES]


_SAME = _keys((*_LIFE, *SHAPE))
_RETIMED = _keys(*((end, *SHAPE, *also) for also in (("is_loose",), ()) for end in _LIFE))
_RESHAPED = _keys((*_LIFE, "align", "interleaved"), (*_LIFE, "size", "layout"), _LIFE)
_ALL_BUT_THE_NAME = attrgetter(*_LIFE, *SHAPE, "at")
_RENAMED = [_ALL_BUT_THE_NAME, attrgetter(*_LIFE, *SHAPE)]
# A table's golden keeps a name that has changed since, and that must not hide a shorter lifetime.
_RENAMED_AND_CUT = [attrgetter(end, *SHAPE, *clues) for clues in (("at",), ()) for end in _LIFE]
# Many values of a program share a lifetime and an offset, as all arguments do. Their shapes differ.
_OF_PROGRAMS = [
    attrgetter("key", *SHAPE, *ends, *clues)
    for ends, clues in (
        (_LIFE, ("at", "name")),
        (("since",), ("at", "name")),
        *product([_LIFE, ("since",), ("until",)], [("at",), ()]),
    )
]


def by_structure(
    olds: list[Entry], news: list[Entry], guess: Alignment, *, is_rescaled: bool
) -> Matched:
    """``is_rescaled`` says that only sizes changed, so that one's old size may be another's new."""

    def only_follows(old: Entry, new: Entry) -> bool:
        is_near = new.first <= guess.image(old.first)[1] + STEPS_OF_AN_OPERATOR
        return is_near and guess.start_follows(old, new) and guess.last_follows(old, new)

    def is_cut(old: Entry, new: Entry) -> bool:
        ends_sooner = new.last is not None and (
            old.last is None or new.last < guess.image(old.last)[0]
        )
        if old.since == new.since:
            return ends_sooner and not guess.last_follows(old, new)
        return new.first > guess.image(old.first)[1] and not guess.start_follows(old, new)

    are_documents = None not in (olds[0].stated_key, news[0].stated_key)
    exact = _OF_PROGRAMS if news[0].shape else _SAME
    same, olds, news = match(olds, news, [*exact, *(_RESHAPED if is_rescaled else ())])
    following, olds, news = match(olds, news, _RETIMED, only_follows)
    retimed, olds, news = match(olds, news, _RETIMED)
    slid, olds, news = _nearest(olds, news, guess, lambda a, b: shape_of(a) == shape_of(b))
    reshaped, olds, news = match(olds, news, _RESHAPED, lambda old, _: not old.is_loose)
    remade, olds, news = _nearest(olds, news, guess, lambda a, b: _likeness(a, b, guess))
    if are_documents:
        # Another key is another buffer, unless all else agrees. That is beyond doubt if no step
        # came or went, as then no operator was fused with the one beside it.
        renamed, olds, news = match(olds, news, [_ALL_BUT_THE_NAME])
        if not guess.shifts:
            same, renamed = same + renamed, []
    else:
        renamed, olds, news = match(olds, news, _RENAMED)
        cut, olds, news = match(olds, news, _RENAMED_AND_CUT, is_cut)
        renamed += cut
    sure, olds, news = _unless_beside_loners([*reshaped, *remade, *renamed], olds, news)
    return [*same, *following, *retimed, *slid, *sure], olds, news


def _nearest(
    olds: list[Entry],
    news: list[Entry],
    guess: Alignment,
    likeness: Callable[[Entry, Entry], float],
) -> Matched:
    """Pair the most alike first, among those of one key whose lifetimes touch."""
    news = sorted(news, key=attrgetter("first"))
    candidates = []
    for i, old in enumerate(olds):
        first, last = guess.image(old.first)[0], old.last and guess.image(old.last)[1]
        middle = bisect_left(news, first, key=attrgetter("first"))
        for j in range(max(middle - _NEIGHBOURS, 0), min(middle + _NEIGHBOURS, len(news))):
            new = news[j]
            ends = [end for end in (last, new.last) if end is not None]
            do_touch = all(max(first, new.first) <= end + 1 for end in ends)
            if do_touch and old.key == new.key and (score := likeness(old, new)):
                candidates.append((-score, i, j))
    return match_cheapest(olds, news, candidates)


def _likeness(old: Entry, new: Entry, guess: Alignment) -> float:
    """Weigh two whose shapes and lifetimes both differ. Zero means that they are not one request.

    Told as one gone and one new, a shorter lifetime would pass for routine. So they are told that
    way only if they are far apart in size, or if steps came or went at their ends.
    """
    if {old.first, old.last} & guess.gone_steps or {new.first, new.last} & guess.new_steps:
        return 0
    sizes = min(old.size, new.size) / (max(old.size, new.size) or 1)
    if old.name == new.name != "" or (old.since == new.since and old.at == new.at != ""):
        return 2 + sizes
    shares_an_end = old.since == new.since or old.until == new.until
    return shares_an_end + sizes if sizes >= (0.5 if shares_an_end else 0.9) else 0


def _unless_beside_loners(pairs: Sequence[Pair], gone: list[Entry], came: list[Entry]) -> Matched:
    """Part those that start where one with no partner ends: their operator may be another now."""
    old_ends, new_ends = ({each.last for each in side} for side in (gone, came))
    kept = []
    for old, new in pairs:
        if old.has_steps and (old.first in old_ends or new.first in new_ends):
            gone.append(old)
            came.append(new)
        else:
            kept.append((old, new))
    return kept, gone, came
