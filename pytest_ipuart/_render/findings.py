"""Findings as lines for a terminal."""

from collections.abc import Iterator, Sequence

from .. import _kinds
from .._core.findings import Finding
from .._core.groups import group_by
from .._core.wording import count, inert
from . import tone
from .tone import Toned

SEE_ALL = "-v shows all"
_PER_RULE = 3
_DETAIL_LINES = 10


def cut(lines: Sequence[str], limit: int, *, verbose: bool, noun: str = "more line") -> list[str]:
    if verbose or len(lines) <= limit + 1:
        return list(lines)
    return [*lines[:limit], f"... {count(len(lines) - limit, noun)} ({SEE_ALL})"]


def opening(finding: Finding) -> str:
    """The message's first line, after its place unless it names that itself."""
    first = finding.message.partition("\n")[0]
    return f"{finding.where}: {first}" if finding.where and finding.where not in first else first


def headline(path: str, finding: Finding) -> str:
    place = f"{path}:{finding.line}" if finding.line else path
    line = inert(f"{place}: {finding.severity} {finding.rule}: {opening(finding)}")
    return Toned(line, tone.OF_SEVERITY.get(finding.severity, tone.DOUBTFUL))


def cure(finding: Finding) -> str:
    rule = _kinds.rule_named(finding.rule)
    return finding.cure or (rule.cure if rule else "")


def finding_lines(
    path: str, findings: Sequence[Finding], *, verbose: bool = False
) -> Iterator[str]:
    for rule, group in group_by(findings, lambda finding: finding.rule).items():
        # Each failed expectation is a matter of its own.
        limit = len(group) if verbose else _PER_RULE * (3 if rule == "expect.failed" else 1)
        for finding in group[:limit]:
            yield headline(path, finding)
            details = cut(finding.message.split("\n")[1:], _DETAIL_LINES, verbose=verbose)
            yield from (f"    {inert(line)}" for line in details)
        if len(group) > limit:
            yield f"    ... {len(group) - limit:,} more of {rule} ({SEE_ALL})"
        for advice in filter(None, dict.fromkeys(map(cure, group[:limit]))):
            yield Toned(f"    next: {inert(advice)}", tone.ADVICE)
