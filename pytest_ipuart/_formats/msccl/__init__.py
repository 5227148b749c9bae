"""MSCCL's XML, in the dialects of all three runtimes."""

import codecs
from typing import Any

from ..._core.division import Division
from ..._core.findings import SALVAGED, Finding
from ..._core.format import Format, Options
from ..._core.source import Source
from ..._core.wording import count, excerpt, listing
from ..._kinds.collective import rules
from ..._kinds.collective.model import FACT_NAMES
from ..._kinds.collective.schedules import dividing
from ..._kinds.collective.schedules.model import Schedule
from ..._kinds.collective.schedules.records import Gpu, Header
from ..._kinds.collective.schedules.runtimes import LOOSEST, RUNTIMES, Runtime
from ..._kinds.collective.size_limits import refuse_beyond_limits
from . import elements, markup, writing
from .markup import Excerpt

_PLAIN_XML = 'Write bare ASCII tags, one on a line, with single spaces and name="value".'


def recognise(source: Source) -> bool:
    return markup.find_root(source.opening) is not None


def resembles(source: Source) -> str | None:
    if markup.is_embedded(source.opening):
        return "it holds a schedule, but inside another document or after 64 kB of other text"
    return None


def read(source: Source, options: Options) -> Schedule:
    xml, outside = markup.extract(source.text)
    parsed = elements.parse(xml)
    header, gpus = parsed.header, parsed.gpus
    _refuse_beyond_limits(header, gpus)
    runtime = RUNTIMES.get(options.get("runtime", ""), LOOSEST)
    if runtime.is_original and not header.placements:
        header = header._replace(outofplace=None)  # this runtime ignores the attribute
    dropped = sorted(outside + parsed.stray_text)
    notes = [_salvaged(dropped)] if dropped else []
    notes += [
        rules.STRUCTURE.finding(
            f"{runtime.name} cannot read a file with {what}", line=line, cure=_PLAIN_XML
        )
        for line, what in _unreadable_by(runtime, source, dropped)
    ]
    return Schedule(
        header, gpus, _runtime=runtime, _notes=tuple(notes), _max_bytes=options.get("max_bytes")
    )


def divide(source: Source, schedule: Schedule, finding: Finding) -> Division[dividing.Piece]:
    return dividing.divide(schedule, finding, writing.to_xml)


def _salvaged(dropped: list[Excerpt]) -> Finding:
    pieces = dict.fromkeys(" ".join(dict.fromkeys(junk.text.split())) for junk in dropped)
    quoted = listing([f"'{excerpt(piece, 60)}'" for piece in pieces], 3)
    message = f"dropped text outside the tags in {count(len(dropped), 'place')}: {quoted}"
    cure = "Leave only the XML in the file, with no other output: no runtime would load this one."
    return SALVAGED.finding(message, line=dropped[0].line, cure=cure)


def _unreadable_by(runtime: Runtime, source: Source, dropped: list[Excerpt]) -> list[Excerpt]:
    if runtime is LOOSEST:
        return []
    faults = []
    if b"\0" in source.start or source.start.startswith(codecs.BOM_UTF8):
        faults.append(Excerpt(1, "a byte-order mark or wide characters"))
    ignored = {"outofplace"} if runtime.is_original else {"name", "nthreads"}
    faults += markup.lexer_faults(source.text, ignored)
    if dropped:
        faults.append(Excerpt(dropped[0].line, "text outside the tags"))
    return faults


def _refuse_beyond_limits(header: Header, gpus: tuple[Gpu, ...]) -> None:
    chunks = header.nchunksperloop * (header.ngpus if header.coll in ("gather", "scatter") else 1)
    largest = max([chunks, *(max(gpu.i_chunks, gpu.o_chunks, gpu.s_chunks) for gpu in gpus)])
    refuse_beyond_limits(max(header.ngpus, len(gpus)), largest, header.ngpus * chunks, header.line)


FORMAT = Format[Any](
    name="msccl",
    kind="collective",
    recognise=recognise,
    read=read,
    resembles=resembles,
    facts=FACT_NAMES,
    divide=divide,
)
