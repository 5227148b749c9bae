"""An evaluation as plain data: a line of JSON, and then its canonical forms as they are."""

import json
from functools import cache
from hashlib import sha256
from typing import Any

import orjson
from boltons.dictutils import FrozenDict

from ..._core.facts import Part
from ..._core.findings import Finding
from ..._core.identity import Circumstances, Identity
from ..._store.golden_format import Measured
from ..evaluation import Evaluation, Task, Wanted, cut_to
from ..recognise import Known, PassedOver


def pack(evaluation: Evaluation, task: Task) -> bytes | None:
    """None unless it would come back equal. A kind's facts may hold what JSON cannot."""
    fields = evaluation._asdict() | {"canonical": len(evaluation.canonical)}
    try:
        head = orjson.dumps([_contents(task), fields], default=_plain)
    except orjson.JSONEncodeError:
        return None
    entry = b"".join([head, b"\n", evaluation.canonical])
    return entry if unpack(entry, task) == evaluation else None


def unpack(entry: bytes, task: Task) -> Evaluation | None:
    """None if it was made for a task that asked for less."""
    head, _, forms = entry.partition(b"\n")
    contents, fields = orjson.loads(head)
    if fields["is_readable"] and not set(contents).issuperset(_contents(task)):
        return None
    length = fields["canonical"]
    fields.update(
        findings=tuple(map(_finding, fields["findings"])),
        facts=FrozenDict(fields["facts"]),
        absent_facts=frozenset(fields["absent_facts"]),
        parts=list(map(_part, fields["parts"])) or (),
        canonical=forms[:length],
        why_no_canonical=tuple(map(_finding, fields["why_no_canonical"])),
        measured=[Measured(**each) for each in fields["measured"]] or (),
    )
    return cut_to(Evaluation(**fields), task)


def pack_identity(found: Known | PassedOver) -> bytes:
    """With the standard library, as a cause may quote a name that is no valid Unicode."""
    return json.dumps(found._asdict(), default=_plain).encode()


def unpack_identity(entry: bytes) -> Known | PassedOver:
    fields = json.loads(entry)
    if "cause" in fields:
        return PassedOver(**fields)
    return Known(fields["kind"], frozenset(fields["absent_facts"]))


def _contents(task: Task) -> list[str]:
    """Names for all that an evaluation under this task holds."""
    contents = _names(task.wanted) + (["meaning"] if task.needs_meaning else [])
    if Wanted.FIGURES in task.wanted:
        contents.append(f"figures beside {sha256(task.golden or b'').hexdigest()}")
    return contents


@cache
def _names(wanted: Wanted) -> list[str]:
    if Wanted.FINDINGS in wanted:
        wanted |= Wanted.FACTS
    return [str(each.name) for each in wanted & ~Wanted.OWN_FILES]


def _plain(value: Any) -> Any:
    if isinstance(value, Finding | Identity | Part | Measured):
        return value._asdict()
    if isinstance(value, frozenset):
        return sorted(value)
    raise TypeError(type(value))


def _finding(fields: dict[str, Any]) -> Finding:
    found = Finding(**fields)
    identities = (Identity(**each | {"at": _pairs(each["at"])}) for each in fields["identities"])
    return found._replace(
        pointer=tuple(found.pointer),
        marks=(),
        remedies=(),
        behind=tuple(found.behind),
        identities=tuple(identities),
    )


def _part(fields: dict[str, Any]) -> Part:
    fields.update(shared=tuple(fields["shared"]), circumstances=_pairs(fields["circumstances"]))
    return Part(**fields)


def _pairs(circumstances: list[list[str]]) -> Circumstances:
    return tuple((name, value) for name, value in circumstances)
