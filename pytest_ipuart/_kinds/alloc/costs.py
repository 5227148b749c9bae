"""What a change to a program's plan costs: memory, donations, and operators on the CPU."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..._core.changes import Change, Edit, Scale, Spot, by_cost
from ..._core.facts import Effect
from ..._core.groups import group_by, match
from ..._core.wording import count, excerpt, listing, signed
from .causes import Share, by_type, named, shares
from .recorded import RecordedPlan
from .records import Arena, Request, plain_shape


class _Way(NamedTuple):
    to_donated: bool
    verb: str
    state: str
    effect: Effect


_WAYS = (
    _Way(to_donated=False, verb="lost", state="no longer donated", effect="worse"),
    _Way(to_donated=True, verb="gained", state="now donated", effect="better"),
)
_SAME_ARENA = [
    attrgetter("size", "shape", *clues)
    for clues in (("name", "roles", "label"), ("name", "roles"), ("label",), ("roles",), ())
]
_Pair = tuple[Arena, Arena]


class _Line(NamedTuple):
    """A part of a growth or a fall, with the new plan's values that account for it."""

    amount: int
    text: str
    spots: tuple[Spot, ...] = ()


class _Spots:
    """Finds a plan's values and arenas on the report's maps. Two may be equal, so ids are keys."""

    def __init__(self, plan: RecordedPlan) -> None:
        self._records = {id(value): record for record, value in plan.by_record.items()}
        self._held = group_by(plan.requests, lambda value: id(plan.arenas[value.arena]))

    def of_values(self, values: Iterable[Request], remark: str) -> tuple[Spot, ...]:
        return tuple(Spot(self._records[id(value)], remark=remark) for value in values)

    def of_arenas(self, arenas: Iterable[Arena], remark: str) -> tuple[Spot, ...]:
        """The earliest value of an arena, such as its argument, stands for it."""
        firsts = (value for arena in arenas for value in self._held.get(id(arena), ())[:1])
        return self.of_values(firsts, remark)


def cost_changes(old: RecordedPlan, new: RecordedPlan) -> Iterator[Change]:
    before, after = (list(plan.on_device.values()) for plan in (old, new))
    scale = Scale(unit="byte", whole=sum(arena.size for arena in before))
    switched, spots = _switched(before, after), _Spots(new)
    # A donated argument is an output too, and its growth must count once.
    twice = _donated_bytes(after) - _donated_bytes(before) + sum(map(_cost, switched))
    for role in dict.fromkeys(role for arena in (*after, *before) for role in arena.roles):
        edits = _role_edits(role, old, new, spots, twice if role == "output" else 0)
        yield from _led("alloc.memory", list(edits), scale)
    yield from _led("alloc.donation", list(_donation_edits(before, after, switched, spots)), scale)
    yield from _led("alloc.host", list(_host_edits(old, new)), Scale(unit="byte"))
    operators = Scale(unit="operator", whole=sum(old.cpu_operators.values()))
    yield from _led("alloc.operators", list(_operator_edits(old, new)), operators)


def _led(name: str, edits: Sequence[Edit], scale: Scale) -> Iterator[Change]:
    """The first edit says how much, and those after it explain that."""
    if edits:
        yield Change(name, "\n".join(edit.text for edit in edits), edits=tuple(edits), scale=scale)


def _movement(fact: str, was: int, now: int) -> str:
    return f"{excerpt(fact)} {was:,} -> {now:,} ({now - was:+,})"


def _role_edits(
    role: str, old: RecordedPlan, new: RecordedPlan, spots: _Spots, counted: int
) -> Iterator[Edit]:
    """``counted`` is the part of the growth that another role has too."""
    before, after = ([a for a in p.on_device.values() if role in a.roles] for p in (old, new))
    if sorted((a.size, a.colour) for a in before) == sorted((a.size, a.colour) for a in after):
        return
    fact, subjects = f"{role}_bytes", (("arenas", role),)
    was, now = (sum(arena.size for arena in side) for side in (before, after))
    if was == now:
        yield Edit(f"{excerpt(fact)} is still {now:,}, in other allocations", subjects=subjects)
        return
    effect = by_cost(now - was)
    remark = f"; {counted:+,} is in donated arguments, and counts with those" if counted else ""
    yield Edit(_movement(fact, was, now) + remark, effect, subjects, now - was - counted)
    if any(arena.is_working_memory for arena in (*before, *after)):
        lines = _by_shape(_shares(role, old), _shares(role, new), now - was, spots)
    else:
        lines = _by_argument(before, after, spots) if role == "argument" else []
    for line in sorted(lines, key=lambda line: -line.amount * (now - was)):
        # Only what went the way of the whole is marked, as the marks take the whole's effect.
        marked = line.spots if line.amount * (now - was) > 0 else ()
        yield Edit(f"{signed(line.amount, 'byte')}: {line.text}", effect, subjects, spots=marked)


