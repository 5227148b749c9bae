"""A module as rows: how often each sort of array goes through each sort of collective.

The rows of one set of groups or pairs follow a record that lists it. Beside the records, a form
tells where each row's runs come from. A golden keeps the shape, the operation's name and the
function, by which a later run can tell which line is new. It keeps no path and no line number.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import starmap
from typing import NamedTuple

from ...._core.form import Form, Record
from ...._core.groups import group_by
from .model import Module
from .records import Devices, Place, sent

_SECTION = "collectives"
_NO_DEVICES = Devices((), are_pairs=False)
_SITE = re.compile(r"([0-9]{1,19}) x (\S+) (of a value )?from (.*) in (.*)")


class Row(NamedTuple):
    op: str
    reducer: str
    type: str
    bytes: int
    is_uncounted: bool
    devices: Devices

    @property
    def sent(self) -> int:
        """The bytes that a device sends in one run."""
        return sent(self.op, self.devices, self.bytes)

    @property
    def sort(self) -> "Row":
        """What it shares with the rows that differ only in size."""
        return self._replace(bytes=0)

    @property
    def with_any_devices(self) -> "Row":
        return self._replace(devices=_NO_DEVICES)


class Site(NamedTuple):
    """One source of a row's runs."""

    shape: str
    place: Place

    @property
    def origin(self) -> Hashable:
        """What stays the same when lines shift."""
        return self.shape, self.place.op_name, self.place.function


class Tally(NamedTuple):
    runs: int
    listed: Sequence[tuple[Site, int]]
    """Each site with its runs. A golden has no lines, so several of its sites may be equal."""

    @property
    def sites(self) -> Counter[Site]:
        sites = Counter[Site]()
        for site, runs in self.listed:
            sites[site] += runs
        return sites


def canonical(artifact: Module) -> Form:
    sites = defaultdict[Row, Counter[Site]](Counter)
    for (op, reducer, devices, loads, is_uncounted), runs in artifact._runs.items():
        for array, place in loads:
            row = Row(op, reducer, array.type, array.bytes, is_uncounted, devices)
            sites[row][Site(str(array), place)] += runs
    records: list[Record] = []
    names, labels = [], []
    by_devices = group_by(sites, lambda row: row.devices)
    for devices in sorted(by_devices, key=lambda each: (each.are_pairs, each.members)):
        heading = "pairs" if devices.are_pairs else "groups"
        records.append({heading: list(map(list, devices.members))})
        for row in sorted(by_devices[devices]):
            own = sorted(sites[row].items())
            records.append(_record(row, sites[row].total()))
            names.append("\n".join(starmap(_name, own)))
            labels.append("\n".join(f"{site.place.at}\t{site.place.beside}" for site, _ in own))
    texts = ({_SECTION: each} if records else {} for each in (names, labels))
    return Form(artifact.facts, {_SECTION: records}, *texts)


def is_module(form: Form) -> bool:
    return _SECTION in form.sections


def rows_of(form: Form, known: dict[Hashable, Devices]) -> dict[Row, Tally]:
    """``known`` gathers the groups of several forms, so that equal ones are one object."""
    rows, devices = {}, _NO_DEVICES
    names, labels = (iter(texts.get(_SECTION, ())) for texts in (form.names, form.labels))
    for record in form.sections[_SECTION]:
        if "op" not in record:
            ((heading, members),) = record.items()
            key = tuple(map(tuple, members)), heading == "pairs"
            devices = known.setdefault(key, Devices(*key))
            continue
        row = Row(
            record["op"],
            record.get("reducer", ""),
            record["type"],
            record["bytes"],
            record.get("uncounted", False),
            devices,
        )
        if row in rows:
            raise ValueError("a row of collectives is there twice")
        rows[row] = Tally(record["runs"], list(_sites(next(names, ""), next(labels, ""))))
    return rows


def _record(row: Row, runs: int) -> Record:
    return {
        "op": row.op,
        **({"reducer": row.reducer} if row.reducer else {}),
        "type": row.type,
        "bytes": row.bytes,
        "runs": runs,
        **({"uncounted": True} if row.is_uncounted else {}),
    }


def _name(site: Site, runs: int) -> str:
    place = site.place
    whose = "of a value " if place.is_of_value else ""
    return f"{runs} x {site.shape} {whose}from {place.op_name} in {place.function}"


def _sites(names: str, labels: str) -> Iterator[tuple[Site, int]]:
    lines = iter(labels.split("\n"))
    for found in filter(None, map(_SITE.fullmatch, names.split("\n"))):
        runs, shape, of_value, op_name, function = found.groups()
        at, _, beside = next(lines, "").partition("\t")
        yield Site(shape, Place(op_name, function, at, bool(of_value), beside)), int(runs)
