"""Compilations as the data of ``partition.schema.json``, which each format here produces."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from boltons.dictutils import FrozenDict

from ..._core import schema
from ..._kinds.partition.model import Partition
from ..._kinds.partition.records import Compilation, Counts, Failure, Fallback, Node, Quote, Session

SCHEMA_FILE = schema.SCHEMAS / "partition.schema.json"
Document = dict[str, Any]
"""A compilation's nodes can be very many, so its lists of them hold records, which are smaller."""
_NO_NODES: Document = {"fallbacks": [], "also_named": [], "other_nodes": []}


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


def fallback(node: Node, reasons: Iterable[str] = ()) -> Fallback:
    return Fallback(
        node.name, node.type, _sorted(frozenset(reasons)), node.line, None, node.provider
    )


@lru_cache(maxsize=256)
def _sorted(reasons: frozenset[str]) -> tuple[str, ...]:
    """Many nodes have the same reasons, and so can share one tuple."""
    return tuple(sorted(reasons))


def named(nodes: Iterable[Node], is_fallback: Callable[[Node], bool]) -> Document:
    """Return the two fields of a compilation that name these nodes."""
    from boltons.iterutils import partition  # slow to load, and most runs meet no log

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


def as_data(compilations: Sequence[Document]) -> Iterator[Document]:
    """Yield what the schema judges: first all but the nodes, then the fallbacks, some at a time."""
    from boltons.iterutils import chunked_iter

    yield {"compilations": [each | _NO_NODES for each in compilations]}
    for key in ("fallbacks", "also_named"):
        fallbacks = (node._asdict() for each in compilations for node in each[key])
        for some in chunked_iter(fallbacks, 1000):
            yield {"compilations": [blank_compilation(None) | {key: some}]}


def to_partition(compilations: Sequence[Document]) -> Partition:
    for data in as_data(compilations):
        schema.validate(data, SCHEMA_FILE)
    return Partition(tuple(map(_compilation, compilations)))


def _session(document: Document) -> Session:
    return Session(**_frozen(document))._replace(counts=Counts(**_frozen(document["counts"])))


def _compilation(document: Document) -> Compilation:
    fields = _frozen(document)
    fields |= {key: tuple(Quote(**q) for q in document[key]) for key in ("fatals", "unrecognized")}
    fields["failures"] = tuple(Failure(**each) for each in document["failures"])
    fields["session"] = document["session"] and _session(document["session"])
    return Compilation(**fields)