def _by_argument(old: Sequence[Arena], new: Sequence[Arena], spots: _Spots) -> list[_Line]:
    """Account for the growth of the arguments, each by its name."""
    pairs, gone, came = _pair_arguments(old, new)
    lines = []
    for was, now in pairs:
        if growth := now.size - was.size:
            then = f"was {plain_shape(was.shape)}"
            lines.append(_Line(growth, f"{_called(now)}, {then}", spots.of_arenas([now], then)))
    lines += [_Line(a.size, _called(a), spots.of_arenas([a], "a new argument")) for a in came]
    return lines + [_Line(-each.size, f"no longer {_called(each)}") for each in gone]


def _pair_arguments(
    old: Sequence[Arena], new: Sequence[Arena]
) -> tuple[list[_Pair], list[Arena], list[Arena]]:
    by_name = [attrgetter("name", "size", "shape"), attrgetter("name")]
    named, gone, came = match(old, new, by_name, lambda was, _: bool(was.name))
    alike, gone, came = match(gone, came, _SAME_ARENA)
    return named + alike, gone, came


def _called(argument: Arena) -> str:
    return argument.label or f"{excerpt(argument.name)} {plain_shape(argument.shape)}".strip()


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


def _by_shape(
    before: dict[str, Share], after: dict[str, Share], growth: int, spots: _Spots
) -> list[_Line]:
    """Account for the growth of a working memory, by the values at each side's own peak."""
    lines = []
    for shape in {**after, **before}:
        was, now = before.get(shape, Share()), after.get(shape, Share())
        if was.size != now.size:
            then = f"{len(was.values):,}"
            if len(was.values) == len(now.values):
                then = f"{count(was.size, 'byte')} and is {now.size:,}"
            what = f"{len(now.values):,} x {shape} at the peak, was {then}"
            values = _newest_first(was, now)
            names = f": {named(values)}" if now.size > was.size else ""
            taken = count(now.size, "byte")
            remark = f"values of its shape take {taken} at the peak, and took {was.size:,}"
            marked = spots.of_values(values, remark)
            lines.append(_Line(now.size - was.size, what + names, marked))
    if rest := growth - sum(line.amount for line in lines):
        lines.append(_Line(rest, "gaps and padding, which no value takes at the peak"))
    return lines


def _newest_first(was: Share, now: Share) -> list[Request]:
    """Sort the values, with those that have an old one's origin, or else its place, last."""
    origins, taken = {value.use for value in was.values}, {value.span for value in was.values}
    return sorted(now.values, key=lambda value: (value.use in origins, value.span in taken))


def _donated_bytes(arenas: Sequence[Arena]) -> int:
    return sum(arena.size for arena in arenas if arena.is_donated)


def _switched(old: Sequence[Arena], new: Sequence[Arena]) -> list[_Pair]:
    """List the arguments that gained or lost their donation.

    Of those with another name and another shape too, only the numbers tell.
    """
    arguments = ([arena for arena in side if "argument" in arena.roles] for side in (old, new))
    pairs, gone, came = _pair_arguments(*arguments)
    pairs += match(gone, came, [attrgetter("is_donated"), lambda _: None])[0]
    return [(was, now) for was, now in pairs if was.is_donated != now.is_donated]


def _cost(switched: _Pair) -> int:
    was, now = switched
    return was.size if was.is_donated else -now.size


def _donation_edits(
    old: Sequence[Arena], new: Sequence[Arena], switched: Sequence[_Pair], spots: _Spots
) -> Iterator[Edit]:
    before, after = _donated_bytes(old), _donated_bytes(new)
    alike = group_by(new, attrgetter("size", "shape", "roles"))
    for way in _WAYS:
        if not (pairs := [pair for pair in switched if pair[1].is_donated == way.to_donated]):
            continue
        what = "a donation was" if len(pairs) == 1 else f"{len(pairs):,} donations were"
        cost = sum(map(_cost, pairs))
        movement = _movement("alias_bytes", before, after)
        if cost != before - after:  # other donations moved the fact too
            movement = f"that alone changes alias_bytes by {-cost:+,}"
        yield Edit(f"{what} {way.verb}: {movement}", way.effect, ("donation",), cost)
        by_sort = group_by(pairs, lambda pair: (pair[1].size, pair[1].shape, pair[1].roles))
        for sort, same in sorted(by_sort.items(), reverse=True):
            is_sure = all(a.name == b.name != "" or a.label == b.label != "" for a, b in same)
            suspects = [now for _, now in same] if is_sure else alike[sort]
            remark = way.state if len(suspects) == len(same) else f"it or a like one is {way.state}"
            text = f"{way.state}: {_some_of(suspects, len(same))}"
            yield Edit(text, way.effect, ("donation",), spots=spots.of_arenas(suspects, remark))


def _some_of(alike: Sequence[Arena], number: int) -> str:
    names = listing(list(map(_called, alike)), 3)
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
