"""Text for a spreadsheet."""

import re

_FORMULA = re.compile(r"\s*+(?:[=@]|[+-](?![0-9.,]*+\Z))|[\t\r]")


def as_text(cell: str) -> str:
    """After an apostrophe, a spreadsheet does not run a cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
