"""The log of ONNX Runtime or of Vitis AI's compilers, however it was saved."""

from ...._core.format import Format, Options
from ...._core.source import Source
from ...._kinds.partition.model import Partition
from ..document import to_partition
from . import search
from .cleaning import clean

_QUOTING = (".md", ".rst", ".py", ".ipynb", ".html", ".js", ".mjs", ".map")
"""Suffixes of manuals and programs. One that quotes a log has the same lines, so names decide."""


def recognise(source: Source) -> bool:
    if source.name.lower().endswith(_QUOTING):
        return False
    whole_lines, _, _ = source.head.rpartition("\n")
    return search.is_log(whole_lines) or any(map(search.is_log, source.stretches()))


def resembles(source: Source) -> str | None:
    if source.name.lower().endswith(_QUOTING):
        return None
    return search.why_it_is_nearly_a_log(source.opening)


def dismisses(source: Source) -> str | None:
    if source.name.lower().removesuffix(".gz").endswith(".log"):
        return (
            "it does not say where operators run; for ONNX Runtime, save stderr too, "
            "and set log_severity_level to 0"
        )
    return None


def read(source: Source, options: Options) -> Partition:
    return to_partition(search.log_of(clean(source.pieces())).compilations())


FORMAT = Format(
    name="ort-log",
    kind="partition",
    recognise=recognise,
    read=read,
    resembles=resembles,
    dismisses=dismisses,
)
