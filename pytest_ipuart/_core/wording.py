"""Phrases that messages share."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from .secrecy import masked

# Controls, line separators, lone surrogates and the marks that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# CI runners obey a line that starts with `::`, and `##[`, `##vso[` or `##teamcity[` anywhere.
_RUNNERS_HASH = r"(?<=#)#(?=[A-Za-z]{0,20}\[)"
_COMMAND = re.compile(rf"\A\s*+:(?=:)|{_RUNNERS_HASH}")
_FORMULA = re.compile(r"\s*+(?:[=@]|[+-](?![0-9.,]*+\Z))|[\t\r]")


def inert(text: str) -> str:
    """The text on one line, with all that a terminal or a CI runner would act on spelled out."""
    if not text.isprintable():
        text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
    return without_commands(text)


def without_commands(text: str) -> str:
    if "::" not in text and "##" not in text:
        return text
    return _COMMAND.sub(lambda found: f"{found[0][:-1]}\\x{ord(found[0][-1]):x}", text)


def inert_json(document: bytes) -> bytes:
    """The same JSON, in which no CI runner finds a command."""
    return re.sub(_RUNNERS_HASH.encode(), rb"\\u0023", document)


def inert_cell(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def excerpt(text: str, limit: int = 120) -> str:
    """Text from an artifact, with no secret, and safe and short enough to stand in a message."""
    text = masked(text)
    if len(text) > limit:
        text = f"{text[: limit * 2 // 3]}...{text[-(limit // 3) :]}"
    return inert(text)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def signed(number: int, noun: str) -> str:
    """Count a gain or a loss, as in ``+1 word``."""
    return f"{number:+,} {noun}{'s' * (abs(number) != 1)}"


def figure(value: object) -> str:
    """A fact's value as a person reads it."""
    if value is None:
        return "unknown"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list | tuple):
        return "[" + listing([figure(item) for item in value], 8) + "]"
    return excerpt(str(dict(value) if isinstance(value, dict) else value))


def addresses(start: int, end: int) -> str:
    return f"[{start:#x}, {end:#x})"


def listing(items: Sequence[str], limit: int = 5) -> str:
    if len(items) <= limit:
        return ", ".join(items)
    return f"{', '.join(items[:limit])} and {len(items) - limit:,} more"


def runs(numbers: Iterable[int], limit: int = 6) -> str:
    """Numbers with consecutive ones joined: ``0-3, 7``."""
    spans: list[list[int]] = []
    for number in sorted(set(numbers)):
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    words = [str(low) if low == high else f"{low}-{high}" for low, high in spans[:limit]]
    return ", ".join(words) + (", ..." if len(spans) > limit else "")


@lru_cache(2**16)
def natural(name: str) -> tuple[tuple[int, str], ...]:
    """A key that sorts tile-9 before tile-10. A summary sorts the same names many times."""
    parts = re.split("([0-9]+)", name)
    return tuple((len(part) if index % 2 else 0, part) for index, part in enumerate(parts))


def unknown_name(what: str, name: str, known: Iterable[str]) -> str:
    """Refuse a name, and offer the nearest one."""
    from difflib import get_close_matches

    choices = sorted(known)
    near = get_close_matches(name, choices, n=1, cutoff=0.5)
    near = [each for each in choices if each.lower() == name.lower()] or near
    advice = f"did you mean '{near[0]}'?" if near else f"known: {listing(choices, 12)}"
    return f"unknown {what} '{excerpt(name, 60)}'; {advice}"
