"""The report's figures: a table's words by phase and by tile, and a document's by target."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from ..._core.figures import Figure, bars, heatmap
from ..._core.findings import Finding
from ..._core.form import Form
from ..._core.secrecy import masked
from ..._core.wording import count, natural
from ..shared.figures import noted, together
from . import strips
from .canonical import calls_of
from .model import Patches
from .pairing import new_phases
from .records import Call, K, words_by

_MOST_BARS = 12
_PHASE, _CELL = attrgetter("phase"), attrgetter("phase", "tile")
_BY_KEY = "Targets that differ only in the digits at their end count as one."


def figures(patches: Patches, findings: Sequence[Finding], golden: Form | None) -> Iterator[Figure]:
    calls, old = patches.calls, calls_of(golden) if golden else None
    if not patches._sections:
        yield from _of_table(calls, old)
        return
    labels = _labels_of_targets([*calls, *(old or ())])
    by_target = _leaders("target", lambda patch: labels[patch.helper], calls, old)
    drawn = strips.figures(patches, findings, golden)
    yield together([*drawn, *(noted(figure, _BY_KEY) for figure in by_target)])


def _labels_of_targets(patches: Sequence[Call]) -> dict[str, str]:
    """Name each target by its key in a golden, with a `*` if that stands for other names."""
    by_target = {patch.helper: patch for patch in patches}
    keys = {name: patch._replace(helper=masked(name)).key for name, patch in by_target.items()}
    shared = {key for name, key in keys.items() if key != masked(name)}
    return {name: key + "*" * (key in shared) or "no target" for name, key in keys.items()}


def _of_table(calls: Sequence[Call], old: Sequence[Call] | None) -> Iterator[Figure]:
    """Old phases go by their new numbers, as in the drift. Those that are gone stand apart."""
    is_same = old is None or list(old) == sorted(calls)
    phases = {c.phase: c.phase for c in calls} if is_same else new_phases(old or (), calls)
    kept = [call._replace(phase=phases[call.phase]) for call in old or () if call.phase in phases]
    gone = words_by((call for call in old or () if call.phase not in phases), _PHASE)
    now, was = words_by(calls, _PHASE), words_by(kept, _PHASE)
    formerly = {new: f", was {number}" for number, new in phases.items() if number != new}
    rows = [
        (f"phase {p}{formerly.get(p, '')}", now[p], None if old is None else was[p])
        for p in sorted(now)
    ]
    rows += [(f"former phase {p}", 0, words) for p, words in sorted(gone.items())]
    yield bars("Words by phase", "words", rows)
    yield from _leaders("tile", lambda call: f"tile {call.tile}", calls, old)
    axes, cells = ("phase", "tile", "words"), words_by(calls, _CELL)
    yield heatmap("Words by phase and tile", axes, cells)
    if old is not None and (changed := _differences(cells, words_by(kept, _CELL))):
        note = f"This leaves out {count(len(gone), 'former phase')}." if gone else ""
        yield heatmap("The change in words", axes, changed, note)


def _leaders(
    noun: str, label: Callable[[Call], str], calls: Sequence[Call], old: Sequence[Call] | None
) -> Iterator[Figure]:
    """Draw the tiles or targets whose words changed most, and those with the most words."""
    now, was = words_by(calls, label), words_by(old or (), label)
    changed = {} if old is None else _differences(now, was)
    for title, amounts, whose in (
        (f"The {noun}s whose words changed most", changed, " that changed"),
        (f"The {noun}s with the most words", now, ""),
    ):
        ranked = sorted((-abs(amount), natural(key), key) for key, amount in amounts.items())
        rows = [(k, now[k], None if old is None else was[k]) for *_, k in ranked[:_MOST_BARS]]
        note = f"These are {len(rows)} of {count(len(ranked), noun)}{whose}."
        if rows:
            yield noted(bars(title, "words", rows), note if len(rows) < len(ranked) else "")


def _differences(now: Counter[K], was: Counter[K]) -> dict[K, int]:
    return {key: now[key] - was[key] for key in now | was if now[key] != was[key]}
