"""The text of one cell, as spreadsheets write it."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ..._core.findings import SCHEMA, InputError
from ..._core.wording import excerpt

_GAP = re.compile(r"(\w+)-(\w+)(?:@(\w+):(\w+))?")
_INTEGER = re.compile(r"([-+]?[0-9]{1,30})(?:[.,](?:0|00|0{4,}))?")
_SCIENTIFIC = re.compile(r"-?[0-9](?:[.,]([0-9]{1,20}))?[eE]\+?([0-9]{1,2})")
_HEX = re.compile(r"[-+]?0[xX][0-9a-fA-F]{1,30}")
_LIKE_AN_ADDRESS = re.compile(r"(?i)\b0x[0-9a-f]|^[0-9][0-9a-f]*+ ?(?:h|[kmg]i?b?)?$")
_PADDED = re.compile(r"0++[1-9][0-9]++")
_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}([,.' _\u00a0\u202f\u2019])[0-9]{3}((?:\1[0-9]{3}){0,6})")


def integer(cell: str, delimiter: str, column: str, line: int) -> int:
    if cell.isascii() and cell.isdigit() and len(cell) < 30:
        return int(cell)
    if _HEX.fullmatch(cell):
        return int(cell, 16)
    if plain := _INTEGER.fullmatch(cell):
        return int(plain[1])
    problem = "is not an integer"
    if scientific := _SCIENTIFIC.fullmatch(cell):
        value, decimals = Decimal(cell.replace(",", ".")), len(scientific[1] or "")
        # Spreadsheets round to two decimals in this style, and to five from 1E+11 on.
        if decimals < int(scientific[2]) and (decimals == 2 or int(scientific[2]) >= 11):
            problem = "may have been rounded by a spreadsheet"
        elif value == int(value):
            return int(value)
    if grouped := _GROUPED.fullmatch(cell):
        if grouped[2] or grouped[1] not in ",." or grouped[1] == delimiter:
            return int(cell.replace(grouped[1], ""))
        problem = "is ambiguous: a fraction in some countries, thousands in others"
    cause = f"'{excerpt(cell, 40)}' {problem}; write plain decimal digits, or hex with 0x"
    raise InputError(SCHEMA.finding(cause, f"column {column}", line=line))


def is_integer(cell: str, delimiter: str) -> bool:
    try:
        integer(cell, delimiter, "", 0)
    except InputError:
        return False
    return True


def may_be_address(cell: str, delimiter: str) -> bool:
    """Whether this is an address in a spelling that we read, or in another, such as `sram+0x40`."""
    return is_integer(cell, delimiter) or bool(_LIKE_AN_ADDRESS.search(cell))


def may_be_addresses(column: Iterable[str], delimiter: str, usual_size: float) -> bool:
    """Whether a column could hold addresses. Text cannot, and nor can a count such as a layer's.

    Addresses are aligned, or else reach about as far as a buffer is long. A count does neither.
    """
    stated = list(filter(None, map(str.strip, column)))
    if 2 * sum(may_be_address(cell, delimiter) for cell in stated) <= len(stated):
        return False
    if not all(is_integer(cell, delimiter) for cell in stated):
        return True
    values = [integer(cell, delimiter, "", 0) for cell in stated]
    return all(value % 4 == 0 for value in values) or 4 * max(values) >= usual_size


def refuse_padding(address: str, column: str, line: int) -> None:
    """Refuse an address with leading zeros, as linkers print hex that way, without 0x."""
    if _PADDED.fullmatch(address):
        cause = f"'{excerpt(address, 40)}' is ambiguous; write hex with 0x, or no leading zeros"
        raise InputError(SCHEMA.finding(cause, f"column {column}", line=line))


def may_be_gaps(cell: str) -> bool:
    return cell[:1].isdigit() and all(map(_GAP.fullmatch, cell.split()))


def gap(text: str, to_upper: int, line: int) -> dict[str, Any]:
    """Parse one gap. ``to_upper`` is added to its end, to make that exclusive."""
    found = _GAP.fullmatch(text)
    if not found:
        cause = f"'{excerpt(text, 40)}' is neither lower-upper nor lower-upper@from:to"
        raise InputError(SCHEMA.finding(cause, "column gaps", line=line))
    lower, upper, *window = (integer(part, "", "gaps", line) for part in found.groups() if part)
    return {"lower": lower, "upper": upper + to_upper, **({"window": window} if window else {})}
