"""Finding a buffer table's header, and telling the table from others with like columns."""

import csv
import re
from collections.abc import Iterator
from itertools import filterfalse, islice, pairwise
from typing import NamedTuple

from ..._core.wording import listing
from . import cells, headings, lookalikes
from .header import Header, Rows

_STEPS = ("lower", "upper")
_LEAST_COLUMNS = 3
_MOST_TITLE_LINES = 20
_LINES_SEARCHED = 500
_ROWS_JUDGED = 20
_ROWS_SEARCHED_FOR_REUSE = 500
_LINE = re.compile(r"[^\r\n]{1,4096}")
_COMMENT = re.compile(r"\s*+(?:[#*]|% |/[/*]|-- |; )")
_MARKDOWN_RULE = re.compile(r"[ |:]*+-[ |:+-]*+")


class Search(NamedTuple):
    header: Header | None = None
    resemblance: str | None = None
    """Why the text is nearly a table, if it comes close and no header was found."""


def find(text: str) -> Search:
    resemblance = None
    for header, titles, is_comment in _candidates(text):
        below = (line[0] for line in islice(_lines(text, header.start), 1, None))
        found = _judge(header, filterfalse(_COMMENT.match, below), is_comment=is_comment)
        if found.header and titles <= _MOST_TITLE_LINES:
            return found
        if found.header and "offset" in header.columns and not is_comment:
            found = Search(resemblance=f"it starts after {titles} lines that are no comments")
        resemblance = resemblance or found.resemblance
    return Search(resemblance=resemblance and f"it looks like a buffer table, but {resemblance}")


def may_follow(text: str) -> bool:
    """Whether a header could still come after all of this text."""
    titles = (line for line in _lines(text) if not _COMMENT.match(line[0]))
    return next(islice(titles, _MOST_TITLE_LINES + 1, None), None) is None


