"""Putting fallbacks, fatals and gaps in a log into words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import nsmallest
from typing import NamedTuple

from ..._core.groups import group_by, most_first
from ..._core.wording import count, excerpt, listing
from .masking import mask
from .operators import is_follower
from .providers import CPU_PROVIDER, LOG_PLACEMENTS, VITIS_PROVIDER, provider, short_name
from .records import (
    OP,
    Compilation,
    Fallback,
    Session,
    lacks_cpu_list,
    named_of_counted,
    on_unknown_devices,
    why_nothing_is_offloaded,
)

VERBOSE = "set the session's log_severity_level to 1"
REPORT = "set XLNX_ONNX_EP_REPORT_FILE and check that report"
SUMMARY = f"keep its summary from stdout, or {REPORT}"
NO_CACHE = "turn the cache off with XLNX_ENABLE_CACHE=0"
RECORD = (
    'call add_session_config_entry("session.record_ep_graph_assignment_info", "1") on its options'
)
FROM_SESSION = "use partition_from_session, with session.record_ep_graph_assignment_info on"
HIDES_CPU_NODES = "Vitis AI runs some of the nodes that it takes on the CPU"
LIST_ALL_NODES = f"{LOG_PLACEMENTS}, or {FROM_SESSION}"
CPU_OR_UNKNOWN = "the CPU or a device of unknown name"
_MOST_REASONS, _MOST_EXAMPLES = 20, 3


class Gap(NamedTuple):
    """Why a figure is missing, and what would make it known."""

    cause: str
    remedy: str = ""


def why_unknown(run: Compilation) -> str:
    return "; ".join(filter(None, gap(run)))


def gap(run: Compilation) -> Gap:
    if run.is_document:
        return Gap("the document does not state it")
    if run.ending == "truncated" or lacks_cpu_list(run):
        return Gap("the log is cut short", "capture the whole run")
    if idle := why_nothing_is_offloaded(run):
        return Gap(idle)
    return _session_gap(run, run.session) if run.session else _vitis_gap(run)


def _vitis_gap(run: Compilation) -> Gap:
    if run.fatals and run.devices is None and run.listing is None:
        return Gap(f"the compiler failed on line {run.fatals[0].line}")
    if run.ending == "planned":
        return Gap("VAIML's plan is no result", f"{VERBOSE}, or check final-vaiml-pass-summary.txt")
    if run.listing == "report":
        return Gap("a report does not hold it", "check the compiler's log")
    if run.providers is not None and run.devices is None:
        return Gap("node placements count a whole subgraph as one node", REPORT)
    if run.listing is None and run.devices is None:
        cause = "no compiler run or summary is logged, as after a cache hit"
        return Gap(cause, f"{NO_CACHE}, or {REPORT}")
    if run.listing is None:
        return Gap("only a summary is logged", f"{VERBOSE} and {NO_CACHE}, or {REPORT}")
    if run.devices is None and run.verbose:
        return Gap("XIR counts give no share, and no summary follows", SUMMARY)
    return Gap("the log level may hide it", f"{VERBOSE}, or {REPORT}")


def _session_gap(run: Compilation, session: Session) -> Gap:
    placed = sorted({*(run.providers or ())} - {CPU_PROVIDER})
    if session.is_interleaved:
        cause = "threads made several sessions at once, and their messages are mixed"
        return Gap(cause, "create the sessions one after another")
    if session.is_on_providers_cpu:
        return Gap(
            "OpenVINO moved the model to its own CPU device, which the placements do not show"
        )
    if VITIS_PROVIDER in placed:
        return Gap(HIDES_CPU_NODES, REPORT)
    if session.source == "profile" and not run.providers:
        return Gap("the profile holds no run", "run the session before end_profiling()")
    if not run.providers and not session.claimed:
        if run.failures:
            line = run.failures[0].line
            return Gap(f"the log does not say what ran after the failure on line {line}")
        return Gap("the log holds no node placements", LIST_ALL_NODES)
    if not run.providers:
        return Gap("a capability line names no node", LIST_ALL_NODES)
    if session.source == "record":
        cause = "the model holds compiled subgraphs (EPContext)"
        return Gap(cause, "check the one it was compiled from")
    if fusers := [short_name(name) for name in placed if not provider(name).has_kernels]:
        return Gap(f"{excerpt(listing(fusers))} may fuse many nodes into one", FROM_SESSION)
    return Gap("the list of nodes is cut short", "keep the whole log")


def why_no_subgraphs(run: Compilation) -> str | None:
    """Explain missing subgraphs, if a document lacks a label or no source can tell them."""
    if run.unlabelled is not None:
        return (
            f"operators[{run.unlabelled}] has no `subgraph`; give one to each that is off the CPU"
        )
    if not run.session:
        return None
    counts = run.session.counts
    holders = sorted(counts.providers or ())
    names = [short_name(name) for name in holders if not provider(name).compiles]
    if names and counts.subgraphs is None:
        return f"subgraphs are not counted for {excerpt(listing(names))}; use max_cpu_ops"
    return None


def why_no_target(run: Compilation) -> str:
    if run.is_document:
        return "the document has no `target`"
    return "only Vitis AI names one; expect `provider`" if run.session else why_unknown(run)


def why_no_time(run: Compilation) -> str:
    if run.is_document:
        return "a document holds no times"
    if run.session and run.session.source == "profile":
        return "the first run is left out, so run the session at least twice"
    return "only a profile has it; set the session's enable_profiling"


def for_reasons(run: Compilation) -> str:
    """How to learn why nodes are on the CPU."""
    if not run.session:
        return "check the compiler's log"
    if run.listing == "placements" and run.session.refuser:
        return "the provider logged none, so use only_on_cpu"
    names = [*(run.facts["providers"] or ()), *filter(None, [run.session.refuser])]
    if advice := next(filter(None, (provider(name).for_reasons for name in names)), None):
        return f"{advice}, then check the log"
    whose = excerpt(listing(sorted({*map(short_name, names)}))) or "this provider"
    return f"no reasons of {whose} are read, so use only_on_cpu"


def background(run: Compilation) -> list[str]:
    idle = why_nothing_is_offloaded(run)
    unknown = on_unknown_devices(run)
    return [
        *([f"nothing runs on the accelerator: {idle}"] if idle else []),
        *([f"{unknown:,} on a device of unknown name, which may be the CPU"] if unknown else []),
        *_not_named(run),
        *breakdown(run.fallbacks or run.also_named, run),
    ]


def _not_named(run: Compilation) -> list[str]:
    """Say how many nodes a list of fallbacks lacks, so that it is not taken for the whole cause."""
    if run.is_document or run.devices is None or not run.fallbacks:
        return []
    counted = run.facts["cpu_ops"]
    if (lacking := counted - named_of_counted(run)) <= 0:
        return []
    return [f"the file does not name {lacking:,} of the {counted:,} on the CPU{see_report(run)}"]


def see_report(run: Compilation) -> str:
    """End a sentence by pointing to Vitis AI's report, unless that is the file in hand."""
    return "" if run.listing == "report" else f"; {REPORT}"


