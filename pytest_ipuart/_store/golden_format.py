"""The golden file format: JSON, with one record a line."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import orjson

from .. import _formats
from .._core import jsontext, schema
from .._core.artifact import Artifact
from .._core.facts import Facts
from .._core.findings import SCHEMA, InputError
from .._core.form import Form, Record
from .._core.source import open_source

VERSION = 1
SUFFIX = ".golden"
SCHEMA_FILE = schema.SCHEMAS / "golden.schema.json"
_MARK = "ipuart_golden"
_OPENING = f'{{"{_MARK}"'
_VERSION_KEY = re.compile(rf'"{_MARK}"\s*+(?::\s*+(?!\{{)|\Z)')  # a schema names it too
_VERSIONED = f"{_OPENING}: {VERSION}, ".encode()
_OPENING_OF_SET = _VERSIONED + b'"set": ['
_FACTS_LINE = re.compile(rb'"kind": ("[^"]*"),\r?\n"facts": (\{.*\}),\r?\n')
_OPENING_OF_ONE = re.compile(re.escape(_VERSIONED) + _FACTS_LINE.pattern)


class NewerFormatError(InputError):
    """Unlike a corrupt golden, this one is never overwritten."""


class Measured(NamedTuple):
    """The facts of an artifact, or of one part of it, as its golden would hold them."""

    kind: str
    facts: Facts

    @property
    def is_cut_short(self) -> bool:
        kind = _formats.kind_named(self.kind)
        return bool(kind and kind.is_cut_short(self.facts))


class Member(NamedTuple):
    """One artifact in a golden. With a digest it is brief, and its form has facts only."""

    kind: str
    form: Form
    digest: str | None = None

    @property
    def measured(self) -> list[Measured]:
        """The facts of each of its parts, which count toward a build's totals."""
        kind = _formats.kind_named(self.kind)
        parts = kind.parts(self.form) if kind and kind.parts else ()
        return [Measured(self.kind, facts) for facts in parts or [self.form.facts]]

    def brief(self) -> "Member":
        from hashlib import sha256

        content = [self.kind, dict(self.form.facts), dict(self.form.sections)]
        digest = (
            self.digest or sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()
        )
        return Member(self.kind, Form(self.form.facts, {}), digest)


def member_of(artifact: Artifact, form: Form) -> Member:
    return Member(artifact.kind, form)


def is_current(members: Sequence[Member]) -> bool:
    """Whether today's readers recorded these, so that an update has nothing to add to them."""
    return True


def is_golden(head: str) -> bool:
    start = head.lstrip()
    if len(start) > 4 and start.startswith(_OPENING[: len(start)]):
        return True  # as we write it, however it goes on or breaks off
    # A formatter that sorts keys puts the facts first.
    return start.startswith(("{", "<<<<<<<")) and bool(_VERSION_KEY.search(start, 0, 2000))


def is_golden_file(path: Path) -> bool:
    """Other tools name their files .golden too."""
    try:
        source = open_source(path)
    except InputError:
        return False
    return source is not None and is_golden(source.head)


def may_be_golden_file(path: Path) -> bool:
    """Also one of which too little can be read to tell that it is another tool's."""
    try:
        source = open_source(path)
    except InputError:
        return os.path.lexists(path)
    if source is None:
        return False
    start = source.head.strip("\0 \t\r\n")
    return is_golden(start) or _OPENING.startswith(start) or source.is_lfs_pointer


def dump(members: Sequence[Member]) -> bytes:
    bodies = sorted(set(map(_body, members)))
    if len(bodies) == 1:
        return _VERSIONED + bodies[0] + b"}\n"
    return _OPENING_OF_SET + b"\n{" + b"},\n{".join(bodies) + b"}\n]}\n"


def _body(member: Member) -> bytes:
    head = b'"kind": %b,\n"facts": %b,\n' % (
        orjson.dumps(member.kind),
        orjson.dumps(dict(member.form.facts)),
    )
    if member.digest:
        return head + b'"digest": "%b"\n' % member.digest.encode()
    sections = [
        b"%b: %b" % (orjson.dumps(name), _one_a_line(records))
        for name, records in member.form.sections.items()
    ]
    return head + b'"sections": {\n' + b",\n".join(sections) + b"\n}"


def _one_a_line(records: Sequence[Record]) -> bytes:
    if not records:
        return b"[]"
    # Splitting one dump is faster than many, unless a record itself holds the separator.
    lines = orjson.dumps(records)[1:-1].replace(b"},{", b"},\n{")
    if lines.count(b"\n") != len(records) - 1:
        lines = b",\n".join(map(orjson.dumps, records))
    return b"[\n%b\n]" % lines


def parse(text: str) -> list[Member]:
    validate(text)
    return members_in(text)  # read again, as a fact of 1.0 must stay a float


def validate(text: str) -> None:
    document = jsontext.parse(text)
    if newer := schema.too_new(document, _MARK, VERSION):
        raise NewerFormatError(SCHEMA.finding(newer, line=1))
    schema.validate(document, SCHEMA_FILE)


def members_in(text: str | bytes) -> list[Member]:
    """For a text that ``dump`` wrote, or that ``validate`` has passed."""
    document = orjson.loads(text)
    return [
        Member(entry["kind"], Form(entry["facts"], entry.get("sections", {})), entry.get("digest"))
        for entry in document.get("set", [document])
    ]


def facts_in(content: bytes) -> list[Measured] | None:
    """Each member's facts, from their lines alone. None unless it is laid out as by ``dump``."""
    if content.startswith(_OPENING_OF_SET) and b"\n<<<<<<<" not in content:
        lines = _FACTS_LINE.findall(content)
    elif found := _OPENING_OF_ONE.match(content):
        lines = [found.groups()]
    else:
        return None
    try:
        return [Measured(*map(orjson.loads, line)) for line in lines] or None
    except orjson.JSONDecodeError:
        return None


def joined(texts: Sequence[bytes], *, is_brief: bool = False) -> bytes:
    """One golden that holds what all of these hold."""
    if len(texts) == 1 and not is_brief:
        return texts[0]
    members = [member for text in texts for member in members_in(text)]
    return dump([member.brief() for member in members] if is_brief else members)
