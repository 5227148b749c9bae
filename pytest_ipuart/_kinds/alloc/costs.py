"""What a change to a program's plan costs: memory, donations, and operators on the CPU."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._core.changes import Change, Edit, Scale, by_cost
from ..._core.facts import Effect
from ..._core.groups import group_by
from ..._core.wording import count, excerpt, listing
from .causes import Share, by_type, named, shares
from .recorded import RecordedPlan
from .records import Arena, Request


class _Way(NamedTuple):
    to_donated: bool
    verb: str
    state: str
    effect: Effect


_WAYS = (
    _Way(to_donated=False, verb="lost", state="no longer donated", effect="worse"),
    _Way(to_donated=True, verb="gained", state="now donated", effect="better"),
)


def cost_changes(old: RecordedPlan, new: RecordedPlan) -> Iterator[Change]:
    before, after = (list(plan.on_device.values()) for plan in (old, new))
    scale = Scale(unit="byte", whole=sum(arena.size for arena in before))
    for role in dict.fromkeys(role for arena in (*after, *before) for role in arena.roles):
        yield from _led("alloc.memory", list(_role_edits(role, old, new)), scale)
    yield from _led("alloc.donation", list(_donation_edits(before, after)), scale)
    yield from _led("alloc.host", list(_host_edits(old, new)), Scale(unit="byte"))
    operators = Scale(unit="operator", whole=sum(old.cpu_operators.values()))
    yield from _led("alloc.operators", list(_operator_edits(old, new)), operators)


def _led(name: str, edits: Sequence[Edit], scale: Scale) -> Iterator[Change]:
    """The first edit says how much, and those after it explain that."""
    if edits:
        yield Change(name, "\n".join(edit.text for edit in edits), edits=tuple(edits), scale=scale)


def _movement(fact: str, was: int, now: int) -> str:
    return f"{excerpt(fact)} {was:,} -> {now:,} ({now - was:+,})"


def _role_edits(role: str, old: RecordedPlan, new: RecordedPlan) -> Iterator[Edit]:
    before, after = ([a for a in p.on_device.values() if role in a.roles] for p in (old, new))
    if sorted((a.size, a.colour) for a in before) == sorted((a.size, a.colour) for a in after):
        return
    fact, subjects = f"{role}_bytes", (("arenas", role),)
    was, now = (sum(arena.size for arena in side) for side in (before, after))
    if was == now:
        yield Edit(f"{excerpt(fact)} is still {now:,}, in other allocations", subjects=subjects)
        return
    effect = by_cost(now - was)
    yield Edit(_movement(fact, was, now), effect, subjects, now - was)
    if any(arena.is_working_memory for arena in (*before, *after)):
        lines = _account(_shares(role, old), _shares(role, new), now - was)
        yield from (Edit(line, effect, subjects) for line in lines)


def _host_edits(old: RecordedPlan, new: RecordedPlan) -> Iterator[Edit]:
    """More on the host is often the price of less on the device, so this is no loss or gain."""
    before, after = (
        sorted((a.size, a.roles) for a in plan.arenas if a.is_on_host) for plan in (old, new)
    )
    was, now = (sum(size for size, _ in side) for side in (before, after))
    if was != now:
        yield Edit(_movement("host_bytes", was, now), subjects=("host",), amount=now - was)
    elif before != after:
        yield Edit(f"host_bytes is still {now:,}, in other allocations", subjects=("host",))


def _shares(role: str, plan: RecordedPlan) -> dict[str, Share]:
    positions = [position for position, arena in plan.on_device.items() if role in arena.roles]
    return shares(plan.usage, plan.requests, positions)


def _account(before: dict[str, Share], after: dict[str, Share], growth: int) -> list[str]:
    """Lines that add up to the growth, with those that go its way first.

    Values have no lasting names, so they are counted by shape, at each side's own peak.
    """
    lines = []
    for shape in {**after, **before}:
        was, now = before.get(shape, Share()), after.get(shape, Share())
        if was.size != now.size:
            then = f"{len(was.values):,}"
            if len(was.values) == len(now.values):
                then = f"{was.size:,} bytes and is {now.size:,}"
            what = f"{len(now.values):,} x {shape} at the peak, was {then}"
            names = f": {named(_newest_first(was, now))}" if now.size > was.size else ""
            lines.append((now.size - was.size, what + names))
    if rest := growth - sum(amount for amount, _ in lines):
        lines.append((rest, "gaps and padding, which no value takes at the peak"))
    lines.sort(key=lambda line: -line[0] * growth)
    return [f"{amount:+,} bytes: {what}" for amount, what in lines]


def _newest_first(was: Share, now: Share) -> list[Request]:
    """Those that lie where one of their shape did before are the least likely to be new."""
    taken = {value.span for value in was.values}
    return sorted(now.values, key=lambda value: value.span in taken)


def _donation_edits(old: Sequence[Arena], new: Sequence[Arena]) -> Iterator[Edit]:
    was, now = (sum(arena.size for arena in side if arena.is_donated) for side in (old, new))
    for way in _WAYS:
        number, likes = _switched(old, new, to_donated=way.to_donated)
        if number > 0:
            what = "a donation was" if number == 1 else f"{number:,} donations were"
            text = f"{what} {way.verb}: {_movement('alias_bytes', was, now)}"
            yield Edit(text, way.effect, ("donation",), was - now)
            yield from (Edit(f"{way.state}: {each}", way.effect, ("donation",)) for each in likes)


def _switched(
    old: Sequence[Arena], new: Sequence[Arena], *, to_donated: bool
) -> tuple[int, list[str]]:
    """How many arguments went over, and which. A golden knows them only by size and shape."""

    def arguments(side: Sequence[Arena], are_donated: bool) -> dict[tuple[int, str], list[Arena]]:
        found = (a for a in side if "argument" in a.roles and a.is_donated == are_donated)
        return group_by(found, lambda arena: (arena.size, arena.shape))

    def numbers(side: Sequence[Arena], are_donated: bool) -> Counter[tuple[int, str]]:
        return Counter({key: len(alike) for key, alike in arguments(side, are_donated).items()})

    from_old, from_new = (numbers(side, not to_donated) for side in (old, new))
    to_old, to_new = (numbers(side, to_donated) for side in (old, new))
    surely = (from_old - from_new) & (to_new - to_old)
    # Of an argument that changed its shape too, only the totals tell.
    by_totals = min(from_old.total() - from_new.total(), to_new.total() - to_old.total())
    candidates = arguments(new, to_donated)
    # Another build, unlike a golden, can tell by name which of them were like this before.
    as_before = {arena.label for alike in arguments(old, to_donated).values() for arena in alike}
    likes = []
    for key, number in sorted(surely.items(), reverse=True):
        newcomers = [arena for arena in candidates[key] if arena.label not in as_before]
        likes.append(_some_of(newcomers if len(newcomers) == number else candidates[key], number))
    return max(surely.total(), by_totals), likes


def _some_of(alike: Sequence[Arena], number: int) -> str:
    names = listing([arena.label or excerpt(arena.shape) for arena in alike], 3)
    which = names if number == len(alike) else f"{number:,} of {names}"
    return f"{which}, {count(alike[0].size, 'byte')}{' each' if number > 1 else ''}"


def _operator_edits(old: RecordedPlan, new: RecordedPlan) -> Iterator[Edit]:
    was, now = Counter(old.cpu_operators), Counter(new.cpu_operators)
    if was == now:
        return
    growth, subjects = now.total() - was.total(), ("operators",)
    yield Edit(
        _movement("cpu_operators", was.total(), now.total()), by_cost(growth), subjects, growth
    )
    for words, operators in (("now on the CPU", now - was), ("no longer on the CPU", was - now)):
        if operators:
            text = listing(by_type(operators), 12)
            yield Edit(f"{words}: {text}", by_cost(growth), subjects)
