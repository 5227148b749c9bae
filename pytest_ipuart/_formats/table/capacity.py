"""The capacity that a table's name gives, in MiniMalloc's way: `model.1048576.csv`."""

import re
from collections.abc import Iterable

_NUMBER = re.compile(r"\.([0-9]{1,15})\.[A-Za-z]+(?:\.gz)?$")
_YEAR, _SHORT_YEAR = "(?:19[7-9][0-9]|20[0-9][0-9])", "[23][0-9]"
_MONTH, _DAY = "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_TIME = "(?:[01][0-9]|2[0-3])(?:[0-5][0-9]){0,2}"
_DATE = re.compile(
    f"{_YEAR}{_MONTH}?"
    f"|(?:{_YEAR}|{_SHORT_YEAR}){_MONTH}{_DAY}(?:{_TIME})?"
    f"|(?:{_DAY}{_MONTH}|{_MONTH}{_DAY}){_YEAR}"
    "|1[5-9][0-9]{8}(?:[0-9]{3})?"  # Unix time from 2017 to 2033, in seconds or milliseconds.
)
_AFTER_A_DATE = re.compile(rf"(?<![0-9]){_YEAR}[-_.]?{_MONTH}(?:[-_.]?{_DAY})?$")
_COUNTERS_BELOW = 64
_MEBIBYTE = 2**20


def in_name(name: str, sizes: Iterable[int]) -> int | None:
    """Return the number before the extension, unless it is a date, a time or a counter."""
    if not (found := _NUMBER.search(name)) or found[1].startswith("0"):
        return None
    number = int(found[1])
    # Memories come in round sizes, which few dates are.
    if number % (2048 if number < _MEBIBYTE else _MEBIBYTE) == 0 or number % 1_000_000 == 0:
        return number
    is_day_or_time = _AFTER_A_DATE.search(name[: found.start()]) and re.fullmatch(
        f"{_DAY}|{_TIME}", found[1]
    )
    # Only a toy has so little memory, and its buffers are tiny too.
    is_counter = number < _COUNTERS_BELOW and 4 * number <= max(sizes, default=0)
    return None if _DATE.fullmatch(found[1]) or is_day_or_time or is_counter else number
