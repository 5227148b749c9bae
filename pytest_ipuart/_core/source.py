"""The one reading layer: a file or a string, read no further than needed."""

import io
import mmap
import os
import stat
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from . import jsontext, limits, schema
from .findings import GIVE_ACCESS, UNREADABLE, InputError
from .text import decode, decode_in_pieces, is_binary

_HEAD_BYTES = 4096
_STRETCH_BYTES = 2**20
_OVERLAP_BYTES = 2**14
_GZIP = b"\x1f\x8b\x08"
_LFS_POINTER = "version https://git-lfs.github.com/spec/"


class Source:
    """The content of a file, unpacked.

    ``start`` is its first few kilobytes, and ``head`` is those as text. ``data`` and ``text``
    read all of it, and ``mapped`` only what is looked at. ``companions`` are the other
    files of a format that spans several.
    """

    def __init__(
        self,
        name: str,
        opener: Callable[[], BinaryIO],
        size: int,
        companions: Sequence["Source"] = (),
        path: Path | None = None,
    ) -> None:
        self.name, self.companions = name, companions
        self._opener, self._size, self._path = opener, size, path
        start = _read(opener, _HEAD_BYTES, packed=False)
        self._is_packed = start.startswith(_GZIP)
        self.start = _read(opener, _HEAD_BYTES, packed=True) if self._is_packed else start
        self._is_short = len(self.start) < _HEAD_BYTES
        self.is_searched_in_part = False
        self.head = decode(self.start)
        self.is_binary = is_binary(self.head)
        if not self.head.strip():
            self.head = self.opening.lstrip()[:_HEAD_BYTES]

    @property
    def is_lfs_pointer(self) -> bool:
        return self.head.startswith(_LFS_POINTER)

    def stretches(self) -> Iterator[str]:
        """The text in overlapping pieces, so that searching a large file takes little memory."""
        if self._is_short or (self._size <= _STRETCH_BYTES and not self._is_packed):
            yield self.text
            return
        overlap = b""
        with _opened(self._opener, packed=self._is_packed) as file:
            for number, block in enumerate(iter(lambda: file.read(_STRETCH_BYTES), b"")):
                if number * _STRETCH_BYTES >= limits.SEARCHED_BYTES:
                    self.is_searched_in_part = True
                    return
                yield decode(overlap + block)
                overlap = block[-_OVERLAP_BYTES:]

    @cached_property
    def opening(self) -> str:
        """The first stretch that is not blank."""
        return next((stretch for stretch in self.stretches() if not stretch.isspace()), "")

    def mentions(self, *words: str) -> bool:
        return any(word in text for text in chain([self.head], self.stretches()) for word in words)

    @cached_property
    def data(self) -> bytes:
        return self._read_all()

    @contextmanager
    def mapped(self) -> Iterator[bytes | mmap.mmap]:
        if self._path is None or self._is_packed or self._is_short:
            yield self.data
            return
        with (
            _opened(self._opener, packed=False) as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            yield data

    @cached_property
    def text(self) -> str:
        return decode(self._read_all())  # not from `data`, which would double the memory held

    @property
    def text_so_far(self) -> str:
        """All of the text if a reader has asked to hold it, and otherwise the head."""
        return self.text if vars(self).keys() & {"text", "data"} else self.head

    def pieces(self) -> Iterator[str]:
        """All of the text, cut anywhere and with any NULs, for a reader that need not hold it."""
        return decode_in_pieces(self._read_all())

    def has_json_key(self, *keys: str) -> bool:
        """Whether this is a JSON object, even a broken one, with one of the keys at its top."""
        found = jsontext.has_key(self.head, keys)
        if found is None and self.mentions(*(f'"{key}"' for key in keys)):
            return jsontext.has_key(self.text, keys) is not False
        return bool(found)

    def json(self, schema_file: Path) -> Any:
        """The JSON document, which has passed the schema."""
        document = jsontext.parse(self.text)
        schema.validate(document, schema_file)
        return document

    def _read_all(self) -> bytes:
        if self._is_short:
            return self.start
        most = limits.FILE_BYTES
        _refuse_if_large(self._size)
        data = _read(self._opener, most + 1 if self._is_packed else -1, packed=self._is_packed)
        if len(data) > most:
            raise limits.beyond("the file is too large once unpacked", most, "bytes")
        return data


def open_source(path: Path, companions: Sequence[Path] = ()) -> Source | None:
    """Open a file as a source. Return None for a folder, a pipe, a device or a dead link."""
    try:
        status = os.stat(path)
    except PermissionError as error:
        raise _unreadable(error, packed=False) from None
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    others = [source for source in map(open_source, companions) if source]
    return Source(path.name, lambda: open(path, "rb", buffering=0), status.st_size, others, path)


def head_of(path: Path) -> str:
    """The start of a file as text. It is empty if there is no such file, or it cannot be read."""
    with suppress(InputError):
        if source := open_source(path):
            return source.head
    return ""


def stored_bytes(path: Path) -> bytes:
    """Read a file as it lies on the disk, without unpacking it."""
    with _opened(lambda: open(path, "rb", buffering=0), packed=False) as file:
        _refuse_if_large(os.fstat(file.fileno()).st_size)
        return file.read()


def _refuse_if_large(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise limits.beyond(f"the file has {size:,} bytes", limits.FILE_BYTES, "bytes")


def source_of(data: bytes, name: str, companions: Sequence[Source] = ()) -> Source:
    return Source(name, lambda: io.BytesIO(data), len(data), companions)


def _read(opener: Callable[[], BinaryIO], size: int, *, packed: bool) -> bytes:
    with _opened(opener, packed=packed) as file:
        return file.read(size)


@contextmanager
def _opened(
    opener: Callable[[], BinaryIO], *, packed: bool
) -> Iterator[BinaryIO | io.BufferedIOBase]:
    try:
        with opener() as file:
            if not packed:
                yield file
                return
            import gzip

            with gzip.GzipFile(fileobj=file) as unpacked:
                yield unpacked
    except (OSError, EOFError, zlib.error) as error:
        raise _unreadable(error, packed=packed) from None


def _unreadable(error: Exception, *, packed: bool) -> InputError:
    what = "the gzip data is cut short or corrupt" if packed else "cannot read the file"
    cure = GIVE_ACCESS if isinstance(error, PermissionError) else ""
    cause = getattr(error, "strerror", None) or error
    return InputError(UNREADABLE.finding(f"{what}: {cause}", cure=cure))
