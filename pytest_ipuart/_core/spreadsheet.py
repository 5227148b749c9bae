"""Text for a spreadsheet."""

import re

_FORMULA = re.compile(r"\s*+(?:[=@]|[+-](?![0-9.,]*+\Z))|[\t\r]")


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
