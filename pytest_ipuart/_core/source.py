"""The one reading layer: a file or a string, read no further than needed."""

import io
import os
import stat
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from . import jsontext, limits, schema
from .findings import UNREADABLE, InputError
from .text import decode, is_binary

_HEAD_BYTES = 4096
_GZIP = b"\x1f\x8b\x08"
_LFS_POINTER = "version https://git-lfs.github.com/spec/"


class Source:
    """The content of a file, unpacked.

    ``start`` is its first few kilobytes, and ``head`` is those as text. ``data`` and ``text``
    read all of it. ``companions`` are the other files of a format that spans several.
    """

    def __init__(
        self,
        name: str,
        start: bytes,
        read_all: Callable[[], bytes],
        companions: Sequence["Source"] = (),
    ) -> None:
        self.name = name
        self.start = start
        self.companions = companions
        self._read_all = read_all if len(start) == _HEAD_BYTES else lambda: start
        self.head = decode(start)
        self.is_binary = is_binary(self.head)
        if not self.head.strip():
            self.head = self.text.lstrip()[:_HEAD_BYTES]

    @cached_property
    def data(self) -> bytes:
        return self._read_all()

    @cached_property
    def text(self) -> str:
        return decode(self._read_all())  # not from `data`, which would double the memory held

    def has_json_key(self, *keys: str) -> bool:
        """Whether this is a JSON object, even a broken one, with one of the keys at its top."""
        return jsontext.has_key(self.head, lambda: self.text, keys)

    def json(self, schema_file: Path) -> Any:
        """The JSON document, which has passed the schema."""
        document = jsontext.parse(self.text)
        schema.validate(document, schema_file)
        return document


def open_source(path: Path, companions: Sequence[Path] = ()) -> Source | None:
    """None for all that is no regular file: folders, pipes, devices and dead links."""
    try:
        status = os.stat(path)
    except PermissionError as error:
        raise _unreadable("cannot read the file", error) from None
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    others = [source for source in map(open_source, companions) if source]
    return _source(path.name, lambda: open(path, "rb", buffering=0), status.st_size, others)


def source_of(content: str | bytes, name: str) -> Source:
    data = content.encode("utf-8", "replace") if isinstance(content, str) else bytes(content)
    return _source(name, lambda: io.BytesIO(data), len(data), ())


def _source(
    name: str, opener: Callable[[], BinaryIO], size: int, companions: Sequence[Source]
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

    source = Source(name, start, read_all, companions)
    if source.head.startswith(_LFS_POINTER):
        message = "this is a git-lfs pointer, not the file itself; run `git lfs pull`"
        raise InputError(UNREADABLE.finding(message, line=1))
    return source


def _read(opener: Callable[[], BinaryIO], size: int, *, packed: bool) -> bytes:
    try:
        with opener() as file:
            if not packed:
                return file.read(size)
            import gzip

            with gzip.GzipFile(fileobj=file) as unpacked:
                return unpacked.read(size)
    except (OSError, EOFError, zlib.error) as error:
        what = "the gzip data is cut short or corrupt" if packed else "cannot read the file"
        raise _unreadable(what, error) from None


def _unreadable(what: str, error: Exception) -> InputError:
    return InputError(UNREADABLE.finding(f"{what}: {getattr(error, 'strerror', None) or error}"))
