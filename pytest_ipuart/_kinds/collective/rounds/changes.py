"""What changed in the scratch, the rounds and the transfers of a document.

A line gives a round the number that it has now, unless it says that the round is an old one.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...._core.changes import Edit, by_cost, field_edits
from ...._core.form import Form
from ...._core.groups import group_by, match
from ...._core.wording import count
from .canonical import rounds_of
from .pairing import Pairing, pair_up
from .records import Round, Transfer

_MOST_NAMED = 2
_UNPAIRED = -1


class _Odd(NamedTuple):
    """A transfer that its round does not have on the other side."""

    transfer: Transfer
    round: int
    """The number of its round on its own side."""
    now: int
    """The number that its round has now, or `_UNPAIRED` if only one side has that round."""


def edits(old: Form, new: Form) -> Iterator[tuple[str, Edit]]:
    """Yield the edits, each with the name of its change."""
    (was,), (now,) = old.sections["buffers"], new.sections["buffers"]
    for edit in field_edits(was, now):
        effect = by_cost(now["scratch"] - was["scratch"])
        yield "collective.buffers", edit._replace(text=f"chunks of {edit.text}", effect=effect)
    yield from (("collective.steps", each) for each in _step_edits(rounds_of(old), rounds_of(new)))


def _step_edits(
    old: Sequence[tuple[Transfer, ...]], new: Sequence[tuple[Transfer, ...]]
) -> Iterator[Edit]:
    pairing = pair_up(old, new)
    moved, gone, came = match(*_odd_ones(old, new, pairing), [lambda odd: odd.transfer])
    lost, gained = (Counter(odd.round for odd in side) for side in (gone, came))
    for number in pairing.removed:
        yield _whole_round(f"the old round {number} was removed", old[number], -1, lost[number])
    for number in pairing.added:
        yield _whole_round(f"round {number} was added", new[number], +1, gained[number])
    for was, now in pairing.moved:
        text = f"the old round {was} changed places with others, and is now round {now}"
        yield Edit(text, subjects=_subjects(new[now], +1))
    for (was, now), group in group_by(moved, lambda p: (p[0].round, p[1].round)).items():
        transfers = [odd.transfer for _, odd in group]
        what = f"moved here from the old round {was}"
        yield Edit(_line(now, what, transfers), subjects=_subjects(transfers, +1))
    yield from _within_rounds(
        *([odd for odd in side if odd.now != _UNPAIRED] for side in (gone, came))
    )


def _odd_ones(
    old: Sequence[Round], new: Sequence[Round], pairing: Pairing
) -> tuple[list[_Odd], list[_Odd]]:
    gone = [_Odd(each, number, _UNPAIRED) for number in pairing.removed for each in old[number]]
    came = [_Odd(each, number, _UNPAIRED) for number in pairing.added for each in new[number]]
    for was, now in sorted(pairing.stayed + pairing.moved):
        if old[was] != new[now]:
            before, after = Counter(old[was]), Counter(new[now])
            gone += [_Odd(each, was, now) for each in (before - after).elements()]
            came += [_Odd(each, now, now) for each in (after - before).elements()]
    return gone, came


def _whole_round(what: str, transfers: Round, sign: int, own: int) -> Edit:
    """Word a round that came or went. ``own`` of its transfers did too, and the others moved."""
    text = f"{what}, with {count(len(transfers), 'transfer')}"
    text += f": {_named(transfers)}" if transfers else ""
    effect = by_cost(sign * (own + _sent(transfers)))
    return Edit(text, effect, _subjects(transfers, sign), amount=sign * own)


def _within_rounds(gone: list[_Odd], came: list[_Odd]) -> Iterator[Edit]:
    """Word the transfers that changed, went or came in rounds that both sides have."""
    changed, gone, came = match(
        gone,
        came,
        [
            lambda odd: (odd.now, odd.transfer._replace(op="")),
            lambda odd: (odd.now, odd.transfer.src, odd.transfer.chunk, odd.transfer.dst),
            lambda odd: (odd.now, odd.transfer.src, odd.transfer.dst),
            lambda odd: (odd.now, odd.transfer.dst, odd.transfer.to_chunk),
            lambda odd: (odd.now, odd.transfer.src, odd.transfer.chunk),
        ],
    )
    for number, group in sorted(group_by(changed, lambda pair: pair[1].round).items()):
        before, after = ([pair[side].transfer for pair in group] for side in (0, 1))
        text = f"round {number}: {count(len(group), 'transfer')} changed"
        text += f"{', such as' if group[1:] else ':'} '{before[0]}', which is now '{after[0]}'"
        subjects = _subjects(before, -1) + _subjects(after, +1)
        yield Edit(text, by_cost(_sent(after) - _sent(before)), subjects)
    for what, side, sign in (("removed", gone, -1), ("added", came, +1)):
        for number, odd_ones in sorted(group_by(side, lambda odd: odd.now).items()):
            transfers = [odd.transfer for odd in odd_ones]
            text, amount = _line(number, what, transfers), sign * len(transfers)
            yield Edit(text, by_cost(sign), _subjects(transfers, sign), amount)


def _line(number: int, what: str, transfers: Round) -> str:
    return f"round {number}: {count(len(transfers), 'transfer')} {what}: {_named(transfers)}"


def _named(transfers: Round) -> str:
    named = ", ".join(f"'{each}'" for each in transfers[:_MOST_NAMED])
    return named + (
        f" and {len(transfers) - _MOST_NAMED:,} more" if transfers[_MOST_NAMED:] else ""
    )


def _sent(transfers: Iterable[Transfer]) -> int:
    return sum(each.src != each.dst for each in transfers)


def _subjects(transfers: Round, sign: int) -> tuple[Hashable, ...]:
    """Name transfers that came, with the sign +1, or that went, with -1."""
    return tuple((sign, each) for each in transfers) or ("an empty round",)
