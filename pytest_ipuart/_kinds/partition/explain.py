"""Putting fallbacks, fatals and gaps in a log into words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..._core.groups import group_by, most_first
from ..._core.wording import count, excerpt, listing
from .masking import mask
from .records import OP, Compilation, Fallback, is_follower, why_nothing_is_offloaded

VERBOSE = "set the session's log_severity_level to 1"
REPORT = "set XLNX_ONNX_EP_REPORT_FILE and check that report"
NO_CACHE = "turn the cache off with XLNX_ENABLE_CACHE=0"


def why_unknown(run: Compilation) -> str:
    """Why a figure is missing, and what would make it known."""
    if run.ending == "truncated":
        return "the log is cut short; capture the whole run"
    if idle := why_nothing_is_offloaded(run):
        return idle
    if run.listing == "report":
        return "a report does not hold it; check the compiler's log"
    if run.providers is not None and run.devices is None:
        return f"node placements count a whole subgraph as one node; {REPORT}"
    if run.listing is None and run.devices is None:
        return (
            f"no compiler run or summary is logged, as after a cache hit; {NO_CACHE}, or {REPORT}"
        )
    if run.listing is None:
        return f"only a summary is logged; {VERBOSE} and {NO_CACHE}, or {REPORT}"
    if run.devices is None and run.verbose:
        return (
            f"XIR counts give no share, and no summary follows; keep stdout in order, or {REPORT}"
        )
    return f"the log level may hide it; {VERBOSE}, or {REPORT}"


def background(run: Compilation) -> list[str]:
    idle = why_nothing_is_offloaded(run)
    return [
        *([f"nothing runs on the accelerator: {idle}"] if idle else []),
        *breakdown(run.fallbacks),
    ]


def by_reason(fallbacks: Iterable[Fallback]) -> list[tuple[str, list[Fallback]]]:
    """The largest group first."""
    groups = group_by(fallbacks, lambda fallback: mask(fallback.reason))
    return sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))


def tally(types: Counter[str]) -> str:
    return listing([f"{number:,} {excerpt(name, 40)}" for name, number in most_first(types)], 6)


def breakdown(fallbacks: Sequence[Fallback]) -> list[str]:
    followers = Counter(f.type for f in fallbacks if is_follower(f.type))
    lines = []
    for reason, group in by_reason(f for f in fallbacks if not is_follower(f.type)):
        types = Counter(fallback.type for fallback in group)
        example = max(group, key=lambda fallback: types[fallback.type])
        line = f", line {example.line}" if example.line else ""
        lines += [
            f"{len(group):,} on the CPU: {excerpt(reason, 200) or 'no reason is given'}",
            f"  {tally(types)}; such as {excerpt(example.name, 80) or 'an unnamed node'}{line}",
        ]
    if followers:
        what = count(followers.total(), "constant or conversion", "constants and conversions")
        lines.append(f"{what} on the CPU, following other operators: {tally(followers)}")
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
