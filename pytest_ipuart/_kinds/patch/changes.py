"""What changed between two patch tables or documents: words first, then what costs no cycles."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple

from ..._core.changes import Change, Edit, Scale, by_cost, field_changes, grouped, single
from ..._core.form import Form, Record
from ..._core.groups import group_by, match
from ..._core.wording import count, excerpt, listing, signed
from .canonical import calls_of, sections_of
from .pairing import pair_up
from .records import Call, Section, describe_section, for_target, words_by

NAMES = ("patch.words", "patch.helper", "patch.phase", "patch.moved", "patch.sections")


class _Resize(NamedTuple):
    old: Call | None
    new: Call | None
    call: Call
    words: int


def changes(old: Form, new: Form) -> Iterator[Change]:
    before, after = calls_of(old), calls_of(new)
    pairs, removed, added, phases = pair_up(before, after)
    edits = [_Resize(a, b, b, b.words - a.words) for a, b in pairs if _size(a) != _size(b)]
    edits += [_Resize(call, None, call, -call.words) for call in removed]
    edits += [_Resize(None, call, call, call.words) for call in added]
    yield from _word_changes(edits, before, after, phases)
    yield from _relabelled("patch.helper", pairs, attrgetter("key"), _helper_of)
    yield from _relabelled("patch.phase", pairs, attrgetter("phase", "epoch"), _phase_of)
    if moved := [(a, b) for a, b in pairs if a.address != b.address]:
        yield _moves(moved)
    edits_of_sections = [*_section_edits(sections_of(old), sections_of(new)), *_rebound(pairs)]
    yield from grouped("patch.sections", "the sections changed", edits_of_sections)


def _size(call: Call) -> int:
    return call.end - call.address


def _word_changes(
    edits: list[_Resize], before: list[Call], after: list[Call], phases: Mapping[int, int]
) -> list[Change]:
    """Sum up the edits by phase and helper. ``phases`` has the new number of each old phase."""
    new_words = words_by(after, lambda call: (call.phase, False, call.key))
    numbers = {call.phase for call in after}

    def heading(edit: _Resize) -> tuple[int, bool, str]:
        """Give the phase, whether its number now belongs to another phase, and the helper."""
        phase = edit.call.phase
        if edit.new:
            return phase, False, edit.call.key
        return phases.get(phase, phase), phase not in phases and phase in numbers, edit.call.key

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
        if not group[0].call.is_patch:
            text = f"{'former ' * is_former}phase {phase}, {excerpt(helper, 60)}: {what}"
        else:
            text = what if len(group) == 1 else f"the patches {_for_key(group)}: {what}"
        lines.append(Edit(text, by_cost(growth) if after else "suspect", subjects, growth))
    whole = sum(call.words for call in before)
    headline = signed(new_words.total() - whole, "word")
    if all(edit.call.is_patch for edit in edits):
        headline += f" in {count(len(edits), 'patch', 'patches')}"
    else:
        headline += f" in {count(len({k[:2] for k in groups}), 'phase')} {_spread(edits)}"
    return grouped("patch.words", headline, lines, Scale(unit="word", whole=whole))


def _for_key(group: Sequence[_Resize]) -> str:
    """Name a group's target, or its key and a `*` if that stands for several."""
    call = group[0].call
    return for_target(call.key + "*" * any(edit.call.helper != call.key for edit in group))


def _sites(change: str, calls: Iterable[Call]) -> tuple[Hashable, ...]:
    return tuple((change, c.key) if c.is_patch else (change, c.tile, c.phase) for c in calls)


def _one_call(edit: _Resize) -> str:
    place = _extent([edit.call])
    if edit.call.is_patch:
        widths = " -> ".join(f"{_size(side):,}" for side in (edit.old, edit.new) if side)
        verb = "changed" if edit.old and edit.new else "is new" if edit.new else "is gone"
        return f"{place} {verb} (width {widths})"
    if edit.old and edit.new:
        return f"{place}: words {edit.old.words:,} -> {edit.new.words:,} ({edit.words:+,})"
    return f"{place} is {'new' if edit.new else 'gone'} ({signed(edit.words, 'word')})"


def _spread(edits: Sequence[_Resize]) -> str:
    if all(edit.call.is_patch for edit in edits):
        sorts = Counter("resized" if e.old and e.new else "new" if e.new else "gone" for e in edits)
        tally = ", ".join(f"{number:,} {sort}" for sort, number in sorts.items())
        return f"with {tally}; the first: {_one_call(min(edits, key=lambda e: e.call.address))}"
    by_tile = Counter[int]()
    for edit in edits:
        by_tile[edit.call.tile] += edit.words
    # The chip waits for its slowest tile, so the worst is the one that grew most.
    grew = max(by_tile.values()) > 0
    worst = min(by_tile, key=lambda tile: (-by_tile[tile] if grew else by_tile[tile], tile))
    calls = len([edit for edit in edits if edit.new]) - len([edit for edit in edits if edit.old])
    more_calls = f", {signed(calls, 'call')}" if calls else ""
    extreme = f"{'worst' if grew else 'most on'} tile {worst} ({by_tile[worst]:+,})"
    return f"on {count(len(by_tile), 'tile')}{more_calls}; {extreme}"