def _lines(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    return (line for line in _LINE.finditer(text, start) if line[0].strip(" \t,;|"))


def _candidates(text: str) -> Iterator[tuple[Header, int, bool]]:
    """Yield each possible header, how many title lines precede it, and whether it is a comment."""
    titles, commented = 0, None
    for line in _lines(text):
        header = _as_header(line)
        if _COMMENT.match(line[0]):
            commented = header or commented
            continue
        # Above a plain header, a comment that names the columns merely explains them.
        if candidate := header or commented:
            yield candidate, titles, header is None
        titles, commented = titles + 1, None
        if titles > _LINES_SEARCHED:
            return
    if commented:
        yield commented, titles, True


def _as_header(line: re.Match[str]) -> Header | None:
    if not headings.may_be_in(line[0]):
        return None
    # Spaces separate the words of any text, so they count only in a line of bare words.
    for delimiter in " " if line[0].replace(" ", "").isalpha() else ",;\t|":
        if line[0].count(delimiter) >= 2:
            names = list(map(headings.plain, _split(line[0], delimiter)))
            header = Header(line.start(), delimiter, names)
            given = {*header.columns} - {None}
            if len(given) >= _LEAST_COLUMNS or given == {"size", "offset"}:
                return header
    return None


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _judge(header: Header, below: Iterator[str], *, is_comment: bool) -> Search:
    """Decide whether a header is a buffer table's: by its columns, and in doubt by the values."""
    lines = list(islice(below, _ROWS_JUDGED))
    missing, is_placement = header.missing, "offset" in header.columns
    is_plain = header.is_as_in_minimalloc(*_STEPS, "size") and not missing
    is_unmistakable = header.has_own_words and is_placement and not missing and not is_comment
    if lines and _MARKDOWN_RULE.fullmatch(lines[0]) and header.delimiter == "|":
        return Search(resemblance="it is written in Markdown" if is_unmistakable else None)
    if header.delimiter == " ":
        is_alike = is_placement and is_plain
        return Search(resemblance="only spaces separate its columns" if is_alike else None)
    if is_unmistakable:
        return Search(header)

    rows = [_split(line, header.delimiter) for line in lines]
    others = [name for name in header.names if name and name not in headings.OF_MINIMALLOC]
    if not _counts_steps(header, rows):
        has_reuse = lookalikes.share_bytes(header.numbers(rows))
        has_only_own_words = header.has_own_words and not others
        is_alike = (has_reuse or has_only_own_words) and not (missing or is_comment)
        return Search(resemblance="its steps are no integers" if is_alike else None)
    if not (is_plain or (header.has_own_words and len(missing) <= 1)):
        return _judge_other_headings(header, rows, below) if rows or not is_comment else Search()
    has_id = header.is_as_in_minimalloc("id")
    if not has_id and _is_another_table(header, rows):
        return Search()
    if not (is_placement or has_id) and (
        "id" in missing or (len(others) > 1 and not header.suspects(rows))
    ):
        return Search(resemblance="it has neither a column 'id' nor a column 'offset'")
    if not rows and is_comment:
        return Search(resemblance="it has no rows" if header.has_own_words else None)
    if not (rows or is_placement or header.has_own_words):
        return Search(resemblance="it has no rows")
    return Search(header)


def _judge_other_headings(header: Header, rows: Rows, below: Iterator[str]) -> Search:
    """Judge a table whose headings many other tables have too, so that its values must speak.

    One that seems to place buffers counts even if we cannot read it, so that it fails.
    """
    if _is_another_table(header, rows) or lookalikes.are_times(header.numbers(rows)):
        return Search()
    if "offset" not in header.columns:
        if header.missing or not rows or any("time" in name for name in header.names):
            return Search()
        is_clear = header.ending != "unclear" and not header.unknown
        return Search(header if is_clear or header.suspects(rows) else None)
    at = header.columns.index("offset")
    if lookalikes.are_foreign_addresses([row[at] for row in rows if at < len(row)]):
        return Search()
    lacking = {*header.missing} - {"id"}
    if not lacking or _has_them_unnamed(header, lacking, rows, below):
        return Search(header)
    is_alike = len({*header.columns} - {None, "alignment"}) >= 4
    return Search(resemblance=f"it has no column {listing(header.missing)}" if is_alike else None)


def _is_another_table(header: Header, rows: Rows) -> bool:
    """Whether the values are another table's. They cannot show it if `start` may be an address."""
    return len(header.starts) < 2 and lookalikes.is_another_table(
        header.numbers(rows), has_own_words=header.has_own_words
    )


def _has_them_unnamed(header: Header, lacking: set[str], rows: Rows, below: Iterator[str]) -> bool:
    """Whether the size or the steps that a placement lacks seem to stand under other headings."""
    numbers = header.numbers(rows)
    keys = header.keys
    spare = {keys[at] for at in header.unknown if rows and keys[at] in numbers[0]}
    if "size" in lacking:
        return len(lacking) == 1 and bool(spare)
    ends = {*filter(headings.may_name_steps, spare), *_STEPS}
    pairs = filter(ends.issuperset, pairwise(keys))
    if "lifetime" not in keys and not any(lookalikes.are_steps(numbers, *pair) for pair in pairs):
        return False
    if len(lacking) == 1:
        return True
    # An index of a file has offsets and sizes too, but gives no byte to two of its entries.
    more = [_split(line, header.delimiter) for line in islice(below, _ROWS_SEARCHED_FOR_REUSE)]
    return lookalikes.share_bytes([*numbers, *header.numbers(more)])


def _counts_steps(header: Header, rows: Rows) -> bool:
    """Whether at least half of the lifetimes' ends are integers, and no times or measurements."""
    ends = [at for at, column in enumerate(header.columns) if column in _STEPS]
    # A lone row may be cut short, so what it lacks says nothing.
    is_lone = len(rows) == 1 and not header.missing
    values = [row[at].strip() if at < len(row) else None for row in rows for at in ends]
    judged = [value for value in values if value != "" and not (is_lone and value is None)]
    integers = [value for value in judged if value and cells.is_integer(value, header.delimiter)]
    return 2 * len(integers) >= len(judged)
