"""From the files of a buffer assignment to an allocation, with what they leave unchecked."""

from collections.abc import Iterator

from ..._core.facts import Facts, unanswered
from ..._core.findings import SALVAGED, UNREADABLE, Finding
from ..._core.format import Options
from ..._core.identity import Identity, amounts
from ..._core.source import Source
from ..._core.wording import count, excerpt, listing
from ..._kinds.alloc import rules
from ..._kinds.alloc.model import Alloc, Places
from ..._kinds.alloc.program import Program
from ..._kinds.alloc.records import HOST_COLOUR, NO_STEP, Memory, describe, label, on_device
from ..._kinds.alloc.usage import Usage
from . import cached, files
from .document import allocated_bytes, document_of, has_all_allocations
from .fact_names import OF_LIFETIMES, RECORDED
from .parts import DUMP_AGAIN, OPENINGS, Parts, parts_of
from .syntax import Data
from .values import ROLES, Values

_MAY_BE_CUT = (
    "the buffer assignment may be cut short, as no total of XLA's confirms it; "
    f"keep the file that ends in {files.USES} or {files.REPORT} beside it"
)
_TOO_LARGE = (
    "Make the program smaller, as with a checkpoint, a donation or more sharding, or raise "
    "`alloc.capacity` if the device has more."
)
_NO_RANGES = "the dump has no live ranges"
_WITH_ANALYSIS = (
    "Dump without --xla_dump_buffer_assignment_analysis=false, and keep the files that end in "
    f"{files.USES} and {files.LIVE_RANGES} beside this one."
)
_REPORT_IT = (
    "If these files come from one compilation, XLA placed the buffers wrongly, and results may be "
    "wrong. Try another jaxlib, and report it with this dump."
)
_CURES = {
    rule.name: _REPORT_IT for rule in (rules.RANGE, rules.ALIGNMENT, rules.OVERLAP, rules.LIFETIME)
}


def allocation_of(source: Source, options: Options) -> Alloc:
    if cached.is_from_cache(source):
        raise cached.refusal()
    parts = parts_of(source)
    document = document_of(parts)
    values = Values(document)
    usage = Usage(values.requests)
    facts = _facts(document, values, usage)
    capacity, is_whole = options.get("capacity"), has_all_allocations(document)
    lifeless = list(_without_lifetimes(values)) if parts.live_ranges else []
    return Alloc(
        requests=values.requests,
        memories=(Memory((), arenas=values.arenas),),
        state="placed",
        _places=Places("the buffer assignment"),
        _notes=(
            *_missing_parts(parts, values, source.name, is_whole=is_whole),
            *_wrong_total(parts, document),
            *lifeless,
            *_beyond_capacity(facts["total_bytes"], capacity, is_whole=is_whole),
        ),
        _program=Program(
            facts, usage, values.operations, _NO_RANGES, _CURES, has_lasting_origins=True
        ),
        _unrecorded_facts={
            "host_bytes": allocated_bytes(document) - facts["total_bytes"],
            "capacity_bytes": capacity,
            "headroom_bytes": None if capacity is None else capacity - facts["total_bytes"],
        },
        _may_be_higher=_lower_bounds(parts, is_whole=is_whole, has_all_ranges=not lifeless),
        _may_be_lower={} if is_whole else {"headroom_bytes": _MAY_BE_CUT},
    )


def _facts(document: Data, values: Values, usage: Usage) -> Facts:
    """Measure the device's memory alone, as `compiled.memory_analysis()` does."""
    arenas = on_device(values.arenas)
    facts: Data = {
        **{
            f"{role}_bytes": sum(a.size for a in arenas.values() if role in a.roles)
            for role in ROLES.values()
        },
        "total_bytes": sum(
            a["size"] for a in document["allocations"] if a["colour"] != HOST_COLOUR
        ),
        "alias_bytes": sum(arena.size for arena in arenas.values() if arena.is_donated),
        "requests": len(values.requests),
    }
    if "live_ranges" in document:
        peak, step = usage.curve(arenas).peak
        temp_peak, _ = usage.curve(n for n, a in arenas.items() if a.is_working_memory).peak
        facts |= {"peak_bytes": peak, "peak_step": step, "temp_peak_bytes": temp_peak}
        if temp_peak:
            facts["fragmentation"] = round(facts["temp_bytes"] / temp_peak, 3)
    else:
        facts |= dict.fromkeys(OF_LIFETIMES)
    return {name: facts[name] for name in RECORDED if name in facts}


