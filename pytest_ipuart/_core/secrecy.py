"""Masking secrets in text that goes into a message, a report, a golden or the baseline."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

# A compiler's texts are full of passes and keys, so those two words alone mean nothing.
_KEY = (
    r"(?:pass(?:word|wd|phrase)|(?:--|(?:db|user|admin)[-_])pass|(?<![a-z])(?:pwd|auth)|--key"
    r"|secret|token|credentials?|authorization"
    r"|(?:api|access|account|auth|deploy|encryption|licen[cs]e|private|secret|signing)[-_ ]?key"
    r"(?:[-_](?:id|base))?)"
)
_VALUE = (
    r"""(?:b?(?P<quote>\\?["']))?"""
    r"""(?P<secret>(?(quote)(?:\\"(?=\w)|(?!(?P=quote)).)++|[^\s"'<]++))"""
)
_PATTERNS = (
    r":(?:\\?/){2}(?P<secret>[^/\s]*|[\w.-]++:[^\s@]{1,200}+)@",
    rf"""{_KEY}(?:\\?["']?\s?[:=>]\s{{0,9}}+)(?:(?:basic|bearer|token) )?{_VALUE}""",
    rf"[?&;](?:sig|signature|x-\w++-signature|key|code)={_VALUE}",
    rf"(?<!\S)(?=-)[\w-]{{0,40}}?{_KEY} ++(?!-){_VALUE}",
    r"(?:\bbearer (?=\S{8})|\s(?:-u|--user) [\w.-]++:)(?P<secret>[\w.~+/=-]++)",
    r"(?<![\w/-])(?P<secret>(?-i:(?:gh[pousr]_|github_pat_|gl(?:pa|cb|d|r|pt|f|im|soa)t-"
    r"|xox[a-z]-|xapp-|pypi-|sk-)[\w-]{20,}+|hf_[A-Za-z0-9]{30,}+|A[KS]IA[A-Z0-9]{16}"
    r"|eyJ[\w-]{8,200}+\.[\w.-]{16,}+))",
)
# Models and parsers have tokens too: a number, a type or a shape, or a plain word after a colon.
_HARMLESS = re.compile(
    r"token\W{1,12}(?:\d{1,6}|true|false|none|(?:b?float|u?int)\d*|\w*[\[(].*)\W*\Z"
    r"""|token["']?: ?["']?[^\d]{1,15}\Z""",
    re.IGNORECASE,
)
# Most text is a short name or a shape. Each pattern needs one of these, or a long word.
_CLUE = re.compile(r"[= :>]|[\w-]{20}")
_MASK, _SHORTEST = "***", 6


def masked(text: str) -> str:
    """Mask what a URL has before its `@`, tokens, and the values of secret-looking keys."""
    for pattern in _compiled() if _CLUE.search(text) else ():
        text = pattern.sub(_with_mask, text)
    return text


def _with_mask(found: re.Match[str]) -> str:
    start, end = (position - found.start() for position in found.span("secret"))
    return found[0] if _HARMLESS.match(found[0]) else found[0][:start] + _MASK + found[0][end:]


def masked_within(data: Any) -> Any:
    """Mask each text in lists and tables."""
    if isinstance(data, Mapping):
        return {key: masked_within(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(masked_within, data))
    return masked(data) if isinstance(data, str) else data


def secrets_of(command: Sequence[str]) -> list[str]:
    """List the values of the secret-looking options and environment variables, longest first."""
    options = (word.partition("=")[::2] for word in command)
    variables = (each for each in os.environ.items() if each[0] != "PWD")
    pairs = [*options, *pairwise(command), *variables]
    values = {value for key, value in pairs if re.search(rf"{_KEY}\Z", key, re.IGNORECASE)}
    return sorted((v for v in values if len(v) >= _SHORTEST and v[0] != "-"), key=len, reverse=True)


def without(secrets: Collection[str], text: str) -> str:
    """Mask these secrets too, also where pytest has cut out their middle."""
    for secret in secrets:
        text = text.replace(secret, _MASK)
        for kept in range(len(secret), 3, -1) if "..." in text else ():
            text = text.replace(f"{secret[:kept]}...", f"{_MASK}...")
            text = text.replace(f"...{secret[-kept:]}", f"...{_MASK}")
    return masked(text)


@cache
def _compiled() -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in _PATTERNS]
