"""All that is known of goldens and baselines that an earlier release or reader wrote.

A golden names the reader that recorded it, and that reader's revision. When a reader records more
of an unchanged file, it gets a row in ``REVISIONS``. To compare a form with an older golden,
``cut`` takes from it what those rows added, and nothing else.

The rows must name the new fields, as the golden cannot tell them: most fields are left out where
they have no value, and it is drift if a file gains one of those, such as a gap or a wait.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple

import msgspec

from .._core.form import Form
from .._core.identity import Identity
from .._core.wording import excerpt

NOTE = (
    "an older reader recorded the golden; "
    "if the build is unchanged, this drift comes from the upgrade, so accept it"
)
_ABSENT = object()
# A fault with no identity of its own goes by its message, and these patterns were reworded since.
_REWORDED = {
    "; mend those": "; fix those",
    "the plan has no live ranges": "the dump has no live ranges",
    "the plan lacks the uses": "the dump lacks the uses",
    "but the schedule says that": "but the file says that",
    r"(nchannels is -\d+, and must) be positive": r"\1 not be negative",
}
_TWO_LIFETIMES = re.compile(r"(\d{1,19})-(\d{1,19}|end), (\d{1,19})-(\d{1,19}|end)")


class Reader(NamedTuple):
    """What recorded a form. Format 1 does not name it, so there the name is empty."""

    name: str
    revision: int


class Revision(NamedTuple):
    """What some readers began to record.

    A place is a section, or the path to a field, such as ``requests.shape`` or ``facts.tile``.
    """

    kind: str
    readers: tuple[str, ...] = ()
    """The names of those that changed, unless all of the kind's did."""
    added: tuple[str, ...] = ()
    """The places that no older golden has."""
    filled: Mapping[str, Any] = {}
    """The places that an older reader could not always fill, each with what it wrote instead."""

    def concerns(self, kind: str, reader: str) -> bool:
        return kind == self.kind and (not self.readers or reader in self.readers)


_FIGURES = ("unit", "total_ops", "cpu_ops", "accelerator_ops", "offload", "subgraphs")
_HEADINGS = ("devices", "device_subgraphs", "running_subgraphs", "listing")
_OF_NPU = ("accelerator", "npu_operations", "read_bytes", "write_bytes", "undecided_operators")
# All readers share one series of numbers. The release 3b75c45 wrote 1, and e806220 wrote 2.
_LAST_OF_FORMAT_1 = 2
REVISIONS = {
    2: Revision(
        "partition",
        added=tuple(f"records.compilation.{name}" for name in ("source", "claimed", "failures")),
        filled={
            **{f"facts.{name}": None for name in (*_FIGURES, "cpu_by_type")},
            **{f"records.figures.{name}": None for name in _FIGURES},
            **{f"records.compilation.{name}": _ABSENT for name in _HEADINGS},
            "records.reason": "",
        },
    ),
    3: Revision("alloc", ("table",), added=("requests.memory", "facts.peak_by_memory")),
    4: Revision("alloc", ("tflite", "tflite-c"), added=("unplaced",)),
    5: Revision("alloc", ("tflite", "tflite-c"), added=("npu", *(f"facts.{n}" for n in _OF_NPU))),
}


def today(kind: str, name: str) -> Reader:
    """Return the reader of this name, at its latest revision."""
    own = [number for number, revision in REVISIONS.items() if revision.concerns(kind, name)]
    return Reader(name, max([_LAST_OF_FORMAT_1, *own]))


def reader_in_format_1(kind: str, facts: Mapping[str, Any]) -> Reader:
    """Tell a golden's revision by its facts. Only partitions differ between the two releases."""
    return Reader("", 1 if kind == "partition" and "providers" not in facts else _LAST_OF_FORMAT_1)


def in_format_1(golden: bytes) -> bytes:
    """Rewrite a golden as format 1 had it. Later revisions stay named, so those match none."""
    golden = golden.replace(b'{"ipuart_golden": 2, ', b'{"ipuart_golden": 1, ', 1)
    return re.sub(rb' "reader": "[^"]*/%d",\n' % _LAST_OF_FORMAT_1, b"\n", golden)


def revisions_between(kind: str, then: Reader, now: Reader) -> list[Revision]:
    """List the revisions that a form by ``now`` has, and one by ``then`` lacks."""
    return [
        revision
        for number, revision in REVISIONS.items()
        if then.revision < number <= now.revision and revision.concerns(kind, then.name or now.name)
    ]


def cut(form: Form, revisions: Iterable[Revision], recorded: Sequence[Form]) -> Form:
    """Cut a form down to what the ``recorded`` ones hold, which lack these revisions."""
    known = {name for each in recorded for name in each.facts}
    facts = {name: value for name, value in form.facts.items() if name in known}
    copy = msgspec.to_builtins({"facts": facts, **form.sections})
    goldens = [{"facts": each.facts, **each.sections} for each in recorded]
    for revision in revisions:
        for place in revision.added:
            *path, field = place.split(".")
            for record in _records_at([copy], path):
                record.pop(field, None)
        for place, blank in revision.filled.items():
            *path, field = place.split(".")
            _blank_out(_records_at([copy], path), _records_at(goldens, path), field, blank)
    return replace(form, facts=copy.pop("facts"), sections=copy)


def as_baselines_know_it(kind: str, reader: str, form: Form) -> Form:
    """Cut from a form all that was added since baselines began to store its digest."""
    later = [r for n, r in REVISIONS.items() if n > _LAST_OF_FORMAT_1 and r.concerns(kind, reader)]
    return cut(form, later, [form]) if later else form


def _records_at(records: list[Any], path: Sequence[str]) -> list[Any]:
    for step in path:
        found = (record[step] for record in records if step in record)
        records = [one for each in found for one in (each if isinstance(each, list) else [each])]
    return records


def _blank_out(now: list[Any], then: list[Any], field: str, blank: Any) -> None:
    """Make a field blank in each record in which it was blank then.

    Records are paired by position. If some came or went, the field must have been blank in all.
    """
    if blank is not _ABSENT:
        now, then = ([record for record in side if field in record] for side in (now, then))
    were_blank = [record.get(field, _ABSENT) == blank for record in then]
    if len(now) == len(then) or all(were_blank):
        for record, was_blank in zip(now, cycle(were_blank)):
            if was_blank and blank is _ABSENT:
                record.pop(field, None)
            elif was_blank:
                record[field] = blank


def entry_from_format_1(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Bring a baseline's entry to format 2. An overlap's lifetimes bound the steps that it had."""
    known = {"missed_by": entry.get("amount", 0)}
    lives = _TWO_LIFETIMES.fullmatch(entry.get("at", {}).get("steps", ""))
    if entry["rule"] == "alloc.overlap" and lives:
        first = max(map(int, lives.group(1, 3)))
        ends = [int(last) for last in lives.group(2, 4) if last != "end"]
        known |= {"shared_steps": min(ends) - first + 1} if ends and min(ends) >= first else {}
    what = entry["what"]
    for then, now in _REWORDED.items():
        what = re.sub(then, now, what)
    return {**entry, "what": excerpt(what, 10_000), "amounts": known, "older": True}


def fault_in_format_1(fault: Identity) -> Identity:
    """Leave out what tells a fault's module from the others, which format 1 did not record."""
    return fault._replace(at=tuple(e for e in fault.at if e[0] not in ("module", "arguments")))
