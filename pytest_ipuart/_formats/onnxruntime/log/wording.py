"""A table of wordings, and looking a message up in it."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

NUMBER = r"\d{1,12}"
_compiled = cache(re.compile)  # at first use, as most runs read no log


class Wording(NamedTuple):
    event: str
    pattern: str
    reason: str = ""
    is_open: bool = False
    """Whether a message that was cut anywhere near its end would match as well."""


class Understood(NamedTuple):
    wording: Wording
    fields: dict[str, str]


def row(event: str, pattern: str, reason: str = "", *, is_open: bool = False) -> Wording:
    return Wording(event, pattern.replace("<n>", NUMBER), reason, is_open)


def understand(message: str, table: Iterable[Wording]) -> Understood | None:
    for wording in table:
        if found := _compiled(wording.pattern).fullmatch(message):
            return Understood(wording, found.groupdict())
    return None
