"""The tables of a FlatBuffer, read with every bound checked. The library checks few."""

import mmap
import struct
from collections.abc import Iterator
from typing import Any

from ..._core import limits
from ..._core.findings import UNREADABLE, InputError

Bytes = bytes | mmap.mmap
_CURE = "Compile or fetch the model again. If it is no artifact, list it under `exclude`."


def damaged(cause: str) -> InputError:
    return InputError(UNREADABLE.finding(f"the model is cut short or corrupt: {cause}", cure=_CURE))


class _File:
    def __init__(self, data: Bytes) -> None:
        from flatbuffers import number_types, table  # it imports NumPy, which is slow

        self.data, self.open_table = data, table.Table
        self.flags = {"b": number_types.Int8Flags, "i": number_types.Int32Flags}
        self._entries = 0

    def spend(self, entries: int) -> None:
        """Count entries toward the limit. Tables can share lists, so file size is no bound."""
        self._entries += entries
        if self._entries > limits.MODEL_ENTRIES:
            raise limits.beyond("the model's lists are too long", limits.MODEL_ENTRIES, "entries")


class Table:
    """One FlatBuffer table, whose fields go by number. An absent field reads as 0, or as empty."""

    def __init__(self, file: _File, position: int, place: str) -> None:
        self._file, self.place = file, place
        with self:
            self._table: Any = file.open_table(file.data, position)

    @classmethod
    def root(cls, data: Bytes) -> "Table":
        return cls(_File(data), int.from_bytes(data[:4], "little"), "the model")

    def byte(self, field: int) -> int:
        return self._scalar(field, "b")

    def integer(self, field: int) -> int:
        return self._scalar(field, "i")

    def length(self, field: int) -> int:
        """Return the length of a list of bytes, without reading it."""
        return self._list(field, 1)[1]

    def content(self, field: int) -> bytes:
        return self.elsewhere(*self._list(field, 1))

    def elsewhere(self, start: int, length: int) -> bytes:
        """Read the bytes at a place in the file that this table names."""
        if not 0 <= length <= len(self._file.data) - start:
            raise self._outside()
        self._file.spend(length // 64)
        return self._file.data[start : start + length]

    def text(self, field: int) -> str:
        return self.content(field).decode("utf-8", "replace")

    def integers(self, field: int) -> list[int]:
        start, length = self._list(field, 4)
        self._file.spend(length)
        return list(struct.unpack_from(f"<{length}i", self._file.data, start))

    def table(self, field: int, noun: str) -> "Table":
        with self:
            if not (offset := self._table.Offset(_slot(field))):
                raise damaged(f"{self.place} lacks its {noun}")
            position = self._table.Indirect(self._table.Pos + offset)
        return Table(self._file, position, f"the {noun} of {self.place}")

    def tables(self, field: int, noun: str, owner: str = "") -> Iterator["Table"]:
        start, length = self._list(field, 4)
        self._file.spend(length)
        for number in range(length):
            yield Table(
                self._file, self._table.Indirect(start + 4 * number), f"{noun} {number}{owner}"
            )

    def _scalar(self, field: int, code: str) -> int:
        with self:
            return int(self._table.GetSlot(_slot(field), 0, self._file.flags[code]))

    def _list(self, field: int, width: int) -> tuple[int, int]:
        """Return where a list starts and how many items it has, and refuse one beyond the file."""
        with self:
            if not (offset := self._table.Offset(_slot(field))):
                return 0, 0
            start, length = self._table.Vector(offset), self._table.VectorLen(offset)
        if start + length * width > len(self._file.data):
            raise self._outside()
        return start, length

    def __enter__(self) -> None:
        """Within `with self`, the library's errors become ours. A generator would be slower."""

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, struct.error | TypeError):  # TypeError means a bad offset
            raise self._outside() from None

    def _outside(self) -> InputError:
        return damaged(f"{self.place} lies outside the file's {len(self._file.data):,} bytes")


def _slot(field: int) -> int:
    return 4 + 2 * field
