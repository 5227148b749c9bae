"""Which lines deserve colour. Callers decide whether the terminal takes any."""

import re

_STYLES = (
    (re.compile(r"\S.*?: error \w+\.\w+: |errors in |drift in "), "red"),
    (re.compile(r"\s*\S.*?: warning \w+\.\w+: |warnings in |tolerated drift in "), "yellow"),
    (re.compile(r"\s*next: "), "cyan"),
    (re.compile(r"\S.*: ok \(|accepted drift in "), "green"),
)
_CODES = {"red": 31, "green": 32, "yellow": 33, "cyan": 36}


def colour_of(line: str) -> str | None:
    return next((colour for pattern, colour in _STYLES if pattern.match(line)), None)


def painted(line: str) -> str:
    colour = colour_of(line)
    return f"\x1b[{_CODES[colour]}m{line}\x1b[0m" if colour else line
