"""What a program's memory goes to, for a limit that fails and for a plan that grew."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..._core.groups import group_by, most_first
from ..._core.wording import count, excerpt, listing
from .program import Program
from .records import Arena, Memory, Request, label, on_device, plain_shape
from .usage import Usage

_MOST_LINES = 40


class Share(NamedTuple):
    """The values of one shape that hold a working memory at its peak."""

    size: int = 0
    values: Sequence[Request] = ()


def shares(usage: Usage, requests: Iterable[Request], arenas: Sequence[int]) -> dict[str, Share]:
    """Divide the peak by shape, the largest first. No byte counts twice.

    Where no lifetime is known, all values count as alive at once.
    """
    wanted = set(arenas)
    holding = usage.at_peak(arenas) or [r for r in requests if r.arena in wanted and r.size > 0]
    own = group_by(_own_bytes(holding), lambda each: plain_shape(each[0].shape))
    found = {
        shape: Share(sum(size for _, size in alike), [request for request, _ in alike])
        for shape, alike in sorted(own.items())
    }
    return dict(sorted(found.items(), key=lambda item: -item[1].size))


def _own_bytes(requests: Sequence[Request]) -> Iterator[tuple[Request, int]]:
    """Yield each request, from the lowest up, with the bytes that none before it covers."""
    for within in group_by(requests, attrgetter("arena")).values():
        placed = sorted(filter(attrgetter("span"), within), key=_lowest_and_largest)
        reached = _start(placed[0]) if placed else 0
        for request in placed:
            start = _start(request)
            if (end := start + request.size) > reached:
                yield request, end - max(start, reached)
                reached = end


def _start(request: Request) -> int:
    return request.span[0] if request.span else 0


def _lowest_and_largest(request: Request) -> tuple[int, int, int, str]:
    return _start(request), -request.size, request.first, request.shape


def named(values: Sequence[Request]) -> str:
    """A few names, and where the most of them come from."""
    names = listing([label(value) for value in values], 3)
    origins = Counter(value.use.origin for value in values if value.use and value.use.origin)
    if not origins:
        return names
    origin, number = most_first(origins)[0]
    how_many = "" if number == len(values) else f"{number:,} "
    return f"{names}; {how_many}from {excerpt(origin, 90)}"


def by_type(operators: Mapping[str, int]) -> list[str]:
    return [f"{number:,} x {excerpt(name)}" for name, number in most_first(operators)]


def backgrounds(program: Program, memory: Memory, requests: Sequence[Request]) -> dict[str, str]:
    """Say of each fact what accounts for it."""
    device = on_device(memory.arenas)
    working = [position for position, arena in device.items() if arena.is_working_memory]

    def holders(subject: str, arenas: Sequence[int]) -> str:
        peak, step = program.usage.curve(arenas).peak
        when = f"at its peak ({count(peak, 'byte')}, step {step})" if peak else "at some time"
        lines = [
            f"{count(share.size, 'byte')} in {len(share.values):,} x {shape}: {named(share.values)}"
            for shape, share in shares(program.usage, requests, arenas).items()
        ]
        return _listed(f"{when}, {subject} holds", lines)

    def largest(title: str, arenas: Iterable[Arena], most: int | None = None) -> str:
        by_size = sorted(arenas, key=lambda arena: -arena.size)[:most]
        return _listed(title, [f"{count(a.size, 'byte')} in {a.label}" for a in by_size])

    of_working = ("temp_bytes", "temp_peak_bytes", "fragmentation", "arena_bytes")
    told = dict.fromkeys(of_working, holders("the working memory", working))
    told["peak_bytes"] = holders("the memory", list(device))
    kept = (a for a in device.values() if "argument" in a.roles and not a.is_donated)
    told["alias_bytes"] = largest("these arguments are not donated", kept)
    told["total_bytes"] = "\n".join(
        [largest("the largest allocations", device.values(), 3), told["temp_bytes"]]
    )
    # The capacity bounds all of the device's memory for XLA, and the arena for TFLite Micro.
    told["headroom_bytes"] = told[
        "total_bytes" if "total_bytes" in program.facts else "arena_bytes"
    ]
    for role in ("argument", "output", "constant"):
        of_role = (arena for arena in device.values() if role in arena.roles)
        told[f"{role}_bytes"] = largest("it is made of", of_role)
    told["host_bytes"] = largest("it is made of", (a for a in memory.arenas if a.is_on_host))
    told["cpu_operators"] = _listed("on the CPU", by_type(program.cpu_operators or {}))
    return told


def _listed(title: str, lines: Sequence[str]) -> str:
    rest = [f"and {len(lines) - _MOST_LINES:,} smaller"] if len(lines) > _MOST_LINES else []
    return "\n".join([f"{title}:", *lines[:_MOST_LINES], *rest]) if lines else ""
