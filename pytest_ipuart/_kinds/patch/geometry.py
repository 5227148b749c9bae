"""What calls are held to: a chip and its settings, or a document's sections."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..._core.format import Options
from .records import Call, Section


class Geometry(NamedTuple):
    """The defaults are the IPU21's."""

    tiles: int = 1472
    memory: tuple[int, int] = (0x4C000, 0xE8000)
    executable: tuple[int, int] = (0x4C000, 0x80000)
    alignment: int = 4


class Layout:
    """Finds the section that each call is held to. No two of the sections share a byte."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self._named = {section.name: section for section in sections}
        filled = [section for section in sections if section.start < section.end]
        self._in_order = sorted(filled or sections, key=lambda each: (each.start, each.name))
        self._starts = [section.start for section in self._in_order]

    def section_of(self, call: Call) -> Section:
        """Return the section that it names, or else that it starts in, or else the nearest."""
        if call.section:
            return self._named[call.section]
        above = bisect_right(self._starts, call.address)
        if above and call.address < self._in_order[above - 1].end:
            return self._in_order[above - 1]
        around = self._in_order[max(above - 1, 0) : above + 1]
        return min(around, key=lambda each: bytes_outside(call, each.start, each.end))


def bytes_outside(call: Call, start: int, end: int) -> int:
    """Say how far a call reaches beyond a range, on the side where that is further."""
    return max(start - call.address, call.end - end, 0)


def from_settings(options: Options) -> Geometry:
    fields: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in options.items()
    }
    return Geometry(**fields)


def faults(options: Options) -> Iterator[tuple[str, str]]:
    chip = from_settings(options)
    for key, (start, end) in (("memory", chip.memory), ("executable", chip.executable)):
        if end <= start:
            yield key, "the end must lie above the start"
