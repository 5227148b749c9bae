"""The column that names each row's memory."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from ..._core.findings import SCHEMA, InputError
from ..._core.wording import excerpt

# A number of one or two digits may stand for a memory. Any other is a size or an address.
_AMOUNT = re.compile(r"(?![0-9]{1,2}\Z)[-+]?[0-9][0-9a-fx.,'_ ]*+(?:[kmg]i?b?|h|%|ytes)?")
_BLANKS = {"", "-", "--", "?", "n/a", "#n/a", "na", "nan", "none", "null"}
_NAME_THEM = "Give every row its memory, or remove the column if all are in one."


def plain(cell: str) -> str:
    """Spell a name in one way, as two spellings of one memory would hide overlaps."""
    return unicodedata.normalize("NFKC", cell).casefold().strip().rstrip(".,;")


def may_be_name(cell: str) -> bool:
    return (name := plain(cell)) not in _BLANKS and not _AMOUNT.fullmatch(name)


def settle(entries: Sequence[dict[str, Any]], lines: Sequence[int]) -> None:
    """Keep the column only if it names memories. Read so, amounts would hide every overlap."""
    stated = {entry.get("memory") or "" for entry in entries} - _BLANKS
    if not stated or any(map(_AMOUNT.fullmatch, stated)) or _repeats_sizes(entries):
        for entry in entries:
            entry.pop("memory", None)
        return
    for entry, line in zip(entries, lines, strict=True):
        if entry["memory"] in _BLANKS:
            cause = f"buffer {excerpt(entry['id'], 40)} names no memory, though other rows do"
            raise InputError(SCHEMA.finding(cause, line=line, cure=_NAME_THEM))


def _repeats_sizes(entries: Sequence[dict[str, Any]]) -> bool:
    """Whether each row's number is its size in KiB or in MiB."""
    return any(
        all(entry["memory"] == str(round(entry.get("size", 0) / unit)) != "0" for entry in entries)
        for unit in (2**10, 2**20)
    )
