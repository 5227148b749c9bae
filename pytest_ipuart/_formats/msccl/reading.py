"""From a file of XML to a schedule, with what a runtime could not read of it."""

import codecs

from ..._core.findings import SALVAGED, Finding
from ..._core.format import Options
from ..._core.source import Source
from ..._core.wording import count, excerpt, listing
from ..._kinds.collective import rules
from ..._kinds.collective.schedules.model import Schedule
from ..._kinds.collective.schedules.records import Gpu, Header
from ..._kinds.collective.schedules.runtimes import LOOSEST, RUNTIMES, Runtime
from ..._kinds.collective.size_limits import refuse_beyond_limits
from . import elements, markup
from .markup import Excerpt

_PLAIN_XML = 'Write bare ASCII tags, one on a line, with single spaces and name="value".'


def schedule_of(source: Source, options: Options) -> Schedule:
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
