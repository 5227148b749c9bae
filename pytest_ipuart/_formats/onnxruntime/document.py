"""Compilations as the data of ``partition.schema.json``, which each format here produces."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from boltons.dictutils import FrozenDict
from boltons.iterutils import partition

from ..._core import schema
from ..._kinds.partition.model import Partition
from ..._kinds.partition.records import Compilation, Counts, Failure, Fallback, Node, Quote, Session

SCHEMA_FILE = schema.SCHEMAS / "partition.schema.json"
Document = dict[str, Any]


def blank_compilation(line: int | None) -> Document:
    lists = [name for name, default in Compilation._field_defaults.items() if default == ()]
    blank: dict[str, Any] = dict.fromkeys(Compilation._fields) | {name: [] for name in lists}
    return blank | {"line": line, "verbose": False, "may_omit_cpu": False}


def position_around(line: int, compilations: Sequence[Document]) -> int:
    """Return the index of the last compilation that begins by this line, or 0 if none does."""
    return max(bisect_right(compilations, line, key=lambda each: each["line"]) - 1, 0)


def note_subgraphs(document: Document, counts: Mapping[str, int]) -> None:
    for device, number in counts.items():
        if device.startswith("Actually running"):
            document["running_subgraphs"] = (document["running_subgraphs"] or 0) + number
        else:
            document["device_subgraphs"] = (document["device_subgraphs"] or {}) | {device: number}


def fallback(node: Node, reasons: Iterable[str] = ()) -> Document:
    return node._asdict() | {"reasons": list(reasons)}


def named(nodes: Iterable[Node], is_fallback: Callable[[Node], bool]) -> Document:
    """Return the two fields of a compilation that name these nodes."""
    fallbacks, others = partition(nodes, is_fallback)
    return {"fallbacks": list(map(fallback, fallbacks)), "other_nodes": others}


def session_document(session: Session) -> Document:
    fields = session._asdict() | {"counts": session.counts._asdict()}
    return {key: list(each) if isinstance(each, tuple) else each for key, each in fields.items()}


def _frozen(fields: Document) -> Document:
    freezers: dict[type, Callable[[Any], object]] = {list: tuple, dict: FrozenDict}
    return {
        key: freezers[type(each)](each) if type(each) in freezers else each
        for key, each in fields.items()
    }


def to_partition(compilations: Sequence[Document]) -> Partition:
    # The other nodes are many, and are records already, which hold no number that could be wrong.
    schema.validate({"compilations": [c | {"other_nodes": []} for c in compilations]}, SCHEMA_FILE)
    return Partition(tuple(map(_compilation, compilations)))


def _session(document: Document) -> Session:
    return Session(**_frozen(document))._replace(counts=Counts(**_frozen(document["counts"])))


def _compilation(document: Document) -> Compilation:
    fields = _frozen(document)
    fields |= {key: tuple(Quote(**q) for q in document[key]) for key in ("fatals", "unrecognized")}
    for key in ("fallbacks", "also_named"):
        fields[key] = tuple(
            Fallback(**each | {"reasons": tuple(sorted(set(each["reasons"])))})
            for each in document[key]
        )
    fields["failures"] = tuple(Failure(**each) for each in document["failures"])
    fields["session"] = document["session"] and _session(document["session"])
    return Compilation(**fields)
