"""Findings as GitHub Actions annotations."""

from collections import Counter
from collections.abc import Sequence

from .._core.findings import Finding
from .._core.wording import inert
from .._policy.verdict import Checked
from .findings import cure, cut, opening

_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(results: Sequence[Checked]) -> list[str]:
    """Annotate the findings, every file's first before any second, as GitHub keeps ten a severity.

    Among those, the rare rule leads, as one fault on every tile would hide all others.
    """
    files = Counter(rule for each in results for rule in {f.rule for f in each.findings})
    ranked = []
    for checked in results:
        turns, path = Counter[str](), checked.made_from or checked.path
        unknown = (finding for finding in checked.findings if not finding.is_known)
        for finding in sorted(unknown, key=lambda finding: finding.waiver is not None):
            turns[finding.severity] += 1
            is_waived = finding.waiver is not None
            rank = finding.severity != "error", is_waived, turns[finding.severity]
            ranked.append(((*rank, files[finding.rule]), _annotation(path, finding)))
    return [line for _, line in sorted(ranked, key=lambda pair: pair[0])]


def _annotation(path: str, finding: Finding) -> str:
    properties = {"file": path, "line": str(finding.line or 1), "title": finding.rule}
    stated = ",".join(
        f"{key}={inert(value.translate(_PROPERTY))}" for key, value in properties.items()
    )
    details = finding.message.split("\n")[1:]
    lines = [opening(finding), *cut(details, 20, verbose=False), cure(finding)]
    message = "\n".join(inert(line) for line in lines if line)
    return f"::{finding.severity} {stated}::{message.translate(_MESSAGE)}"


def notice(text: str) -> str:
    return f"::warning title=ipuart::{inert(text).translate(_MESSAGE)}"
