"""An allocation, read back from its canonical form."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ..._core.form import Form, Record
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
        positions = {record["id"]: position for position, record in enumerate(self._arenas)}
        names, origins = (texts(self._form, title, "requests") for title in ("requests", "origins"))
        return [
            Request(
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
            for r, name, origin in zip(self._form.sections["requests"], names, origins, strict=True)
            if r.get("in") in positions
        ]

    @cached_property
    def usage(self) -> Usage:
        return Usage(self.requests)


def live_bytes_of(form: Form) -> sweep.Curve:
    if "arenas" in form.sections:
        plan = RecordedPlan(form)
        return plan.usage.curve(plan.on_device)
    if is_document(form):
        first = form.sections["memories"][0]["name"]
        return occupied([_buffer(r) for r in form.sections["requests"] if r.get("memory") == first])
    return sweep.live_bytes(_loads(form))


def _buffer(record: Record) -> Request:
    start, size = int(record.get("at", "0"), 16), record["bytes"]
    span = (start, start + size) if "at" in record else None
    return Request(record["first"], _last(record), size, record["align"], span)


def _last(record: Record) -> int:
    return FOR_EVER if record["last"] is None else int(record["last"])


def _loads(form: Form) -> Iterator[Piece]:
    for record in form.sections["requests"]:
        if "pieces" in record:
            yield from map(Piece._make, record["pieces"])
        else:
            yield Piece(record["first"], _last(record), 0, record["bytes"])
