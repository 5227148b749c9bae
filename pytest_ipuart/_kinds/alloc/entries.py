"""The requests of a canonical form, as drift sees them."""

from operator import attrgetter
from typing import Any

from msgspec import Struct

from ..._core.form import Form, Record
from ..shared.lasting import name_key
from .recorded import RecordedPlan, is_document, texts
from .records import NO_STEP, Piece, name_label

_ONE_VALUE: tuple[Any, ...] = ((0,), None)
SHAPE = ("size", "align", "interleaved", "layout", "shape")
shape_of = attrgetter(*SHAPE)
meaning = attrgetter("first", "last", *SHAPE, "pieces")
"""All of an entry but its place and its conflicts."""


class Entry(Struct, gc=False):
    first: int
    last: int | None
    size: int
    align: int
    interleaved: bool
    layout: tuple[Any, ...]
    """Member offsets and stride."""
    pieces: tuple[Piece, ...]
    at: str
    """Its address, after its memory or its arena if it has one: `temp+0x40`."""
    id: str | None
    position: int
    name: str
    """What its file calls it. The golden of a tile does not say."""
    shape: str = ""
    memory: str = ""
    has_steps: bool = True
    """It has none if it is a program's value whose lifetime is not known."""
    origin: str = ""
    is_named: bool = False
    """Whether its name is a buffer's or a value's, and not that of a tile's root."""
    key: str | None = None
    """The part of its name that lasts from build to build. A tile's requests have none."""
    stated_key: str | None = None
    """The key that its record holds. Only a document's do, as there it is part of the meaning."""
    used_at: tuple[int, ...] = ()
    reuses: str | None = None
    """The id of the entry that it overwrites in place."""

    # These are filled in while it is paired, in terms that both sides share.
    since: object = None
    until: object = None
    """The places of its first and its last step, as `Alignment` gives them."""
    is_loose: bool = False
    """Whether an end of its lifetime lies among steps that came or went."""
    has_twin: bool = False
    """Whether it has no partner, and a like one next to it could be the one that has none."""
    rivals: frozenset[object] | None = None
    """The first steps of those it conflicts with, which tell twins apart."""

    @property
    def known_as(self) -> str:
        """Its origin or else its name. No compiler numbers an origin, so its digits end no name."""
        return f"{self.origin}/" if self.origin else self.name

    @property
    def label(self) -> str:
        is_named = self.is_named and self.name
        return name_label(self.name, of_program=bool(self.shape)) if is_named else self.name


Pair = tuple[Entry, Entry]
"""An old entry, and the new one that it became."""


def entries_of(form: Form) -> list[Entry]:
    """List the placed requests in the form's order, and then those left to a runtime."""
    # An arena's id holds a size and a rank, and so changes though nothing has moved.
    spaces = {name: arena.space for name, arena in RecordedPlan(form).arenas_by_id.items()}
    entries: list[Entry] = []
    for section in ("requests", "unplaced"):
        names = texts(form, section, section)
        own = [
            _entry(record, len(entries) + position, names[position], spaces)
            for position, record in enumerate(form.sections.get(section, ()))
        ]
        if len(form.names.get(section, ())) == len(own):
            for entry, origin in zip(own, texts(form, "origins", section), strict=True):
                entry.is_named, entry.origin = True, origin
        if is_document(form):
            for entry, record in zip(own, form.sections.get(section, ()), strict=True):
                _add_what_a_document_states(entry, record)
        entries += own
    return entries


def _add_what_a_document_states(entry: Entry, record: Record) -> None:
    """Note a buffer's key, uses and reuse. The key stands in for a name that the form lacks."""
    entry.stated_key = key = record["key"]
    entry.is_named, entry.name = True, entry.name if name_key(entry.name) == key else key
    entry.used_at, entry.reuses = tuple(record.get("used_at", ())), record.get("reuses")


def _entry(record: Record, position: int, name: str, spaces: dict[str, str]) -> Entry:
    layout, at, memory = _ONE_VALUE, record.get("at", ""), record.get("memory", "")
    if "members" in record or "stride" in record:
        layout = (tuple(record.get("members", (0,))), record.get("stride"))
    if "in" in record:
        at = f"{spaces[record['in']]}+{at}"
    elif "spans" in record:
        at = ", ".join(record["spans"])
    elif memory and at:
        at = f"{memory}+{at}"
    pieces = tuple(map(Piece._make, record["pieces"])) if "pieces" in record else ()
    shape = record.get("shape", "")
    if shape and record.get("role") == "variable":
        shape = f"variable {shape}"
    # Keywords would double the cost of each.
    return Entry(
        record["first"], record["last"], record["bytes"], record["align"], "interleaved" in record,
        layout, pieces, at, record.get("id"), position, name, shape, memory,
        not shape or record["last"] != NO_STEP,
    )  # fmt: skip