def lasting_reason(reason: str, run: Compilation) -> str:
    """Mask the paths, times and counters in a log's reason. A document means all that it says."""
    return reason if run.is_document else mask(reason)


def by_reason(fallbacks: Iterable[Fallback], run: Compilation) -> list[tuple[str, list[Fallback]]]:
    """The largest group first."""
    groups = group_by(fallbacks, lambda fallback: lasting_reason(fallback.reason, run))
    return sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))


def tally(types: Counter[str]) -> str:
    return listing([f"{number:,} {excerpt(name, 40)}" for name, number in most_first(types)], 6)


def examples(names: Sequence[str]) -> str:
    first = nsmallest(_MOST_EXAMPLES, filter(None, names))
    return ", ".join(excerpt(name, 80) for name in first) or "an unnamed node"


def noun(run: Compilation) -> str:
    return "operator" if run.is_document else "node"


def place(listed_by: str | None) -> str:
    """A refused node may yet be replaced by others that the provider takes."""
    return "refused by the provider" if listed_by == "refusals" else "on the CPU"


def place_of(fallbacks: Iterable[Fallback], run: Compilation) -> str:
    has_unlisted = not set(run.unlisted).isdisjoint(fallbacks)
    return f"on {CPU_OR_UNKNOWN}" if has_unlisted else place(run.listing)


def breakdown(fallbacks: Sequence[Fallback], run: Compilation) -> list[str]:
    where = place_of(fallbacks, run)
    followers = Counter(f.type for f in fallbacks if is_follower(f.type, run.listing))
    groups = by_reason((f for f in fallbacks if f.type not in followers), run)
    told = groups[:_MOST_REASONS] if run.is_document else groups
    lines = []
    for reason, group in told:
        types = Counter(fallback.type for fallback in group)
        example = max(group, key=lambda fallback: types[fallback.type])
        line = f", line {example.line}" if example.line else ""
        names = [each.name for each in group] if run.is_document else [example.name]
        lines += [
            f"{len(group):,} {where}: {excerpt(reason, 200) or 'no reason is given'}",
            f"  {tally(types)}; such as {examples(names)}{line}",
        ]
    if rest := [len(group) for _, group in groups[len(told) :]]:
        lines.append(f"{sum(rest):,} more {where}, for {count(len(rest), 'other reason')}")
    if followers:
        what = count(followers.total(), "constant or conversion", "constants and conversions")
        lines.append(f"{what} {where}, following other operators: {tally(followers)}")
    return lines


def fatal(text: str) -> list[str]:
    """The operator and the cause first, as the failed condition means little to a user."""
    start = text.find("xir::Op{")
    found = re.compile(OP).match(text, start) if start >= 0 else None
    if not found:
        return [excerpt(text, 400)]
    before, cause = text[:start].strip(), " ".join(text[found.end() :].split())
    lines = [
        excerpt(cause or before, 300),
        f"operator: {excerpt(found['name'])} ({excerpt(found['type'])})",
    ]
    return [*lines, excerpt(before, 200)] if before and cause else lines
