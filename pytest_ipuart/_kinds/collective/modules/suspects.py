"""Reductions that look wrong, though no row of the other side pairs with them.

A GPU's compiler joins the arrays of all-reduces into one. So a sum that becomes a maximum, or goes
over other devices, may show only as a new row beside one that shrank.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from ...._core.groups import group_by
from ...shared.linking import linked
from .canonical import Row
from .records import Devices
from .surplus import Surplus, Unexplained, total_bytes

Sets = frozenset[frozenset[int]]


def of_other_sort(left: Unexplained, old: Iterable[Row]) -> Iterator[tuple[str, Surplus, Row]]:
    """Find new sorts of reduction that took bytes from another: a change, the row and that sort."""
    fallen = Counter[Row]()
    for sign, side in ((1, left.gone), (-1, left.came)):
        for each in (each for each in side if each.row.reducer):
            fallen[each.row.sort] += sign * total_bytes([each])
    by_devices = group_by(+fallen, lambda sort: sort.devices)
    by_amount = group_by(+fallen, lambda sort: (sort.with_any_devices, fallen[sort]))
    known = {(row.reducer, row.devices) for row in old}
    new = [e for e in left.came if e.row.reducer and (e.row.reducer, e.row.devices) not in known]
    alike = group_by(new, lambda each: (each.row.sort.with_any_devices, total_bytes([each])))
    for key, came in alike.items():
        for each in came:
            if each.row.devices in by_devices:
                yield "collective.reducer", each, by_devices[each.row.devices][0]
            elif len(came) == len(by_amount.get(key, ())) == 1:
                yield "collective.groups", each, by_amount[key][0]


def unreduced(left: Unexplained, new: Iterable[Row]) -> list[Surplus]:
    """Find the reductions over whose groups nothing is reduced any more.

    One is not missed if it now goes in stages or was a stage of a new one, or if the partitioner
    had added it and now gathers the data instead.
    """
    gone, came = ({e.row.devices for e in side if e.row.reducer} for side in (left.gone, left.came))
    reduced = {row.devices.as_sets for row in new if row.reducer}
    if len(gone) > 1 and _joined(gone) in {each.as_sets for each in came}:
        return []
    if len(came) > 1:
        reduced.add(_joined(came))
    gathered = {each.row.devices.as_sets for each in left.came if each.row.op == "all-gather"}
    return [
        each
        for each in left.gone
        if each.row.reducer
        and each.row.devices.are_apart
        and each.row.devices.as_sets not in reduced
        and not (each.row.devices.as_sets in gathered and each.is_of_partitioner)
    ]


def _joined(stages: Iterable[Devices]) -> Sets:
    """Give the groups over which these stages reduce together."""
    groups = (group for each in stages for group in each.members if group)
    return frozenset(frozenset(chain(*each)) for each in linked(groups, lambda group: group))
