"""The chip that calls are held to, and its settings."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._core.format import Options


class Geometry(NamedTuple):
    """The defaults are the IPU21's."""

    tiles: int = 1472
    memory: tuple[int, int] = (0x4C000, 0xE8000)
    executable: tuple[int, int] = (0x4C000, 0x80000)
    alignment: int = 4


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
