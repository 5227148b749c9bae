"""The three spellings of replica groups, and that of pairs, as lists of ids."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import prod

from ...._core import limits
from ...._core.wording import excerpt

Ids = list[Sequence[int]]

_NUMBER = r"[0-9]{1,18}+"
_NUMBERS = rf"{_NUMBER}(?:,{_NUMBER})*+"
_FEW = rf"{_NUMBER}(?:,{_NUMBER}){{0,63}}+"
_GROUP = rf"\{{(?:-?{_NUMBER}(?:,|(?=\}})))*+\}}"
_LIST = re.compile(rf"\{{(?:{_GROUP},?)*+\}}")
_COUNTING = rf"\[(?P<sizes>{_FEW})\](?:T\((?P<order>{_FEW})\))?"
_IOTA = re.compile(rf"\[(?P<groups>{_NUMBER}),(?P<size>{_NUMBER})\]<={_COUNTING}")
_AXIS_NAME = r"""(?:'[^']*+'|"[^"]*+"|\w++)"""
_AXIS = re.compile(rf"({_AXIS_NAME})=({_NUMBER})(?![0-9])")
_VARIED = re.compile(rf"({_AXIS_NAME})(?::\(({_NUMBER})\)({_NUMBER})(?![0-9]))?")
_MESH = re.compile(
    rf"mesh\[(?P<axes>(?:{_AXIS.pattern},?){{1,64}})\]"
    rf"(?:,device_ids=\((?:{_COUNTING}|(?P<ids>{_NUMBERS}))\))?"
    rf"\{{(?P<varied>(?:{_VARIED.pattern},?){{0,64}})\}}"
)
_BLANK_OR_NAME = re.compile(r"""\s++|('[^']*+'|"[^"]*+")""")


class UnknownSpellingError(Exception):
    pass


class UnsoundError(Exception):
    """The text is a spelling of groups, but its numbers stand for none."""


class TooManyError(Exception):
    def __init__(self, devices: int) -> None:
        self.devices = devices


def listed(text: str) -> Ids:
    """Read ``{{0,4},{1,5}}``."""
    text = "".join(text.split())
    if not _LIST.fullmatch(text):
        raise UnknownSpellingError
    return list(map(_numbers, re.findall(r"\{([^{}]*+)\}", text[1:-1])))


def groups(text: str) -> Ids:
    if text.startswith("{"):
        return listed(text)
    text = _BLANK_OR_NAME.sub(r"\1", text)
    if iota := _IOTA.fullmatch(text):
        ids, wanted = _counted(iota), int(iota["groups"]) * int(iota["size"])
        if wanted != len(ids):
            raise UnsoundError(f"the groups need {wanted:,} ids, and {len(ids):,} are counted out")
        return _rows(ids, int(iota["size"]))
    if mesh := _MESH.fullmatch(text):
        return _of_mesh(mesh)
    raise UnknownSpellingError


def _of_mesh(mesh: re.Match[str]) -> Ids:
    """Cut each axis into the parts that are varied and those between, and put the varied last.

    A part is known by its axis and by the product of the sizes before it within that axis.
    """
    axes = {name.strip("'\""): int(size) for name, size in _AXIS.findall(mesh["axes"])}
    total = _total(list(axes.values()))
    ids = _counted(mesh) if mesh["sizes"] else _numbers(mesh["ids"] or "") or range(total)
    if len(ids) != total:
        raise UnsoundError(f"the mesh has {total:,} places, and {len(ids):,} device ids")
    cuts = {name: {1, size} for name, size in axes.items()}
    varied = []
    for quoted, before, size in _VARIED.findall(mesh["varied"]):
        if (name := quoted.strip("'\"")) not in axes:
            raise UnsoundError(f"the mesh has no axis '{excerpt(name)}'")
        start = int(before or 1)
        end = start * int(size) if size else axes[name]
        cuts[name] |= {start, end}
        varied += [(name, start, end)] if start != end else []
    parts = [(name, *ends) for name in axes for ends in pairwise(sorted(cuts[name]))]
    fit = all(start and end % start == 0 and end <= axes[name] for name, start, end in parts)
    if not fit or len(set(varied).intersection(parts)) != len(varied):
        raise UnsoundError("the named parts of the mesh overlap, or do not divide their axis")
    sizes = [end // start for _, start, end in parts]
    order = [parts.index(part) for part in (*(p for p in parts if p not in varied), *varied)]
    size = prod(end // start for _, start, end in varied)
    return _rows([ids[place] for place in _transposed(sizes, order)], size)


def _counted(found: re.Match[str]) -> list[int]:
    """Count from 0 in an array of these sizes, and read it with its axes in another order."""
    sizes = _numbers(found["sizes"])
    _total(sizes)
    order = _numbers(found["order"] or "") or range(len(sizes))
    if sorted(order) != list(range(len(sizes))):
        raise UnsoundError(f"T({found['order']}) is no order of {len(sizes)} dimensions")
    return _transposed(sizes, order)


def _transposed(sizes: Sequence[int], order: Sequence[int]) -> list[int]:
    places = [0]
    for axis in order:
        stride = prod(sizes[axis + 1 :])
        if sizes[axis] > 1:
            places = [place + stride * step for place in places for step in range(sizes[axis])]
    return places


def _total(sizes: Sequence[int]) -> int:
    if (total := prod(sizes)) > limits.HLO_DEVICES:
        raise TooManyError(total)
    if not total:
        raise UnsoundError("a size is 0, so the groups are empty")
    return total


def _rows(ids: Sequence[int], size: int) -> Ids:
    return [ids[start : start + size] for start in range(0, len(ids), size)]


def _numbers(text: str) -> list[int]:
    return list(map(int, filter(None, text.split(","))))
