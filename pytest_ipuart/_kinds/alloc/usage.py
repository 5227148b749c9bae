"""How much memory a program or a document uses. Bytes that are shared count once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from operator import attrgetter

from ..._core.groups import group_by
from . import sweep
from .handovers import is_stated_handover
from .records import Piece, Request, Span


class Usage:
    """The bytes that lie under at least one live request, by arena and step."""

    def __init__(self, requests: Iterable[Request]) -> None:
        living = (r for r in requests if r.size > 0 and r.first <= r.last)
        self._by_arena = group_by(living, attrgetter("arena"))
        self._changes = {arena: _changes(within) for arena, within in self._by_arena.items()}
        self._curves: dict[frozenset[int], sweep.Curve] = {}

    def curve(self, arenas: Iterable[int] | None = None) -> sweep.Curve:
        """Facts, their backgrounds and the figures all ask for the same few."""
        in_use = frozenset(self._changes if arenas is None else self._changes.keys() & arenas)
        if in_use not in self._curves:
            together: Counter[int] = Counter()
            for arena in in_use:
                together.update(self._changes[arena])
            self._curves[in_use] = sweep.curve(together)
        return self._curves[in_use]

    def at_peak(self, arenas: Sequence[int]) -> list[Request]:
        _, step = self.curve(arenas).peak
        within = (request for arena in arenas for request in self._by_arena.get(arena, ()))
        return [r for r in within if step is not None and r.first <= step <= r.last]


def occupied(buffers: Sequence[Request]) -> sweep.Curve:
    """Count the bytes under a document's buffers in one memory. One with no offset adds its own."""
    changes = Counter(_changes([buffer for buffer in buffers if buffer.size]))
    for buffer in buffers:
        if not buffer.span:
            changes[buffer.first] += buffer.size
            changes[buffer.last + 1] -= buffer.size
    return sweep.curve(changes)


def occupied_if_apart(requests: Sequence[Request], positions: Sequence[int]) -> sweep.Curve:
    """Give what `occupied` does for the buffers at these positions, faster, if none overlap.

    Only those that hand over to each other share bytes then. They have one start and meet in one
    step, in which they take as much as the largest of them. So the others are taken off there.
    """
    buffers = [requests[at] for at in positions]
    meeting: dict[tuple[int, int], dict[int, int]] = {}
    for at, new in zip(positions, buffers, strict=True):
        if (old := new.reuses) is not None and new.span and is_stated_handover(requests, old, at):
            sizes = meeting.setdefault((new.first, new.span[0]), {})
            sizes[old], sizes[at] = requests[old].size, new.size
    twice = (
        Piece(step, step, 0, max(sizes.values()) - sum(sizes.values()))
        for (step, _), sizes in meeting.items()
    )
    return sweep.live_bytes(chain(buffers, twice))


def _changes(requests: Sequence[Request]) -> dict[int, int]:
    """By how much the covered bytes of one arena change at each step."""
    events = [(r.first, 1, r.span) for r in requests if r.span]
    events += [(r.last + 1, -1, r.span) for r in requests if r.span]
    cover = _Cover({address for _, _, span in events for address in span})
    changes: dict[int, int] = {}
    for step, times, span in sorted(events):
        changes[step] = changes.get(step, 0) + cover.add(span, times)
    return changes


class _Cover:
    """The length of a union of spans, as they come and go: a segment tree.

    The leaves are the stretches between neighbouring addresses, and node n has the children 2n and
    2n + 1. A span is counted at the few nodes whose leaves together are exactly its own. A node
    with a count is covered whole, and any other as far as its children are, so node 1 holds the
    union. A span goes as it came, at the same nodes, so no count need ever be pushed down.
    """

    def __init__(self, addresses: Iterable[int]) -> None:
        ordered = sorted(addresses)
        leaves = len(ordered)
        self._leaf = {address: leaves + place for place, address in enumerate(ordered)}
        self._width = [0] * leaves + [high - low for low, high in pairwise(ordered)] + [0]
        for node in reversed(range(1, leaves)):
            self._width[node] = self._width[2 * node] + self._width[2 * node + 1]
        self._count = [0] * (2 * leaves)
        self._covered = [0] * (4 * leaves)  # so that leaves have children, which stay empty

    def add(self, span: Span, times: int) -> int:
        """Returns how much the union grew."""
        before = self._covered[1]
        low, high = (self._leaf[address] for address in span)
        while low < high:
            if low % 2:
                self._count_at(low, times)
            if high % 2:
                self._count_at(high - 1, times)
            low, high = (low + 1) // 2, high // 2
        return self._covered[1] - before

    def _count_at(self, node: int, times: int) -> None:
        width, count, covered = self._width, self._count, self._covered
        count[node] += times
        while node:
            now = width[node] if count[node] else covered[2 * node] + covered[2 * node + 1]
            if now == covered[node]:
                return
            covered[node] = now
            node //= 2
