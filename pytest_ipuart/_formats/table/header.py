"""A buffer table's header, and what each of its columns gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from . import cells, headings

Rows = Sequence[Sequence[str]]
REQUIRED = ("id", "lower", "upper", "size")
NUMBERS = ("lower", "upper", "size", "alignment", "offset")


@dataclass(frozen=True)
class Header:
    start: int
    """Where the header's line starts in the text."""
    delimiter: str
    names: list[str]

    @cached_property
    def meanings(self) -> list[headings.Meaning | None]:
        return headings.chosen(self.names)

    @cached_property
    def columns(self) -> list[str | None]:
        """What each column gives. Beside addresses, a first column of any heading can be the id."""
        columns = [each.column if each else None for each in self.meanings]
        if 0 in self.unknown and {"offset", *REQUIRED}.difference(columns) == {"id"}:
            columns[0] = "id"
        return columns

    @cached_property
    def unknown(self) -> list[int]:
        """The positions of the headings that mean nothing to us."""
        return [at for at, name in enumerate(self.names) if name and not headings.meaning(name)]

    @cached_property
    def memory(self) -> int | None:
        """The position of the column that may name each row's memory. Only its values can tell."""
        return next(
            (at for at, name in enumerate(self.names) if name in headings.OF_MEMORIES), None
        )

    @property
    def starts(self) -> list[int]:
        """The positions of the headings that can mean a first step."""
        meanings = map(headings.meaning, self.names)
        return [at for at, each in enumerate(meanings) if each and each.column == "lower"]

    @property
    def ending(self) -> headings.Ending | None:
        return next((each.ending for each in self.meanings if each and each.ending), None)

    @cached_property
    def to_upper(self) -> int:
        """What to add to the end of a lifetime or a gap, to get the step after it."""
        return 1 if self.ending == "last step" else 0

    @property
    def keys(self) -> list[str]:
        """Each column's name: what it gives, or else its heading."""
        return [column or name for column, name in zip(self.columns, self.names, strict=True)]

    def numbers(self, rows: Rows) -> list[dict[str, int]]:
        """Pick each row's integers, under the keys of their columns."""
        keys = self.keys
        return [
            {
                key: cells.integer(cell, self.delimiter, "", 0)
                for key, cell in zip(keys, map(str.strip, row), strict=False)
                if cells.is_integer(cell, self.delimiter)
            }
            for row in rows
        ]

    def suspects(self, rows: Iterable[Sequence[str]]) -> list[int]:
        """Find the columns that may hold addresses: unknown ones, and `start` beside `first`."""
        unknown = (at for at in self.unknown if headings.may_name_addresses(self.names[at]))
        candidates = sorted({*unknown, *(self.starts if len(self.starts) > 1 else ())})
        if not (candidates and (whole := [row for row in rows if len(row) >= len(self.names)])):
            return []
        sizes = sorted(numbers.get("size", 0) for numbers in self.numbers(whole))
        usual_size = sizes[len(sizes) // 2]
        return [
            at
            for at in candidates
            if cells.may_be_addresses([row[at] for row in whole], self.delimiter, usual_size)
        ]

    def is_as_in_minimalloc(self, *columns: str) -> bool:
        """Whether each of these columns has one of the headings that MiniMalloc reads."""
        return {each.column for each in self.meanings if each and not each.rank} >= {*columns}

    @property
    def missing(self) -> list[str]:
        return [name for name in REQUIRED if name not in self.columns]

    @property
    def has_own_words(self) -> bool:
        """Whether it has MiniMalloc's words, which few other tables have."""
        return bool({"lower", "upper"} & {*self.names} and {"size", "offset"} & {*self.names})
