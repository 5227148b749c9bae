"""Recognising and reading allocations, in either format."""

from collections.abc import Sequence

from ..._core.kind import Options
from ..._core.source import Source
from . import dump, table
from .model import Alloc
from .records import Span


def recognise(source: Source) -> bool:
    return dump.recognise(source) or table.find_header(source.head) is not None


def read(source: Source, options: Options) -> Alloc:
    is_table = not source.head.lstrip().startswith("{") and table.find_header(source.head)
    return table.read(source, options) if is_table else dump.read(source, options)


def with_placement(source: Source, alloc: Alloc, spans: Sequence[Span]) -> str:
    """The source again, in its own format, with these spans."""
    if alloc.memory.is_flat:
        return table.with_placement(source, spans)
    return dump.with_placement(source, alloc, spans)
