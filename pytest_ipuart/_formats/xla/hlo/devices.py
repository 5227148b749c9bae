"""Which devices take part in a collective, and what is wrong with its groups or pairs.

A device is ``replica * partitions + partition``. An instruction's ids are replicas, partitions or
devices, as its `channel_id` and `use_global_device_ids` say.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from ...._core import limits
from ...._core.findings import InputError
from ...._core.wording import excerpt, runs
from ...._kinds.collective.modules.records import Devices
from . import spellings
from .spellings import Ids
from .syntax import Instruction, attributes_in, refusal

_WITH_PAIRS = ("collective-permute", "send", "recv")
_OVER_ALL_PARTITIONS = ("all-reduce", "all-gather", "reduce-scatter")


class _Mode(Enum):
    REPLICAS = auto()
    PARTITIONS = auto()
    WHOLE_REPLICAS = auto()
    """Ids are replicas, and a group has all partitions of each."""
    DEVICES = auto()


class Resolved(NamedTuple):
    devices: Devices
    faults: tuple[str, ...] = ()


class _Stated(NamedTuple):
    """All that an instruction says of its devices."""

    op: str
    text: str
    has_channel: bool
    has_global_ids: bool
    has_slices: bool

    @property
    def mode(self) -> _Mode:
        if self.has_global_ids:
            return _Mode.DEVICES
        if not self.has_channel:
            return _Mode.REPLICAS
        return _Mode.WHOLE_REPLICAS if self.op in _OVER_ALL_PARTITIONS else _Mode.PARTITIONS


class Topology:
    """A module's devices. Each spelling is worked out once, and equal groups are one object."""

    def __init__(self, header: Mapping[str, str]) -> None:
        self._replicas, self._partitions = (
            _count(header, key) for key in ("replica_count", "num_partitions")
        )
        self.size = self._replicas * self._partitions
        if self.size > limits.HLO_DEVICES:
            raise _too_many(self.size, 1)
        self._resolved: dict[_Stated, Resolved] = {}
        self._distinct: dict[object, Devices] = {}
        self._ids_so_far = 0

    def of(self, instruction: Instruction, op: str, attributes: Mapping[str, str]) -> Resolved:
        stated = _Stated(
            op,
            _spelling(op, attributes),
            has_channel="channel_id" in attributes,
            has_global_ids=attributes.get("use_global_device_ids") == "true",
            has_slices="slice_sizes" in attributes,
        )
        if stated not in self._resolved:
            try:
                self._resolved[stated] = self._resolve(stated, instruction)
            except spellings.UnsoundError as error:
                self._resolved[stated] = Resolved(self._one_of((), op), (str(error),))
            except spellings.TooManyError as error:
                raise _too_many(error.devices, instruction.line) from None
            except spellings.UnknownSpellingError:
                message = f"the devices of {instruction.label} are in no known spelling"
                raise refusal(f"{message}: '{excerpt(stated.text)}'", instruction.line) from None
        return self._resolved[stated]

    def _resolve(self, stated: _Stated, instruction: Instruction) -> Resolved:
        are_pairs, mode = stated.op in _WITH_PAIRS, stated.mode
        ids = written = (spellings.listed if are_pairs else spellings.groups)(stated.text)
        count = {_Mode.DEVICES: self.size, _Mode.PARTITIONS: self._partitions}.get(
            mode, self._replicas
        )
        highest = max(chain(*written), default=0)
        # XLA takes a count of 1 for one that is not stated, and jaxlib 0.4.38 writes such modules.
        if count == 1 and highest > 0:
            count, mode = highest + 1, _Mode.DEVICES
        if count > limits.HLO_DEVICES:
            raise spellings.TooManyError(count)
        if are_pairs:
            faults = list(_faults_of_pairs(stated, ids, count))
        else:
            ids = written or [range(count)]
            faults = list(_faults_of_groups(stated, ids, count))
        if stated.has_global_ids and not (stated.has_channel and written):
            faults.append("`use_global_device_ids` needs a `channel_id` and groups")
        self._ids_so_far += sum(len(each) or 1 for each in ids) * max(self.size // count, 1)
        if self._ids_so_far > limits.HLO_DEVICE_IDS:
            what = "the groups are too many"
            raise limits.beyond(what, limits.HLO_DEVICE_IDS, "device ids", instruction.line)
        members = self._as_devices(ids, mode)
        # The order within a group tells who gets which share, and a sum has no shares.
        in_order = map(sorted, members) if stated.op == "all-reduce" else members
        return Resolved(self._one_of(tuple(sorted(map(tuple, in_order))), stated.op), tuple(faults))

    def _as_devices(self, ids: Ids, mode: _Mode) -> Ids:
        size, partitions = self._partitions, range(self._partitions)
        if mode is _Mode.REPLICAS:
            return [[r * size + p for r in group] for group in ids for p in partitions]
        if mode is _Mode.PARTITIONS:
            return [[r * size + p for p in group] for group in ids for r in range(self._replicas)]
        if mode is _Mode.WHOLE_REPLICAS:
            return [[r * size + p for r in group for p in partitions] for group in ids]
        return ids

    def _one_of(self, members: tuple[tuple[int, ...], ...], op: str) -> Devices:
        key = members, op in _WITH_PAIRS
        return self._distinct.setdefault(key, Devices(*key))


def _count(header: Mapping[str, str], key: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,99}", stated := header.get(key, "1")):
        raise refusal(f"the header's {key} is no number of devices: '{excerpt(stated)}'", 1)
    return int(stated)


def _too_many(devices: int, line: int) -> InputError:
    what = f"the module is for {excerpt(f'{devices:,}', 40)} devices"
    return limits.beyond(what, limits.HLO_DEVICES, "devices", line)


def _spelling(op: str, attributes: Mapping[str, str]) -> str:
    if op == "collective-permute":
        return attributes.get("source_target_pairs", "{}")
    if op in _WITH_PAIRS:
        of_frontend = attributes_in(attributes.get("frontend_attributes", "")[1:-1])
        return of_frontend.get("_xla_send_recv_source_target_pairs", "{}").strip('"')
    # A mesh's ids follow a comma, and so look like an attribute of their own.
    ids = f",device_ids={attributes['device_ids']}" if "device_ids" in attributes else ""
    return attributes.get("replica_groups", "{}") + ids


def _faults_of_groups(stated: _Stated, groups: Ids, count: int) -> Iterator[str]:
    ids = list(chain(*groups))
    yield from _out_of_range(ids, count)
    yield from _repeated(ids, "the groups name {} more than once")
    if stated.op != "collective-broadcast" and (missing := set(range(count)).difference(ids)):
        yield f"no group has {_named(list(missing))}, of the ids 0 to {count - 1}"
    sizes = set(map(len, groups))
    if 0 in sizes:
        yield "a group is empty"
    elif len(sizes) > 1 and stated.op not in ("all-reduce", "collective-broadcast"):
        yield f"the groups differ in size: {runs(sizes)}"


def _faults_of_pairs(stated: _Stated, pairs: Ids, count: int) -> Iterator[str]:
    if any(len(pair) != 2 for pair in pairs):
        raise spellings.UnsoundError("a pair does not have one source and one target")
    yield from _out_of_range(list(chain(*pairs)), count)
    if not stated.has_slices:
        yield from _repeated([source for source, _ in pairs], "several pairs send from {}")
        yield from _repeated([target for _, target in pairs], "several pairs send to {}")


def _out_of_range(ids: Sequence[int], count: int) -> Iterator[str]:
    if outside := [each for each in ids if not 0 <= each < count]:
        yield f"it names {_named(outside)}, and the ids are 0 to {count - 1}"


def _repeated(ids: Sequence[int], wording: str) -> Iterator[str]:
    if repeated := [each for each, times in Counter(ids).items() if times > 1]:
        yield wording.format(_named(repeated))


def _named(ids: Sequence[int]) -> str:
    return f"{'ids' if len(set(ids)) > 1 else 'id'} {runs(ids)}"
