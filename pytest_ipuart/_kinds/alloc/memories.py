"""A document's memories in its canonical form, and what changed among them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..._core.changes import Edit
from ..._core.facts import Effect
from ..._core.form import Form, Record
from ..._core.secrecy import masked
from ..._core.wording import addresses, count, excerpt, listing
from .model import CAPACITY
from .records import UNBOUNDED, Memory


def record_of(memory: Memory) -> Record:
    """Write down a memory, less what it has by default."""
    ((_, end),) = memory.ranges
    fields = {
        "name": masked(memory.name),
        "capacity": None if end == UNBOUNDED else end,
        "align": memory.alignment,
        "bank_bytes": memory.element_bytes[0] or None,
        "reserved": [[hex(start), hex(end)] for start, end in memory.reserved] or None,
    }
    return {field: value for field, value in fields.items() if value is not None}


def _memory_of(record: Record) -> Memory:
    return Memory(
        ranges=((0, record.get("capacity", UNBOUNDED)),),
        element_bytes=(record.get("bank_bytes", 0),) * 2,
        name=record["name"],
        alignment=record["align"],
        reserved=tuple((int(start, 16), int(end, 16)) for start, end in record.get("reserved", ())),
    )


class Memories:
    """The memories of two forms. A table's have no order and no records, so there are none here.

    One that is gone and a new one at the same place in the list are one memory, renamed.
    """

    def __init__(self, old: Form, new: Form) -> None:
        were, are = (
            {record["name"]: _memory_of(record) for record in form.sections.get("memories", ())}
            for form in (old, new)
        )
        in_place = zip(were, are, strict=False)
        self.new_names = {was: now for was, now in in_place if was not in are and now not in were}
        self._old = {self.new_names.get(name, name): memory for name, memory in were.items()}
        self._new = are
        self._old_places, self._new_places = _places(self._old), _places(self._new)

    def with_new_names(self, old: Form) -> Form:
        """Give each old buffer's memory the name that it has now, so that it has not spilled."""
        if not (names := self.new_names):
            return old
        requests = [
            {**each, "memory": names.get(each["memory"], each["memory"])}
            for each in old.sections["requests"]
        ]
        return replace(old, sections={**old.sections, "requests": requests})

    def effect_of_spill(self, was: str, now: str) -> Effect:
        """Judge by a list that has both memories, or else by the place of each in its own."""
        old, new = self._old_places, self._new_places
        if was not in old or now not in new:
            return "neutral"
        if was in new:
            old = new
        elif now in old:
            new = old
        return "worse" if new[now] > old[was] else "better"

    def edits(self) -> Iterator[Edit]:
        old, new = self._old, self._new
        for verb, side, other in (("removed", old, new), ("added", new, old)):
            for name in (name for name in side if name not in other):
                text = f"{verb} memory {excerpt(name, 60)} ({_size(side[name])})"
                yield Edit(text, subjects=(("memory", name),))
        for name in (name for name in new if name in old):
            for field, phrase, effect in _differences(old[name], new[name]):
                text = f"memory {excerpt(name, 60)}: {phrase}"
                yield Edit(text, effect, (("memory", name, field),))
        if [name for name in old if name in new] != [name for name in new if name in old]:
            text = f"the order of the memories is {_order(list(new))}, was {_order(list(old))}"
            yield Edit(text, subjects=("order",))


def _places(memories: Mapping[str, Memory]) -> dict[str, int]:
    return {name: place for place, name in enumerate(memories)}


def _differences(old: Memory, new: Memory) -> Iterator[tuple[str, str, Effect]]:
    """Yield each field that differs, with a phrase and an effect. A weaker demand is suspect."""
    of_room = CAPACITY.effect(old.capacity, new.capacity)
    if old.name != new.name:
        yield "name", f"renamed from {excerpt(old.name, 60)}", "neutral"
    if old.ranges != new.ranges:
        yield "capacity", f"capacity {_size(old)} -> {_size(new)}", of_room
    if old.reserved != new.reserved:
        was, now = set(old.reserved), set(new.reserved)
        for words, spans in (("no longer reserved", was - now), ("now reserved", now - was)):
            if spans:
                told = listing([addresses(*span) for span in sorted(spans)])
                yield "reserved", f"{words}: {told}", of_room
    if old.alignment != new.alignment:
        effect: Effect = "suspect" if new.alignment < old.alignment else "neutral"
        yield "align", f"alignment {old.alignment} -> {new.alignment}", effect
    if old.element_bytes != new.element_bytes:
        before, after = (f"{m.element_bytes[0]:,}" if m.has_banks else "none" for m in (old, new))
        yield "banks", f"bank_bytes {before} -> {after}", "neutral" if new.has_banks else "suspect"


def _size(memory: Memory) -> str:
    ((_, end),) = memory.ranges
    return "unlimited" if end == UNBOUNDED else count(end, "byte")


def _order(names: Sequence[str]) -> str:
    return f"[{listing([excerpt(name, 60) for name in names], 8)}]"
