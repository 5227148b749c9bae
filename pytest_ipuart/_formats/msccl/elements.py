"""Parse a schedule's XML into records, and check it against the XSD in the same pass."""

import re
from contextlib import suppress
from operator import itemgetter
from sys import intern
from typing import Any, NamedTuple

import msgspec

from ..._core import limits
from ..._core.findings import CORRECT_IT, UNREADABLE, Finding, InputError
from ..._core.text import merge_markers
from ..._core.wording import excerpt
from ..._kinds.collective.schedules.records import Block, Gpu, Header, Step
from . import xsd
from .markup import Excerpt

_CHILD_OF = {"algo": "gpu", "gpu": "tb", "tb": "step", "step": None}
_FROM_TAG_TO_TAG = re.compile("<[^<]*|[^<]+")
_Attributes = dict[str, str]
# Between its place and its line, a step's fields are its attributes.
_step_attributes = itemgetter(*Step._fields[2:-1])


class Parsed(NamedTuple):
    header: Header
    gpus: tuple[Gpu, ...]
    stray_text: list[Excerpt]


def parse(xml: str) -> Parsed:
    from lxml import etree

    builder = _Builder()
    parser: Any = etree.XMLParser(target=builder, schema=xsd.validator(), **xsd.SAFE_PARSING)  # type: ignore[arg-type]
    # Only bad input is parsed again, as a tree, to word what is wrong with it.
    with suppress(etree.XMLSyntaxError, KeyError, ValueError, msgspec.ValidationError):
        # libxml2 keeps no line above 65,535, so tags are fed one by one and we count.
        for piece in _FROM_TAG_TO_TAG.findall(xml):
            parser.feed(piece)
            builder.line += piece.count("\n")
        parsed: Parsed = parser.close()
        if not parser.feed_error_log.filter_from_errors():
            return parsed
    try:
        raise InputError(*xsd.explain(xml) or [_TOO_LONG])
    except etree.XMLSyntaxError as error:
        raise InputError(_syntax_error(xml, error)) from None


_TOO_LONG = UNREADABLE.finding("a tag or a number is too long to be read", cure=CORRECT_IT)


def _syntax_error(xml: str, error: Any) -> Finding:
    from lxml import etree

    if marker := merge_markers(xml):
        return marker
    if not xml.removesuffix(">").rstrip().endswith("</algo"):
        return UNREADABLE.finding("the XML is cut short", line=error.lineno)
    is_entity = error.code == etree.ErrorTypes.ERR_UNDECLARED_ENTITY
    cause = "undefined entity" if is_entity else excerpt(error.msg)
    return UNREADABLE.finding(f"not well-formed XML: {cause}", line=error.lineno, cure=CORRECT_IT)


class _Builder:
    """lxml's parser target. Like the runtimes, it skips unknown elements and all within them.

    The XSD's verdict comes last, so a missing or malformed attribute raises here first.
    """

    def __init__(self) -> None:
        self.line = 1
        self._awaited: list[str | None] = ["algo"]
        """For the document and each open element, the tag of the children that count, if any."""
        self._stray_text: list[Excerpt] = []
        self._header: Header
        self._place: tuple[int, int]
        self._gpus: list[Gpu] = []
        self._blocks: list[Block] = []
        self._steps: list[tuple[int | str, ...]] = []
        """Those of the open block, with their numbers still as text."""

    def start(self, tag: str, attributes: _Attributes) -> None:
        awaited = self._awaited
        if tag != awaited[-1]:
            if len(awaited) > limits.NESTING:
                what = "the XML is nested too deeply"
                raise limits.beyond(what, limits.NESTING, "levels", self.line)
            awaited.append(None)
            return
        awaited.append(_CHILD_OF[tag])
        if tag == "step":
            attributes["type"] = intern(attributes["type"])
            self._steps.append(self._place + _step_attributes(attributes) + (self.line,))
        elif tag == "tb":
            self._blocks.append(block := _block(self._gpus[-1], attributes, self.line))
            self._place = (block.gpu, block.id)
        elif tag == "gpu":
            self._gpus.append(_gpu(attributes, self.line))
        else:
            self._header = _header(attributes, self.line)

    def end(self, tag: str) -> None:
        if not self._awaited.pop():
            return
        if tag == "tb":
            steps = msgspec.convert(self._steps, tuple[Step, ...], strict=False)
            self._blocks[-1] = self._blocks[-1]._replace(steps=steps)
            self._steps.clear()
        elif tag == "gpu":
            self._gpus[-1] = self._gpus[-1]._replace(blocks=tuple(self._blocks))
            self._blocks.clear()

    def data(self, text: str) -> None:
        if not text.isspace() and self._awaited[-1]:
            self._stray_text.append(Excerpt(self.line, text.strip()))

    def close(self) -> Parsed | None:
        """Return what was parsed, or None if an error came before the header."""
        if not hasattr(self, "_header"):
            return None
        # lxml's parser lies in a cycle, so all that stays here waits for the garbage collector.
        gpus, self._gpus = tuple(self._gpus), []
        return Parsed(self._header, gpus, self._stray_text)


def _header(attributes: _Attributes, line: int) -> Header:
    def optional(name: str) -> int | None:
        return int(attributes[name]) if name in attributes else None

    return Header(
        name=attributes.get("name"),
        coll=attributes.get("coll"),
        proto=attributes["proto"],
        ngpus=int(attributes["ngpus"]),
        nchunksperloop=int(attributes["nchunksperloop"]),
        nchannels=int(attributes["nchannels"]),
        inplace=attributes["inplace"] == "1",
        outofplace=attributes["outofplace"] == "1" if "outofplace" in attributes else None,
        min_bytes=optional("minBytes"),
        max_bytes=optional("maxBytes"),
        nthreads=optional("nthreads"),
        line=line,
    )


def _gpu(attributes: _Attributes, line: int) -> Gpu:
    return Gpu(
        id=int(attributes["id"]),
        i_chunks=int(attributes["i_chunks"]),
        o_chunks=int(attributes["o_chunks"]),
        s_chunks=int(attributes["s_chunks"]),
        line=line,
        blocks=(),
    )


def _block(gpu: Gpu, attributes: _Attributes, line: int) -> Block:
    return Block(
        gpu=gpu.id,
        id=int(attributes["id"]),
        send=int(attributes["send"]),
        recv=int(attributes["recv"]),
        chan=int(attributes["chan"]),
        line=line,
        steps=(),
    )
