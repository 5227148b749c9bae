"""Recognising and reading schedules."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any
from xml.parsers import expat

from ..._core import jsontext, limits
from ..._core.findings import SALVAGED, UNREADABLE, InputError
from ..._core.kind import Options
from ..._core.source import Source, is_plain_text
from ..._core.wording import count, excerpt, listing
from . import markup, rules
from .model import Collective
from .records import Block, Gpu, Header, Step
from .runtimes import LOOSEST, RUNTIMES

_STEP_ATTRIBUTES = itemgetter(*Step._fields[2:-1])


def recognise(source: Source) -> bool:
    return markup.find_root(source.text) is not None


def read(source: Source, options: Options) -> Collective:
    xml, dropped = markup.extract(source.text)
    builder = _Builder()
    builder.feed(xml)
    if not markup.is_valid(xml) and (findings := markup.explain(xml)):
        raise InputError(*findings)
    header, gpus = builder.schedule()
    _refuse_beyond_limits(header, gpus)

    runtime = RUNTIMES.get(options.get("runtime", ""), LOOSEST)
    if runtime.is_original and not header.placements:
        header = header._replace(outofplace=None)  # it ignores the attribute, and runs the file
    notes = []
    unlexable = (
        list(markup.lexer_faults(source.text, is_plain=is_plain_text(source)))
        if runtime.has_strict_lexer
        else []
    )
    if dropped := sorted(dropped + builder.stray_text):
        line = dropped[0][0]
        pieces = dict.fromkeys(" ".join(dict.fromkeys(junk.split())) for _, junk in dropped)
        quoted = listing([f"'{excerpt(piece, 60)}'" for piece in pieces], 3)
        message = f"dropped text outside the tags in {count(len(dropped), 'place')}: {quoted}"
        notes.append(SALVAGED.finding(message, line=line))
        if runtime is not LOOSEST:
            unlexable.append((line, "text outside the tags"))
    notes += [
        rules.STRUCTURE.finding(f"{runtime.name} cannot read a file with {what}", line=line)
        for line, what in unlexable
    ]
    return Collective(header, gpus, runtime, tuple(notes))


def _refuse_beyond_limits(header: Header, gpus: tuple[Gpu, ...]) -> None:
    chunks = header.nchunksperloop * (header.ngpus if header.coll in ("gather", "scatter") else 1)
    largest = max([chunks, *(max(gpu.i_chunks, gpu.o_chunks, gpu.s_chunks) for gpu in gpus)])
    for what, number, limit, unit in (
        ("the schedule has", max(header.ngpus, len(gpus)), limits.GPUS, "GPUs"),
        ("a buffer has", largest, limits.CHUNKS_PER_BUFFER, "chunks"),
        ("the GPUs together have", header.ngpus * chunks, limits.CHUNKS_IN_ALL, "chunks"),
    ):
        if number > limit:
            raise limits.beyond(f"{what} {number:,} {unit}", limit, unit, header.line)


class _Builder:
    """Collects the elements that the runtimes read. Unlike a tree, expat knows every line."""

    def __init__(self) -> None:
        self.stray_text: list[tuple[int, str]] = []
        self._parser = expat.ParserCreate()
        self._depth = 0
        # How many of the open elements are algo, gpu and tb, in that order.
        self._known = 0
        self._open: list[Any] = []
        self._algo: tuple[Mapping[str, str], int, list[Any]] = ({}, 0, [])

    def feed(self, xml: str) -> None:
        parser = self._parser
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        try:
            parser.Parse(xml, True)
        except expat.ExpatError as error:
            cause, line = f"not well-formed XML: {expat.ErrorString(error.code)}", error.lineno
            if marker := jsontext.merge_marker_line(xml):
                cause, line = "the file holds git merge markers", marker
            elif not xml.endswith("</algo>"):
                cause = "the XML is cut short"
            raise InputError(UNREADABLE.finding(cause, line=line)) from None
        finally:
            del self._parser  # it refers back to us, and would keep every step alive

    def schedule(self) -> tuple[Header, tuple[Gpu, ...]]:
        """Only for a document that has passed the XSD."""
        algo, line, gpus = self._algo

        def optional(name: str) -> int | None:
            return int(algo[name]) if name in algo else None

        header = Header(
            algo.get("name"),
            algo.get("coll"),
            algo["proto"],
            int(algo["ngpus"]),
            int(algo["nchunksperloop"]),
            int(algo["nchannels"]),
            algo["inplace"] == "1",
            algo["outofplace"] == "1" if "outofplace" in algo else None,
            optional("minBytes"),
            optional("maxBytes"),
            optional("nthreads"),
            line,
        )
        return header, tuple(_gpu(*element) for element in gpus)

    def _start(self, tag: str, attributes: Mapping[str, str]) -> None:
        depth = self._depth
        self._depth = depth + 1
        if depth == self._known == 3:
            if tag == "step":
                try:
                    values = _STEP_ATTRIBUTES(attributes)
                except KeyError:
                    return  # a missing attribute is for the XSD to report
                self._open[2].append((values, self._parser.CurrentLineNumber))
        elif depth == self._known and tag == ("algo", "gpu", "tb")[depth]:
            element: Any = (attributes, self._parser.CurrentLineNumber, [])
            if depth:
                self._open[-1].append(element)
            else:
                self._algo = element
            self._open.append(element[2])
            self._known += 1
        elif depth >= limits.NESTING:
            line = self._parser.CurrentLineNumber
            raise limits.beyond("the XML is nested too deeply", limits.NESTING, "levels", line)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if self._depth < self._known:
            self._known -= 1
            self._open.pop()

    def _text(self, text: str) -> None:
        if not text.isspace() and self._depth == self._known:
            self.stray_text.append((self._parser.CurrentLineNumber, text.strip()))


def _gpu(attributes: Mapping[str, str], line: int, blocks: list[Any]) -> Gpu:
    rank, i, o, s = (int(attributes[name]) for name in Gpu._fields[:4])
    return Gpu(rank, i, o, s, line, tuple(_block(rank, *element) for element in blocks))


def _block(gpu: int, attributes: Mapping[str, str], line: int, elements: list[Any]) -> Block:
    tb, send, recv, chan = (int(attributes[name]) for name in Block._fields[1:5])
    new = tuple.__new__  # far faster than the constructor, and a schedule has many steps
    steps = [
        new(
            Step,
            (
                gpu,
                tb,
                int(s),
                kind,
                src,
                int(so),
                dst,
                int(do),
                int(n),
                int(dep),
                int(deps),
                flag == "1",
                at,
            ),
        )
        for (s, kind, src, so, dst, do, n, dep, deps, flag), at in elements
    ]
    return Block(gpu, tb, send, recv, chan, line, tuple(steps))
