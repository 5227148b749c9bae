"""Findings as lines for a terminal."""

from collections.abc import Iterable, Iterator, Sequence

from .. import _formats
from .._core.findings import EXPECT_FAILED, Finding
from .._core.groups import group_by
from .._core.wording import count, inert
from .._policy.verdict import Checked
from . import tone

SEE_ALL = "-v shows all"
_PER_RULE = 3
_DETAIL_LINES = 10
_FILES_IN_FULL, _FILES_IN_A_LINE = 10, 40


def cut(lines: Sequence[str], limit: int, *, verbose: bool, noun: str = "more line") -> list[str]:
    if verbose or len(lines) <= limit + 1:
        return list(lines)
    return [*lines[:limit], f"... {count(len(lines) - limit, noun)} ({SEE_ALL})"]


def opening(finding: Finding) -> str:
    """The message's first line, after its place unless it names that itself."""
    first = finding.message.partition("\n")[0]
    return f"{finding.where}: {first}" if finding.where and finding.where not in first else first


def place(path: str, finding: Finding) -> str:
    return f"{path}:{finding.line}" if finding.line else path


def headline(path: str, finding: Finding) -> str:
    line = inert(f"{place(path, finding)}: {finding.severity} {finding.rule}: {opening(finding)}")
    return tone.by_severity(line, finding.severity)


def cure(finding: Finding) -> str:
    rule = _formats.rule_named(finding.rule)
    return finding.cure or (rule.cure if rule else "")


def unwaived(findings: Iterable[Finding], *, verbose: bool) -> list[Finding]:
    return [finding for finding in findings if verbose or not finding.is_excused]


def finding_lines(
    path: str, findings: Sequence[Finding], *, verbose: bool = False, said: set[str] | None = None
) -> Iterator[str]:
    """Yield one file's findings. ``said`` gathers explanations, so that none is given twice."""

    def is_news(text: str) -> bool:
        if verbose or said is None:
            return True
        was_said = text in said
        said.add(text)
        return not was_said

    for rule, group in group_by(findings, lambda finding: finding.rule).items():
        # Each failed expectation is a matter of its own.
        limit = len(group) if verbose else _PER_RULE * (3 if rule == EXPECT_FAILED.name else 1)
        if not unwaived(group, verbose=verbose):
            more = f" (and {len(group) - 1:,} more)" if group[1:] else ""
            yield tone.doubtful(headline(path, group[0]) + more)
            continue
        for finding in group[:limit]:
            yield headline(path, finding)
            details = finding.message.split("\n")[1:]
            if details and not is_news(finding.message):
                details = [f"(as explained above; {SEE_ALL})"]
            yield from (f"    {inert(e)}" for e in cut(details, _DETAIL_LINES, verbose=verbose))
        if len(group) > limit:
            yield f"    ... {len(group) - limit:,} more of {rule} ({SEE_ALL})"
        for advice in filter(None, dict.fromkeys(map(cure, group[:limit]))):
            if is_news(advice):
                yield tone.advice(f"    next: {inert(advice)}")


def flagged_lines(results: Iterable[Checked], *, verbose: bool) -> Iterator[str]:
    """Yield the findings of all files, errors first: a few files in full, then a line each."""
    shown = (c._replace(findings=tuple(unwaived(c.findings, verbose=verbose))) for c in results)
    flagged = sorted((c for c in shown if c.findings), key=lambda checked: not checked.errors)
    in_full, said = len(flagged) if verbose else _FILES_IN_FULL, set[str]()
    for checked in flagged[:in_full]:
        yield from finding_lines(checked.path, checked.findings, verbose=verbose, said=said)
    rest = [headline(checked.path, checked.findings[0]) for checked in flagged[in_full:]]
    yield from cut(rest, _FILES_IN_A_LINE, verbose=False, noun="more file")
