"""An allocation, read back from its canonical form."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ..._core.form import Form, Record
from ..._core.groups import group_by
from . import sweep
from .records import FOR_EVER, Arena, Piece, Request, Use, on_device
from .usage import Usage, occupied


def texts(form: Form, title: str, section: str) -> Sequence[str]:
    """Give a list of names or labels for a section's records, with blanks if the form has none.

    A list of another length, as git can leave in a merge, is of no use.
    """
    number, found = len(form.sections.get(section, ())), {**form.labels, **form.names}.get(title)
    return found if found and len(found) == number else [""] * number


def is_document(form: Form) -> bool:
    return "memories" in form.sections


def noun_of(form: Form) -> str:
    """Return the producer's word for what it places."""
    if "arenas" in form.sections:
        return "tensor" if "arena_bytes" in form.facts else "value"
    return "request" if "region_boundary" in form.sections["memory"][0] else "buffer"


class RecordedPlan:
    """The form of a tile or a table gives no arenas."""

    def __init__(self, form: Form) -> None:
        self._form = form
        self._arenas = form.sections.get("arenas", ())
        self.cpu_operators = {r["cpu"]: r["count"] for r in form.sections.get("operators", ())}

    @cached_property
    def arenas(self) -> list[Arena]:
        labels, names = (texts(self._form, title, "arenas") for title in ("arenas", "arguments"))
        return [
            Arena(
                label=label,
                roles=tuple(record["roles"]),
                size=record["bytes"],
                limit=record["bytes"],
                shape=record.get("shape", ""),
                colour=record.get("colour", 0),
                name=name,
            )
            for record, label, name in zip(self._arenas, labels, names, strict=True)
        ]

    @cached_property
    def arenas_by_id(self) -> dict[str, Arena]:
        return dict(zip((record["id"] for record in self._arenas), self.arenas, strict=True))

    @cached_property
    def on_device(self) -> dict[int, Arena]:
        return on_device(self.arenas)

    @cached_property
    def requests(self) -> list[Request]:
        return list(self.by_record.values())

    @cached_property
    def by_record(self) -> dict[int, Request]:
        """The values in its arenas, each under its position in the form."""
        positions = {record["id"]: position for position, record in enumerate(self._arenas)}
        names, origins = (texts(self._form, title, "requests") for title in ("requests", "origins"))
        rows = zip(self._form.sections["requests"], names, origins, strict=True)
        return {
            at: Request(
                first=r["first"],
                last=r["last"],
                size=r["bytes"],
                alignment=r["align"],
                span=(int(r["at"], 16), int(r["at"], 16) + r["bytes"]),
                name=name,
                shape=r["shape"],
                arena=positions[r["in"]],
                use=Use(origin, r.get("role", "")),
            )
            for at, (r, name, origin) in enumerate(rows)
            if r.get("in") in positions
        }

    @cached_property
    def usage(self) -> Usage:
        return Usage(self.requests)


def live_bytes_by_memory(form: Form) -> dict[str, sweep.Curve]:
    """Give the bytes in use in each memory, by its name. A program's device has none."""
    if "arenas" in form.sections:
        plan = RecordedPlan(form)
        return {"": plan.usage.curve(plan.on_device)}
    held = group_by(form.sections["requests"], lambda record: record.get("memory", ""))
    if is_document(form):
        names = (memory["name"] for memory in form.sections["memories"])
        return {name: occupied([*map(_buffer, held.get(name, ()))]) for name in names}
    return {name: sweep.live_bytes(_loads(records)) for name, records in held.items()}


def _buffer(record: Record) -> Request:
    start, size = int(record.get("at", "0"), 16), record["bytes"]
    span = (start, start + size) if "at" in record else None
    return Request(record["first"], _last(record), size, record["align"], span)


def _last(record: Record) -> int:
    return FOR_EVER if record["last"] is None else int(record["last"])


def _loads(records: Sequence[Record]) -> Iterator[Piece]:
    for record in records:
        if "pieces" in record:
            yield from map(Piece._make, record["pieces"])
        else:
            yield Piece(record["first"], _last(record), 0, record["bytes"])
