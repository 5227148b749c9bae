"""What changed between two patch tables: words first, then what costs no cycles."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..._core.changes import Change, Edit, Scale, by_cost, field_changes, grouped, single
from ..._core.form import Form
from ..._core.groups import group_by
from ..._core.wording import count, excerpt
from .canonical import calls_of
from .pairing import pair_up
from .records import Call, words_by

NAMES = ("patch.words", "patch.helper", "patch.phase", "patch.moved")


class _Resize(NamedTuple):
    old: Call | None
    new: Call | None
    call: Call
    words: int


def changes(old: Form, new: Form) -> Iterator[Change]:
    before, after = calls_of(old), calls_of(new)
    pairs, removed, added, phases = pair_up(before, after)
    edits = [_Resize(a, b, b, b.words - a.words) for a, b in pairs if a.words != b.words]
    edits += [_Resize(call, None, call, -call.words) for call in removed]
    edits += [_Resize(None, call, call, call.words) for call in added]
    yield from _word_changes(edits, before, after, phases)
    for name, fields in (("patch.helper", ("helper",)), ("patch.phase", ("phase", "epoch"))):
        yield from _relabelled(name, fields, pairs)
    if moved := [(a, b) for a, b in pairs if a.address != b.address]:
        yield _moves(moved)


def _word_changes(
    edits: list[_Resize], before: list[Call], after: list[Call], phases: Mapping[int, int]
) -> list[Change]:
    """Sum up the edits by phase and helper. ``phases`` has the new number of each old phase."""
    new_words = words_by(after, lambda call: (call.phase, False, call.helper))
    numbers = {call.phase for call in after}

    def heading(edit: _Resize) -> tuple[int, bool, str]:
        """Give the phase, whether its number now belongs to another phase, and the helper."""
        phase = edit.call.phase
        if edit.new:
            return phase, False, edit.call.helper
        return phases.get(phase, phase), phase not in phases and phase in numbers, edit.call.helper

    groups = group_by(edits, heading)
    lines = []
    for key in sorted(groups, key=lambda key: (-sum(abs(e.words) for e in groups[key]), key)):
        phase, is_former, helper = key
        group = groups[key]
        growth, now = sum(edit.words for edit in group), new_words[key]
        if len(group) == 1:
            what = _one_call(group[0])
        else:
            what = f"words {now - growth:,} -> {now:,} ({growth:+,}) {_spread(group)}"
        subjects = _sites("patch.words", (edit.call for edit in group))
        # A call that came or went is new in every respect.
        whole_calls = [edit.call for edit in group if not (edit.old and edit.new)]
        subjects += tuple(site for name in NAMES for site in _sites(name, whole_calls))
        text = f"{'former ' * is_former}phase {phase}, {excerpt(helper, 60)}: {what}"
        lines.append(Edit(text, by_cost(growth) if after else "suspect", subjects, growth))
    whole = sum(call.words for call in before)
    headline = (
        f"{new_words.total() - whole:+,} words in {count(len({k[:2] for k in groups}), 'phase')}"
    )
    scale = Scale(unit="word", whole=whole)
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
