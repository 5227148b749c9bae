"""A table of wordings, and looking a message up in it."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

NUMBER = r"\d{1,12}"
_NAMED_GROUP = re.compile(r"\(\?P<\w++>")
_compiled = cache(re.compile)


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


class Table:
    """Wordings in the order in which they are tried."""

    def __init__(self, *rows: Wording) -> None:
        self._rows = rows

    def __iter__(self) -> Iterator[Wording]:
        return iter(self._rows)

    def understand(self, message: str) -> Understood | None:
        if not (fitting := self._any_row.fullmatch(message)):
            return None
        wording = self._rows[int(str(fitting.lastgroup).removeprefix("row"))]
        found = _compiled(wording.pattern).fullmatch(message)
        assert found is not None
        return Understood(wording, found.groupdict())

    @cached_property
    def _any_row(self) -> re.Pattern[str]:
        """Most messages fit no row, which one pattern of them all shows far sooner than many."""
        bare = (_NAMED_GROUP.sub("(?:", wording.pattern) for wording in self._rows)
        return re.compile("|".join(f"(?:{each})(?P<row{n}>)" for n, each in enumerate(bare)))
