"""The one reading layer: a file or a string, read no further than needed."""

import io
import mmap
import os
import stat
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from . import jsontext, limits, schema
from .findings import GIVE_ACCESS, UNREADABLE, InputError
from .text import decode, is_binary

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
        start: bytes,
        read_all: Callable[[], bytes],
        companions: Sequence["Source"] = (),
        read_blocks: Callable[[], Iterator[bytes]] | None = None,
        plain_file: Path | None = None,
    ) -> None:
        self.name = name
        self.start = start
        self.companions = companions
        is_longer = len(start) == _HEAD_BYTES
        self._read_all = read_all if is_longer else lambda: start
        self._read_blocks = read_blocks if is_longer else None
        self._plain_file = plain_file if is_longer else None
        self.is_searched_in_part = False
        self.head = decode(start)
        self.is_binary = is_binary(self.head)
        if not self.head.strip():
            self.head = self.opening.lstrip()[:_HEAD_BYTES]

    @property
    def is_lfs_pointer(self) -> bool:
        return self.head.startswith(_LFS_POINTER)

    def stretches(self) -> Iterator[str]:
        """The text in overlapping pieces, so that searching a large file takes little memory."""
        if self._read_blocks is None:
            yield self.text
            return
        overlap = b""
        for number, block in enumerate(self._read_blocks()):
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
        if (path := self._plain_file) is None:
            yield self.data
            return
        with (
            _opened(lambda: open(path, "rb"), packed=False) as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            yield data

    @cached_property
    def text(self) -> str:
        return decode(self._read_all())  # not from `data`, which would double the memory held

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
    return _source(path.name, lambda: open(path, "rb", buffering=0), status.st_size, others, path)


def source_of(data: bytes, name: str, companions: Sequence[Source] = ()) -> Source:
    return _source(name, lambda: io.BytesIO(data), len(data), companions, None)


def _source(
    name: str,
    opener: Callable[[], BinaryIO],
    size: int,
    companions: Sequence[Source],
    path: Path | None,
) -> Source:
    start = _read(opener, _HEAD_BYTES, packed=False)
    packed = start.startswith(_GZIP)
    if packed:
        start = _read(opener, _HEAD_BYTES, packed=True)

    def read_all() -> bytes:
        if size > limits.FILE_BYTES:
            raise limits.beyond(f"the file has {size:,} bytes", limits.FILE_BYTES, "bytes")
        data = _read(opener, limits.FILE_BYTES + 1 if packed else -1, packed=packed)
        if len(data) > limits.FILE_BYTES:
            raise limits.beyond("the file is too large once unpacked", limits.FILE_BYTES, "bytes")
        return data

    def read_blocks() -> Iterator[bytes]:
        with _opened(opener, packed=packed) as file:
            yield from iter(lambda: file.read(_STRETCH_BYTES), b"")

    is_large = packed or size > _STRETCH_BYTES
    blocks, plain_file = read_blocks if is_large else None, None if packed else path
    return Source(name, start, read_all, companions, blocks, plain_file)


def _read(opener: Callable[[], BinaryIO], size: int, *, packed: bool) -> bytes:
    try:
        with _opened(opener, packed=True) if packed else opener() as file:
            return file.read(size)
    except OSError as error:
        raise _unreadable(error, packed=False) from None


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
