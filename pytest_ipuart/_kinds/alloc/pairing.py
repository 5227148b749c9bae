"""Which request of one canonical form became which of another.

A key that one request has on each side pairs those two. All others are paired by a guess: the steps
are aligned by the requests that look alike, and then requests are paired by their lifetimes in
those terms. Last, the steps are aligned by the pairs, which shows what happened to each end.
"""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..._core.form import Form
from ..._core.groups import group_by
from . import doubts
from .alignment import Alignment, Ends
from .entries import Entry, Pair, entries_of
from .evidence import by_likeness, by_order, by_pairs
from .guessing import Matched, by_structure


class Pairing(NamedTuple):
    pairs: list[Pair]
    removed: list[Entry]
    added: list[Entry]
    alignment: Alignment


def pair_by(key: Callable[[str], str], old: Form, new: Form) -> Pairing:
    """``key`` gives the part of a name that is taken to last."""
    before, after = entries_of(old), entries_of(new)
    for each in (*before, *after):
        each.key = key(each.known_as) if each.is_named else None
    was, now = Ends(before), Ends(after)
    named, gone, came = _by_keys(before, after)
    if not (gone and came):
        return Pairing(named, gone, came, by_pairs(was, now, named, gone, came))
    in_order = by_order(was, now)
    guess = in_order or by_likeness(was, now, named, gone, came)
    _locate(guess, gone, came)
    _note_rivals(before, old)
    _note_rivals(after, new)
    guessed, gone, came = by_structure(gone, came, guess, is_rescaled=bool(in_order))
    if not (named or gone or came) and all(guess.keeps(*pair) for pair in guessed):
        return Pairing(guessed, gone, came, guess)
    alignment = by_pairs(was, now, named + guessed, gone, came)
    alignment.gone_steps.update(doubts.swapped_steps(guessed, alignment))
    for loners, pairs, side, others, steps in (
        (gone, guessed, was, after, alignment.gone_steps),
        (came, [(b, a) for a, b in guessed], now, before, alignment.new_steps),
    ):
        twins = doubts.twins_of(loners, pairs, others) if loners else []
        doubts.mark_beside_twins(loners, twins)
        steps.update(doubts.steps_of_twins(loners, twins, side))
    return Pairing(named + guessed, gone, came, alignment)


def _by_keys(before: list[Entry], after: list[Entry]) -> Matched:
    """Pair by the keys that are unique. If most have no partner, those are dropped as useless."""
    were, are = (group_by(side, attrgetter("key")) for side in (before, after))
    shared = (were.keys() & are.keys()) - {None}
    if 2 * len(shared) < min(len(were), len(are)):
        for each in (*before, *after):
            each.key = each.key if each.key in shared else None
    unique = {key for key in shared if key and len(were[key]) == len(are[key]) == 1}
    gone, came = ([each for each in side if each.key not in unique] for side in (before, after))
    return [(each, are[each.key][0]) for each in before if each.key in unique], gone, came


def _locate(guess: Alignment, olds: Sequence[Entry], news: Sequence[Entry]) -> None:
    for side, places in zip((olds, news), guess.places(), strict=True):
        for each in side:
            if each.has_steps:
                each.since = since = places[each.first]
                each.until = until = None if each.last is None else places[each.last]
                each.is_loose = isinstance(since, tuple) or isinstance(until, tuple)


def _note_rivals(entries: Sequence[Entry], form: Form) -> None:
    by_id = {entry.id: entry for entry in entries if entry.id is not None}
    rivals: dict[str, set[object]] = {}
    for conflict in form.sections["conflicts"]:
        one, other = conflict["between"]
        if one in by_id and other in by_id:  # not so in each side of a merge conflict
            rivals.setdefault(one, set()).add(by_id[other].since)
            rivals.setdefault(other, set()).add(by_id[one].since)
    for name, starts in rivals.items():
        by_id[name].rivals = frozenset(starts)