def _lower_bounds(parts: Parts, *, is_whole: bool, has_all_ranges: bool) -> dict[str, str]:
    """List the facts that may be too low because something is missing, each with the cause."""
    if not is_whole:
        return dict.fromkeys((*RECORDED, "host_bytes"), _MAY_BE_CUT)
    if not parts.uses:
        cause = "the last allocation may lack values; dump the program with its uses"
        return dict.fromkeys(("requests", *OF_LIFETIMES), cause)
    cause = "some values have no live range; dump the program again"
    return {} if has_all_ranges else dict.fromkeys(("peak_bytes", "temp_peak_bytes"), cause)


def _beyond_capacity(needed: int, capacity: int | None, *, is_whole: bool) -> Iterator[Finding]:
    if capacity is None:
        return
    stated = f"`alloc.capacity` is {capacity:,}"
    if needed > capacity:
        short = needed - capacity
        message = f"the program needs {needed:,} bytes of the device's memory, and {stated}"
        finding = rules.RANGE.finding(f"{message}: {count(short, 'byte')} short", cure=_TOO_LARGE)
        extent = amounts(missed_by=short, reasons_for_doubt=int(not is_whole))
        yield finding.identified([Identity("the plan is beyond the capacity", amounts=extent)])
    elif not is_whole:
        finding = unanswered(f"{stated}, but it is unknown whether the program fits: {_MAY_BE_CUT}")
        yield finding.identified([Identity("the plan may be beyond the capacity")])


def _missing_parts(parts: Parts, values: Values, name: str, *, is_whole: bool) -> Iterator[Finding]:
    """Report what goes unchecked for want of a part, and any part that was lost.

    XLA writes both companions or neither, so a plan with one has lost the other.
    """
    if not parts.live_ranges:
        message = f"{_NO_RANGES}, so overlaps and lifetimes are not checked"
        doubt = "" if is_whole else "; if that is because it is cut short, its sizes are too low"
        finding = rules.UNDECIDED.finding(message + doubt, cure=_WITH_ANALYSIS)
        yield finding.hiding_more()
    elif lacking := values.without_uses:
        what = f"the uses of {count(lacking, 'value')}"
        message = f"the dump lacks {what}, so late reads and products in place are not checked"
        yield rules.UNDECIDED.finding(message, cure=_WITH_ANALYSIS).hiding_more()
    is_complete = parts.uses and (parts.live_ranges or parts.are_ranges_withheld)
    if (present := parts.uses or parts.live_ranges) and not is_complete:
        lost = files.LIVE_RANGES if parts.uses else files.USES
        if present.companion:
            message = f"{excerpt(f'{files.stem(name)}{lost}', 160)} is missing"
        else:
            message = f"the buffer assignment is cut short: it has no line '{OPENINGS[lost]}'"
        yield UNREADABLE.finding(message, cure=DUMP_AGAIN)


def _wrong_total(parts: Parts, document: Data) -> Iterator[Finding]:
    if parts.uses and (stated := document["total"]) != (added := allocated_bytes(document)):
        message = f"ignored the total of {stated:,} bytes, as the allocations add up to {added:,}"
        yield parts.uses.finding(SALVAGED, message)


def _without_lifetimes(values: Values) -> Iterator[Finding]:
    """Report the values that have no live range. A constant needs none, as it shares no bytes."""
    unjudged = []
    for index, request in enumerate(values.requests):
        arena = values.arenas[request.arena]
        if request.last != NO_STEP or not request.size or "constant" in arena.roles:
            continue
        if arena.is_working_memory:
            message = (
                f"{describe(request)} has no live range, so nothing keeps others off its bytes"
            )
            yield rules.MISSING.finding(
                message, label(request), line=request.line, marks=(index,), cure=DUMP_AGAIN
            ).hiding_more()
        else:
            unjudged.append(label(request))
    if unjudged:
        message = f"no overlap is checked for {count(len(unjudged), 'value')} with no live range"
        yield rules.UNDECIDED.finding(
            f"{message}: {listing(unjudged)}", cure=DUMP_AGAIN
        ).hiding_more()
