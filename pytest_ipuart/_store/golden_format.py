"""The golden file format: JSON, with one record a line."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from .. import _formats
from .._core import jsontext, schema
from .._core.artifact import Artifact
from .._core.facts import Facts
from .._core.findings import SCHEMA, InputError
from .._core.form import Form, Texts
from .._core.jsontext import encode
from .._core.secrecy import masked_within
from .._core.source import head_of, open_source
from .._core.wording import excerpt
from . import older
from .older import Reader

VERSION = 2
SCHEMA_FILE = schema.SCHEMAS / "golden.schema.json"
_MARK = "ipuart_golden"
_OPENING = f'{{"{_MARK}"'
_VERSION_KEY = re.compile(rf'"{_MARK}"\s*+(?::\s*+(?!\{{)|\Z)')  # a schema names it too
_VERSIONED = f"{_OPENING}: {VERSION}, ".encode()
_READER = re.compile(r"(.+)/([1-9][0-9]{0,8})")
_ANY_VERSION = re.compile(rb'%b: [1-%d], ("set": \[)?' % (re.escape(_OPENING).encode(), VERSION))
_KIND_AND_FACTS = re.compile(rb'"kind": ("[^"]*"),.*\n"facts": (\{.*\}),\r?\n')


class NewerFormatError(InputError):
    """A later release wrote the golden. Unlike a corrupt one, it is never overwritten."""


class Measured(NamedTuple):
    """The facts of an artifact, or of one part of it, as its golden would hold them."""

    kind: str
    facts: Facts
    part: str = ""
    """Which part it is, if the artifact has several."""

    @property
    def is_cut_short(self) -> bool:
        kind = _formats.kind_named(self.kind)
        return bool(kind and kind.cut_short_fact and self.facts.get(kind.cut_short_fact))


@dataclass(frozen=True)
class Member:
    """One artifact in a golden. With a digest it is brief, and its form has facts only."""

    kind: str
    form: Form
    reader: Reader = field(compare=False)
    """It plays no part in equality or in the digest, as two formats can say the same thing."""
    digest: str | None = None

    @property
    def measured(self) -> list[Measured]:
        """The facts of each of its parts, which count toward a build's totals."""
        kind = _formats.kind_named(self.kind)
        parts = kind.parts(self.form) if kind and kind.parts else {}
        several = [Measured(self.kind, facts, name) for name, facts in parts.items()]
        return several or [Measured(self.kind, self.form.facts)]

    @property
    def has_unrecorded_parts(self) -> bool:
        """Whether it is brief, and counts several parts, of which its facts describe only one."""
        facts = self.form.facts.items() if self.digest else ()
        return any(_formats.fact_of(self.kind, name).counts_parts and n != 1 for name, n in facts)

    def brief(self) -> "Member":
        from hashlib import sha256

        content = [self.kind, dict(self.form.facts), dict(self.form.sections)]
        digest = self.digest or sha256(jsontext.encode_for_digest(content)).hexdigest()
        return replace(self, form=Form(self.form.facts, {}), digest=digest)


def member_of(artifact: Artifact, form: Form) -> Member:
    """Pair a form with its reader. An artifact that a program built has its kind's name for one."""
    reader = older.today(artifact.kind, artifact._reader or artifact.kind)
    return Member(artifact.kind, _without_secrets(artifact.kind, form), reader)


def _without_secrets(kind_name: str, form: Form) -> Form:
    kind = _formats.kind_named(kind_name)
    if not (kind and kind.quotes_text):
        return form
    return Form(masked_within(form.facts), masked_within(form.sections), form.names)


def is_current(members: Sequence[Member]) -> bool:
    """Whether today's readers recorded these, so that an update has nothing to add to them."""
    return all(
        each.reader.name and each.reader == older.today(each.kind, each.reader.name)
        for each in members
    )


def is_same(stored: bytes, fresh: bytes) -> bool:
    """Tell, without parsing, that a stored golden says just what one from ``dump`` says.

    If this is false, they may still mean the same.
    """
    return stored == fresh or stored.replace(b"\r\n", b"\n") in (fresh, older.in_format_1(fresh))


def is_golden(head: str) -> bool:
    start = head.lstrip()
    if len(start) > 4 and start.startswith(_OPENING[: len(start)]):
        return True  # as we write it, however it goes on or breaks off
    # A formatter that sorts keys puts the facts first.
    return start.startswith(("{", "<<<<<<<")) and bool(_VERSION_KEY.search(start, 0, 2000))


def is_golden_file(path: Path) -> bool:
    """Whether a file is one of our goldens. Other tools name their files .golden too."""
    return is_golden(head_of(path))


