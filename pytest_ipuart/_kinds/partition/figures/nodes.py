"""The nodes that a file names: tallied by type where they are many, and then each by its name."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from ...._core.figures import Figure, table
from ...._core.groups import group_by
from ...._core.wording import excerpt, listing
from ...shared.figures import noted, register, together
from .. import explain
from ..operators import is_follower
from ..providers import provider, short_name
from ..records import Compilation, Fallback, Node

FOLLOWERS = "constants and conversions that follow other operators"
_MOST_AT_A_GLANCE = 10


class _Alike(NamedTuple):
    """Nodes that share their type, their place and the reason for it."""

    type: str
    place: str
    reason: str
    nodes: Sequence[Fallback | Node]


def leaders_and_followers(run: Compilation) -> tuple[list[Fallback], list[Fallback]]:
    """Divide the operators that are named as on the CPU into those of their own, and the rest."""
    groups = group_by(run.fallbacks or run.also_named, lambda f: is_follower(f.type, run.listing))
    return groups.get(False, []), groups.get(True, [])


def by_type(run: Compilation) -> Iterator[Figure]:
    """Yield the tallies of the CPU and of the others, where the register is too long to tell."""
    leaders, followers = leaders_and_followers(run)
    if len(leaders) + len(followers) > _MOST_AT_A_GLANCE:
        where = explain.place(run.listing)
        for what, fallbacks in ((f"operators {where}", leaders), (FOLLOWERS, followers)):
            if groups := _of_fallbacks(fallbacks, run):
                rows = [(len(g.nodes), g.type, g.reason, g.nodes[0].name) for g in groups]
                yield _tally(what, ("Count", "Type", "Reason", "Example"), rows)
    if len(held := _held(run)) > _MOST_AT_A_GLANCE:
        # Each compiled subgraph has a type of its own.
        sorts = group_by(_of_nodes(held, run), lambda g: (g.reason or g.type, g.place))
        rows = [(_size(alike), *sort, alike[0].nodes[0].name) for sort, alike in sorts.items()]
        places = excerpt(listing(list(dict.fromkeys(place for _, place in sorts))))
        what = f"{explain.noun(run)}s on {places}"
        yield _tally(what, ("Count", "Type", "Placed on", "Example"), rows)


def _size(groups: Iterable[_Alike]) -> int:
    return sum(len(each.nodes) for each in groups)


def _tally(what: str, columns: Sequence[str], rows: Sequence[tuple[int, str, str, str]]) -> Figure:
    kept = [at for at in range(len(columns)) if any(row[at] for row in rows)]
    return table(
        f"{what}: {sum(row[0] for row in rows):,}",
        [columns[at] for at in kept],
        [[row[at] for at in kept] for row in rows],
    )


def _held(run: Compilation) -> list[Node]:
    copies = set(run.copies)
    return [node for node in run.other_nodes if node not in copies]


def _of_fallbacks(fallbacks: Sequence[Fallback], run: Compilation) -> list[_Alike]:
    """Group them, with the commonest reason first, and within it the commonest type."""
    return [
        _Alike(type_, _place(holder, run), reason, alike)
        for reason, same in explain.by_reason(fallbacks, run)
        for (type_, holder), alike in sorted(
            group_by(same, lambda each: (each.type, each.provider)).items(),
            key=lambda item: -len(item[1]),
        )
    ]


def _place(holder: str, run: Compilation) -> str:
    name = short_name(holder)
    return f"refused by {name or 'a provider'}" if run.listing == "refusals" else name


def _of_nodes(nodes: Sequence[Node], run: Compilation) -> list[_Alike]:
    """Group them, with compiled subgraphs last, and else the provider that holds least first.

    So the nodes that fell from one accelerator to the next are at the top.
    """
    sizes = Counter(node.provider for node in nodes)
    fusers = {name for name in sizes if run.is_after_fusion and provider(name).compiles}
    rank = {name: (name in fusers, size, name) for name, size in sizes.items()}
    groups = group_by(nodes, lambda node: (node.provider, node.type))
    return [
        _Alike(type_, short_name(holder), "a compiled subgraph" if holder in fusers else "", alike)
        for (holder, type_), alike in sorted(
            groups.items(), key=lambda item: (rank[item[0][0]], -len(item[1]))
        )
    ]


def _sections(run: Compilation) -> dict[str, list[_Alike]]:
    leaders, followers = (_of_fallbacks(each, run) for each in leaders_and_followers(run))
    copies = _of_nodes(run.copies, run)
    return {
        explain.place(run.listing): leaders + followers,
        "placed elsewhere": _of_nodes(_held(run), run),
        "for copying": [each._replace(reason="a copy, which no fact counts") for each in copies],
    }


def by_name(runs: dict[int, Compilation]) -> Iterator[Figure]:
    """Yield the register of all compilations, without the columns that would be empty."""
    groups, sizes = list[tuple[int, _Alike]](), Counter[str]()
    for number, run in runs.items():
        for what, section in _sections(run).items():
            groups += [(number, each) for each in section]
            sizes[what] += _size(section)
    if not groups:
        return
    has_lines = any(each.nodes[0].line for _, each in groups)
    has_reasons = any(each.reason for _, each in groups)
    own = {"Name": True, "Line": has_lines}
    shared = {"Type": True, "Placed on": True, "Reason": has_reasons, "Compilation": len(runs) > 1}
    rows = (
        (
            (tuple(compress((node.name, node.line), own.values())) for node in each.nodes),
            tuple(compress((each.type, each.place, each.reason, number), shared.values())),
        )
        for number, each in groups
    )
    columns = [name for name, is_kept in (own | shared).items() if is_kept]
    title = f"Every {explain.noun(runs[1])} that the file lists, by name: {sizes.total():,}"
    terms = [f"{size:,} {what}" for what, size in sizes.items() if size]
    whole = noted(register(title, columns, rows), f"{' + '.join(terms)}." if len(terms) > 1 else "")
    yield together([whole])
