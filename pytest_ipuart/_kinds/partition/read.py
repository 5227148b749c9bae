"""Recognising and reading partition logs and reports."""

from typing import Any

from ..._core import schema
from ..._core.artifact import FrozenDict
from ..._core.kind import Options
from ..._core.source import Source
from . import lines, log, report
from .model import Partition
from .records import Compilation, Fallback, Quote

SCHEMA_FILE = schema.SCHEMAS / "partition.schema.json"
# Every partition log has one of these, and looking for them is far cheaper than reading lines.
_CLUES = (
    "AI EP",
    "xir::",
    "[UNILOG]",
    "with op num",
    "placed on [",
    "vitis",
    "vaip",
    "this subgraph",
    "No. of Operators",
    ":onnxruntime",
)


def recognise(source: Source) -> bool:
    return (
        report.recognise(source) or _is_log(source.head.rpartition("\n")[0]) or _is_log(source.text)
    )


def read(source: Source, options: Options) -> Partition:
    if report.recognise(source):
        compilations = [report.compilation(source)]
    else:
        compilations = log.compilations(source.text)
    schema.validate({"compilations": compilations}, SCHEMA_FILE)
    return Partition(tuple(map(_compilation, compilations)))


def _is_log(text: str) -> bool:
    text = lines.clean(text)
    has_clue = any(clue in text for clue in _CLUES)
    return has_clue and any(map(log.is_evidence, lines.messages(text)))


def _compilation(document: dict[str, Any]) -> Compilation:
    fields: dict[str, Any] = {
        key: FrozenDict(v) if isinstance(v, dict) else v for key, v in document.items()
    }
    fields |= {key: tuple(document[key]) for key in ("inputs", "outputs")}
    fields |= {key: tuple(Quote(**q) for q in document[key]) for key in ("fatals", "unrecognized")}
    for key in ("fallbacks", "also_named"):
        fields[key] = tuple(
            Fallback(f["name"], f["type"], tuple(sorted(set(f["reasons"]))), f["line"])
            for f in document[key]
        )
    return Compilation(**fields)
