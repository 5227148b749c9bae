"""The log of the Vitis AI execution provider, however it was saved."""

from ....._core.format import Format, Options
from ....._core.source import Source
from ...model import Partition
from ..document import to_partition
from . import compilations, search

_PROSE = (".md", ".rst")
"""A manual that quotes a log has the very same lines, so only its name can tell."""


def recognise(source: Source) -> bool:
    if source.name.lower().endswith(_PROSE):
        return False
    whole_lines, _, _ = source.head.rpartition("\n")
    return search.is_log(whole_lines) or any(map(search.is_log, source.stretches()))


def resembles(source: Source) -> str | None:
    if not source.name.lower().endswith(_PROSE) and search.has_provider_lines(source.opening):
        return "it has lines of the Vitis AI provider, but none that says where operators run"
    return None


def read(source: Source, options: Options) -> Partition:
    return to_partition(compilations.read(source.text))


FORMAT = Format(recognise=recognise, read=read, resembles=resembles)
