"""What changed between two patch tables: words first, then what costs no cycles."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..._core.changes import Change, Edit, Scale, by_cost, field_changes, grouped, single
from ..._core.form import Form
from ..._core.groups import group_by, match
from ..._core.wording import count, excerpt
from .canonical import calls_of
from .records import Call, words_by

NAMES = ("patch.words", "patch.helper", "patch.phase", "patch.moved")
_SITE = ("tile", "phase", "helper")
_CODE = attrgetter("tile", "helper", "words", "address")
_WHOLE = attrgetter(*Call._fields)
_MATCHES = (
    _WHOLE,
    attrgetter(*_SITE, "epoch", "words"),
    attrgetter(*_SITE, "address"),
    attrgetter(*_SITE),
    attrgetter("tile", "phase", "words"),
    _CODE,
)


class _Resize(NamedTuple):
    old: Call | None
    new: Call | None
    call: Call
    words: int


def changes(old: Form, new: Form) -> Iterator[Change]:
    before, after = calls_of(old), calls_of(new)
    pairs, removed, added = _pair_up(before, after)
    edits = [_Resize(a, b, b, b.words - a.words) for a, b in pairs if a.words != b.words]
    edits += [_Resize(call, None, call, -call.words) for call in removed]
    edits += [_Resize(None, call, call, call.words) for call in added]
    yield from _word_changes(edits, before, after)
    for name, fields in (("patch.helper", ("helper",)), ("patch.phase", ("phase", "epoch"))):
        yield from _relabelled(name, fields, pairs)
    if moved := [(a, b) for a, b in pairs if a.address != b.address]:
        yield _moves(moved)


def _pair_up(
    old: list[Call], new: list[Call]
) -> tuple[list[tuple[Call, Call]], list[Call], list[Call]]:
    """On a tile whose code is as it was, phases can only have been renumbered."""
    was, now = Counter(map(_CODE, old)), Counter(map(_CODE, new))
    edited = {call.tile for call in (*old, *new) if was[_CODE(call)] != now[_CODE(call)]}
    old_same, new_same = ([c for c in side if c.tile not in edited] for side in (old, new))
    old_edited, new_edited = ([c for c in side if c.tile in edited] for side in (old, new))
    pairs, _, _ = match(old_same, new_same, [_WHOLE, _CODE])
    more, removed, added = match(old_edited, new_edited, _MATCHES)
    return pairs + more, removed, added


def _word_changes(edits: list[_Resize], before: list[Call], after: list[Call]) -> list[Change]:
    old_words, new_words = (
        words_by(calls, lambda call: (call.phase, call.helper)) for calls in (before, after)
    )
    groups = group_by(edits, lambda edit: (edit.call.phase, edit.call.helper))
    lines = []
    for key in sorted(groups, key=lambda key: (-sum(abs(e.words) for e in groups[key]), key)):
        phase, helper = key
        was, now = old_words[key], new_words[key]
        group = groups[key]
        if len(group) == 1:
            what = _one_call(group[0])
        else:
            what = f"words {was:,} -> {now:,} ({now - was:+,}) {_spread(group)}"
        growth = sum(edit.words for edit in group)
        subjects = _sites("patch.words", (edit.call for edit in group))
        # A call that came or went is new in every respect.
        whole_calls = [edit.call for edit in group if not (edit.old and edit.new)]
        subjects += tuple(site for name in NAMES for site in _sites(name, whole_calls))
        text = f"phase {phase}, {excerpt(helper, 60)}: {what}"
        lines.append(Edit(text, by_cost(growth) if after else "suspect", subjects, growth))
    total = new_words.total() - old_words.total()
    headline = f"{total:+,} words in {count(len({phase for phase, _ in groups}), 'phase')}"
    scale = Scale(unit="word", whole=old_words.total())
    return grouped("patch.words", f"{headline} {_spread(edits)}" if edits else "", lines, scale)


def _sites(change: str, calls: Iterable[Call]) -> tuple[Hashable, ...]:
    return tuple((change, call.tile, call.phase) for call in calls)


def _one_call(edit: _Resize) -> str:
    place = _extent([edit.call])
    if edit.old and edit.new:
        return f"{place}: words {edit.old.words:,} -> {edit.new.words:,} ({edit.words:+,})"
    return f"{place} is {'new' if edit.new else 'gone'} ({edit.words:+,} words)"


def _spread(edits: Sequence[_Resize]) -> str:
    by_tile = Counter[int]()
    for edit in edits:
        by_tile[edit.call.tile] += edit.words
    # The chip waits for its slowest tile, so the worst is the one that grew most.
    grew = max(by_tile.values()) > 0
    worst = min(by_tile, key=lambda tile: (-by_tile[tile] if grew else by_tile[tile], tile))
    calls = len([edit for edit in edits if edit.new]) - len([edit for edit in edits if edit.old])
    more_calls = f", {calls:+,} calls" if calls else ""
    extreme = f"{'worst' if grew else 'most on'} tile {worst} ({by_tile[worst]:+,})"
    return f"on {count(len(by_tile), 'tile')}{more_calls}; {extreme}"


def _relabelled(name: str, fields: tuple[str, ...], pairs: list[tuple[Call, Call]]) -> list[Change]:
    value = attrgetter(*fields)
    differing = [(a, b) for a, b in pairs if value(a) != value(b)]
    lines = []
    for group in group_by(differing, lambda p: (p[0].phase, value(p[0]), value(p[1]))).values():
        old, new = ({field: getattr(call, field) for field in fields} for call in group[0])
        calls = [call for _, call in group]
        how = ", ".join(field_changes(old, new))
        text = f"phase {group[0][0].phase}: {how} for {_extent(calls)}"
        lines.append(Edit(text, subjects=_sites(name, calls)))
    return grouped(name, f"{count(len(differing), 'call')} changed {' or '.join(fields)}", lines)


def _moves(moved: Sequence[tuple[Call, Call]]) -> Change:
    distances = [new.address - old.address for old, new in moved]
    low, high = min(distances), max(distances)
    by = f"{low:+,}" if low == high else f"{low:+,} to {high:+,}"
    calls = [new for _, new in moved]
    text = f"{_extent(calls)} moved by {by} bytes"
    return single("patch.moved", Edit(text, subjects=_sites("patch.moved", calls)))


def _extent(calls: Sequence[Call]) -> str:
    if len(calls) == 1:
        return f"the call on tile {calls[0].tile} at {calls[0].address:#x}"
    tiles = {call.tile for call in calls}
    where = f"tile {calls[0].tile}" if len(tiles) == 1 else count(len(tiles), "tile")
    return f"{count(len(calls), 'call')} on {where}"
