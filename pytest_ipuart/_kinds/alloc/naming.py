"""How much of a request's name lasts from build to build.

By default all of it does but a number at its end. A compiler may also keep those numbers, or
renumber the ones within its names. The two files show that by allowing a simpler account. In a
document the key is stated, so the numbers within a name always count.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ..._core.form import Form
from ..._core.groups import group_by
from ..._core.wording import natural
from ..shared.lasting import name_key
from .entries import shape_of
from .lifetimes import renumbered
from .pairing import Pairing, pair_by
from .recorded import is_document

# Many compilers leave the number off a name's first use. XLA puts a tuple's index after it.
_key = partial(re.compile(r"[._]?(?<![0-9])[0-9]++(?=(?:\{[0-9,]*+\})?\Z)").sub, "")
_without_numbers = partial(re.compile(r"[._]?[0-9]++").sub, "")


class _Cost(NamedTuple):
    """What an account has to explain."""

    edits: int
    followers: int
    """The lifetimes that only follow the schedule."""


def pair_up(old: Form, new: Form) -> Pairing:
    are_documents = is_document(old) and is_document(new)
    lasting = _key_in_document if are_documents else _key
    found = pair_by(lasting, old, new)
    were = Counter(
        each.key for each in (*(a for a, _ in found.pairs), *found.removed) if each.is_named
    )
    are = Counter(
        each.key for each in (*(b for _, b in found.pairs), *found.added) if each.is_named
    )
    shared = {
        key for key in were.keys() & are.keys() if key is not None and were[key] + are[key] > 2
    }
    if any(a.key in shared and a.known_as != b.known_as for a, b in found.pairs):
        whole = pair_by(lambda name: name if lasting(name) in shared else lasting(name), old, new)
        cost: Callable[[Pairing], tuple[int, ...]] = _cost_in_document if are_documents else _cost
        if all(a.key == b.key is not None for a, b in whole.pairs) and cost(whole) <= cost(found):
            return whole
    if are_documents:
        return found
    if _have_other_highest_numbers(set(filter(None, were)), set(filter(None, are))):
        loose = pair_by(_without_numbers, old, new)
        if _cost(loose).edits < _cost(found).edits and _keeps_the_order(loose):
            return loose
    return found


def _key_in_document(name: str) -> str:
    return name_key(name) or "0"  # an empty key would pair nothing, and no other ends in a digit


def _cost_in_document(pairing: Pairing) -> tuple[int, ...]:
    """Count the moves too, as two like buffers that only trade their numbers have not moved."""
    return (*_cost(pairing), sum(old.at != new.at for old, new in pairing.pairs))


def _cost(pairing: Pairing) -> _Cost:
    edits, followers = len(pairing.removed) + len(pairing.added), 0
    for old, new in pairing.pairs:
        edits += shape_of(old) != shape_of(new)
        if not pairing.alignment.keeps(old, new):
            today = renumbered(old, new, pairing.alignment)
            follows = (today.first, today.last) == (new.first, new.last)
            edits, followers = edits + (not follows), followers + follows
    return _Cost(edits, followers)


def _have_other_highest_numbers(old_keys: set[str], new_keys: set[str]) -> bool:
    """Whether, wherever like keys came or went, the one with the highest numbers did.

    That is the trace of renumbering. Names that last leave a hole instead.
    """
    changed = group_by(old_keys ^ new_keys, _without_numbers)
    stayed = group_by(old_keys & new_keys, _without_numbers) if changed else {}
    families = changed.keys() & stayed.keys()
    return bool(families) and all(
        max(map(natural, changed[each])) > max(map(natural, stayed[each])) for each in families
    )


def _keeps_the_order(loose: Pairing) -> bool:
    for alike in group_by(loose.pairs, lambda pair: pair[0].key).values():
        names = sorted((natural(old.known_as), natural(new.known_as)) for old, new in alike)
        if any(now > following for (_, now), (_, following) in pairwise(names)):
            return False
    return True
