"""Masking secrets in text that goes into a message, a report, a golden or the baseline."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

_KEY = (
    r"(?:pass(?:word|wd|phrase)|secret|token|credentials?|\bauth|[-_]auth"
    r"|(?:api|access|account|auth|licen[cs]e|private|secret)[-_]?key)(?:[-_]id)?"
)
_VALUE = r"""(?:\\?"[^"\n]*+"?|'[^'\n]*+'?|[^\s"'&]++)"""
# Each pattern's group is what stands before the secret.
_PATTERNS = (
    r"(://)[^/\s]*(?=@)",
    rf"({_KEY}=|[?&;](?:sig|signature|x-\w++-signature|key|code)=){_VALUE}",
    rf"((?<!\S)--?[\w-]{{0,40}}?{_KEY} ++)(?!-){_VALUE}",
    # A tensor can be called `token` too, and is then followed by its shape.
    rf"""({_KEY}\\?["']?(?: ?: ++| = |(?<=["']):))(?=\\?["']|[^\s\[]{{6,}}+(?!\[)){_VALUE}""",
    r"(\bauthorization\W{1,6}(?:basic|token) |\bbearer )[\w.~+/=-]{6,}+",
    r"(\b)(?-i:(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|pypi-|sk-)[\w-]{20,}+"
    r"|hf_[A-Za-z0-9]{30,}+|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}+\.[\w.-]{16,}+)",
)
# Most text is a short name or a shape. Each pattern needs one of these, or a long word.
_CLUE = re.compile(r"[= :]|[\w-]{20}")
_MASK, _SHORTEST = "***", 6


def masked(text: str, known: Iterable[str] = ()) -> str:
    """Mask what a URL has before its `@`, tokens, secret-looking keys' values, and the known."""
    for secret in known:
        text = text.replace(secret, _MASK)
    for pattern in _compiled() if _CLUE.search(text) else ():
        text = pattern.sub(rf"\1{_MASK}", text)
    return text


def secrets_of(command: Sequence[str]) -> list[str]:
    """List the values of the secret-looking options and environment variables, longest first."""
    options = (word.partition("=")[::2] for word in command)
    pairs = [*options, *pairwise(command), *os.environ.items()]
    values = {value for key, value in pairs if re.search(rf"{_KEY}\Z", key, re.IGNORECASE)}
    return sorted((v for v in values if len(v) >= _SHORTEST and v[0] != "-"), key=len, reverse=True)


def masked_within(data: Any) -> Any:
    """Mask each text in lists and tables."""
    if isinstance(data, Mapping):
        return {key: masked_within(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(masked_within, data))
    return masked(data) if isinstance(data, str) else data


@cache
def _compiled() -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in _PATTERNS]
