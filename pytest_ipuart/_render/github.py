"""Findings as GitHub Actions annotations."""

from .._core.findings import Finding
from .._core.wording import inert
from .findings import cure, cut, opening

_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(path: str, finding: Finding) -> str:
    properties = {"file": path, "line": str(finding.line or 1), "title": finding.rule}
    stated = ",".join(
        f"{key}={inert(value.translate(_PROPERTY))}" for key, value in properties.items()
    )
    details = finding.message.split("\n")[1:]
    lines = [opening(finding), *cut(details, 20, verbose=False), cure(finding)]
    return f"::{finding.severity} {stated}::" + "\n".join(
        map(inert, filter(None, lines))
    ).translate(_MESSAGE)


def notice(text: str) -> str:
    return f"::warning title=ipuart::{inert(text).translate(_MESSAGE)}"