def _helper_of(call: Call) -> Record:
    return {"target": call.helper or None} if call.is_patch else {"helper": call.helper}


def _phase_of(call: Call) -> Record:
    return {"phase": call.phase, "epoch": call.epoch}


def _relabelled(
    name: str,
    pairs: list[tuple[Call, Call]],
    value: Callable[[Call], Hashable],
    shown: Callable[[Call], Record],
) -> list[Change]:
    """Name the calls whose ``value`` differs, by the fields that ``shown`` gives."""
    if not (differing := [(a, b) for a, b in pairs if value(a) != value(b)]):
        return []
    lines = []
    for group in group_by(differing, lambda p: (p[0].phase, value(p[0]), value(p[1]))).values():
        old, new = group[0]
        calls = [call for _, call in group]
        how = ", ".join(field_changes(shown(old), shown(new)))
        if not new.is_patch:
            text = f"phase {old.phase}: {how} for {_extent(calls)}"
        else:
            others = f", and likewise in {len(calls) - 1:,} more" if calls[1:] else ""
            text = f"the patch at {new.address:#x}: {how}{others}"
        lines.append(Edit(text, subjects=_sites(name, calls)))
    _, example = differing[0]
    number = count(len(differing), *(("patch", "patches") if example.is_patch else ("call",)))
    return grouped(name, f"{number} changed {' or '.join(shown(example))}", lines)


def _moves(moved: Sequence[tuple[Call, Call]]) -> Change:
    distances = [new.address - old.address for old, new in moved]
    low, high = min(distances), max(distances)
    by = signed(low, "byte") if low == high else f"{low:+,} to {high:+,} bytes"
    calls = [new for _, new in moved]
    text = f"{_extent(calls)} moved by {by}"
    return single("patch.moved", Edit(text, subjects=_sites("patch.moved", calls)))


def _section_edits(old: list[Section], new: list[Section]) -> Iterator[Edit]:
    """Name each section that differs. Those that only moved by one distance share a line."""
    pairs, removed, added = match(old, new, [tuple, attrgetter("name")])
    for verb, sections in (("gone", removed), ("new", added)):
        yield from (Edit(f"{describe_section(s)} is {verb}", subjects=(s.name,)) for s in sections)
    moved = []
    for before, after in pairs:
        was, now = (
            {"address": hex(s.start), "size": s.end - s.start, "alignment": s.alignment}
            for s in (before, after)
        )
        how = field_changes(was, now)
        if before.start != after.start and len(how) == 1:
            moved.append((after.start - before.start, after.name))
        elif how:
            text = f"section {excerpt(after.name, 60)}: {', '.join(how)}"
            yield Edit(text, subjects=(after.name,))
    for distance, group in group_by(moved, itemgetter(0)).items():
        names = tuple(name for _, name in group)
        listed = f"section{'s' * (len(names) > 1)} {listing([excerpt(n, 60) for n in names])}"
        yield Edit(f"{listed} moved by {signed(distance, 'byte')}", subjects=names)


def _rebound(pairs: Sequence[tuple[Call, Call]]) -> Iterator[Edit]:
    """Name the patches that must now lie in another section."""
    differing = ((a, b) for a, b in pairs if a.section != b.section)
    for names, group in group_by(differing, lambda p: (p[0].section, p[1].section)).items():
        was, now = (f"section {excerpt(name, 60)}" if name else "any section" for name in names)
        patches = [patch for _, patch in group]
        text = f"{_extent(patches)} must lie in {now}, and before in {was}"
        yield Edit(text, subjects=_sites("patch.sections", patches))


def _extent(calls: Sequence[Call]) -> str:
    if calls[0].is_patch:
        first = min(calls, key=attrgetter("address"))
        if len(calls) == 1:
            return f"the patch {for_target(first.helper)} at {first.address:#x}"
        return f"{len(calls):,} patches, the first now at {first.address:#x},"
    if len(calls) == 1:
        return f"the call on tile {calls[0].tile} at {calls[0].address:#x}"
    tiles = {call.tile for call in calls}
    where = f"tile {calls[0].tile}" if len(tiles) == 1 else count(len(tiles), "tile")
    return f"{count(len(calls), 'call')} on {where}"