def may_be_golden_file(path: Path) -> bool:
    """Whether a file is one of our goldens, or too damaged to tell that it is another tool's."""
    try:
        source = open_source(path)
    except InputError:
        return os.path.lexists(path)
    if source is None:
        return False
    start = source.head.strip("\0 \t\r\n")
    return is_golden(start) or _OPENING.startswith(start) or source.is_lfs_pointer


def dump(members: Sequence[Member]) -> bytes:
    """Write a golden. Members that mean the same are written once, and in a fixed order."""
    in_order = sorted(members, key=lambda each: (each.reader, sorted(each.form.names.items())))
    distinct = {(member.kind, _content(member)): member for member in in_order}
    bodies = [
        b'"kind": %b, "reader": %b,\n%b%b'
        % (encode(kind), encode("{}/{}".format(*member.reader)), content, _names(member.form.names))
        for (kind, content), member in sorted(distinct.items())
    ]
    if len(bodies) == 1:
        return _VERSIONED + bodies[0] + b"}\n"
    return _VERSIONED + b'"set": [\n{' + b"},\n{".join(bodies) + b"}\n]}\n"


def _content(member: Member) -> bytes:
    facts = b'"facts": %b,\n' % encode(dict(member.form.facts))
    if member.digest:
        return facts + b'"digest": "%b"\n' % member.digest.encode()
    return facts + b'"sections": ' + _lists(member.form.sections)


def _names(names: Texts) -> bytes:
    return b',\n"names": ' + _lists(names) if names else b""


def _lists(lists: Mapping[str, Sequence[Any]]) -> bytes:
    each = (b"%b: %b" % (encode(name), _one_a_line(items)) for name, items in lists.items())
    return b"{\n%b\n}" % b",\n".join(each)


def _one_a_line(records: Sequence[Any]) -> bytes:
    if not records:
        return b"[]"
    # Splitting one dump is faster than many, unless a record itself holds the separator.
    lines = encode(records)[1:-1].replace(b"},{", b"},\n{")
    if lines.count(b"\n") != len(records) - 1:
        lines = b",\n".join(map(encode, records))
    return b"[\n%b\n]" % lines


def parse(text: str) -> list[Member]:
    """Read a golden. Raises InputError if it is corrupt, and NewerFormatError if it is too new."""
    document = jsontext.parse(text)
    if newer := schema.too_new(document, _MARK, VERSION) or _newer_reader(document):
        raise NewerFormatError(SCHEMA.finding(newer, line=1))
    schema.validate(document, SCHEMA_FILE)
    members = members_in(text)  # read again, as a fact of 1.0 must stay a float
    return [replace(each, form=_without_secrets(each.kind, each.form)) for each in members]


def _newer_reader(document: Any) -> str | None:
    """Say which reader is newer than ours. The schema comes after, as it lacks their new fields."""
    entries = document.get("set", [document]) if isinstance(document, dict) else None
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict) and (named := _READER.match(str(entry.get("reader")))):
            ours = older.today(str(entry.get("kind")), named[1]).revision
            if int(named[2]) > ours:
                reader = f"revision {named[2]} of the reader {excerpt(named[1])}"
                return f"it is from {reader}, newer than {ours}; upgrade pytest-ipuart"
    return None


def members_in(text: str | bytes) -> list[Member]:
    """Read a text that ``dump`` wrote, or that ``parse`` has validated."""
    document = msgspec.json.decode(text)
    return [
        Member(
            entry["kind"],
            Form(entry["facts"], entry.get("sections", {}), entry.get("names", {})),
            _reader_of(entry),
            entry.get("digest"),
        )
        for entry in document.get("set", [document])
    ]


def _reader_of(entry: Mapping[str, Any]) -> Reader:
    if "reader" not in entry:
        return older.reader_in_format_1(entry["kind"], entry["facts"])
    name, _, revision = entry["reader"].rpartition("/")
    return Reader(name, int(revision))


def facts_in(content: bytes) -> list[Measured] | None:
    """Read each member's facts from their lines alone. None if its layout or parts need more."""
    opening = _ANY_VERSION.match(content)
    if opening and opening[1] and b"\n<<<<<<<" not in content:
        lines = _KIND_AND_FACTS.findall(content)
    elif opening and (found := _KIND_AND_FACTS.match(content, opening.end())):
        lines = [found.groups()]
    else:
        return None
    try:
        members = [Measured(*map(msgspec.json.decode, line)) for line in lines]
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    kinds = (_formats.kind_named(each.kind) for each in members)
    return members if members and not any(kind and kind.parts for kind in kinds) else None
