"""An allocation, read back from its canonical form."""

from collections.abc import Iterator
from functools import cached_property

from ..._core.form import Form, labels_of
from . import sweep
from .records import FOR_EVER, Arena, Piece, Request, Use, on_device
from .usage import Usage


class RecordedPlan:
    """A golden gives no names. The form of a tile or a table gives no arenas."""

    def __init__(self, form: Form) -> None:
        self._form, self._labels = form, labels_of(form)
        self._arenas = form.sections.get("arenas", ())
        self.cpu_operators = {r["cpu"]: r["count"] for r in form.sections.get("operators", ())}

    @cached_property
    def arenas(self) -> list[Arena]:
        return [
            Arena(
                label=self._label("arenas", position),
                roles=tuple(record["roles"]),
                size=record["bytes"],
                limit=record["bytes"],
                shape=record.get("shape", ""),
                colour=record.get("colour", 0),
            )
            for position, record in enumerate(self._arenas)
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
        return [
            Request(
                first=r["first"],
                last=r["last"],
                size=r["bytes"],
                alignment=r["align"],
                span=(int(r["at"], 16), int(r["at"], 16) + r["bytes"]),
                name=self._label("requests", position),
                shape=r["shape"],
                arena=positions[r["in"]],
                use=Use(self._label("origins", position), r.get("role", "")),
            )
            for position, r in enumerate(self._form.sections["requests"])
            if r.get("in") in positions
        ]

    @cached_property
    def usage(self) -> Usage:
        return Usage(self.requests)

    def _label(self, section: str, position: int) -> str:
        labels = self._labels.get(section)
        return labels[position] if labels else ""


def live_bytes_of(form: Form) -> sweep.Curve:
    if "arenas" in form.sections:
        plan = RecordedPlan(form)
        return plan.usage.curve(plan.on_device)
    return sweep.live_bytes(_loads(form))


def _loads(form: Form) -> Iterator[Piece]:
    for record in form.sections["requests"]:
        if "pieces" in record:
            yield from map(Piece._make, record["pieces"])
        else:
            last = FOR_EVER if record["last"] is None else record["last"]
            yield Piece(record["first"], last, 0, record["bytes"])
