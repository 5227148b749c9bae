"""The one reading layer: a file or a string, as text that is read no further than needed."""

import io
import os
import stat
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from . import jsontext, limits, schema
from .findings import UNREADABLE, InputError
from .text import decode, is_binary, is_plain

_HEAD_BYTES = 4096
_GZIP = b"\x1f\x8b\x08"
_LFS_POINTER = "version https://git-lfs.github.com/spec/"


class Source:
    """The text of a file. ``head`` is its first few kilobytes; ``text`` reads all of it."""

    def __init__(self, name: str, start: bytes, read_all: Callable[[], bytes]) -> None:
        self.name = name
        self._start = start
        self._read_all = read_all
        self.head = decode(start)
        if not self.head.strip():
            self.head = self.text.lstrip()[:_HEAD_BYTES]

    @cached_property
    def text(self) -> str:
        return decode(self._read_all() if len(self._start) == _HEAD_BYTES else self._start)

    def has_json_key(self, *keys: str) -> bool:
        """Whether this is a JSON object, even a broken one, with one of the keys at its top."""
        return jsontext.has_key(self.head, lambda: self.text, keys)

    def json(self, schema_file: Path) -> Any:
        """The JSON document, which has passed the schema."""
        document = jsontext.parse(self.text)
        schema.validate(document, schema_file)
        return document


def is_plain_text(source: Source) -> bool:
    return is_plain(source._start)


def open_source(path: Path) -> Source | None:
    """None for all that cannot be an artifact: binary files, pipes, devices and dead links."""
    try:
        status = os.stat(path)
    except PermissionError as error:
        raise _unreadable(error) from None
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return _source(path.name, lambda: open(path, "rb", buffering=0), status.st_size)


def source_of(content: str | bytes, name: str) -> Source | None:
    data = content.encode("utf-8", "replace") if isinstance(content, str) else bytes(content)
    return _source(name, lambda: io.BytesIO(data), len(data))


def _source(name: str, opener: Callable[[], BinaryIO], size: int) -> Source | None:
    start = _read(opener, _HEAD_BYTES, packed=False)
    packed = start.startswith(_GZIP)
    if packed:
        start = _read(opener, _HEAD_BYTES, packed=True)
    if is_binary(start):
        return None

    def read_all() -> bytes:
        if size > limits.FILE_BYTES:
            raise limits.beyond(f"the file has {size:,} bytes", limits.FILE_BYTES, "bytes")
        data = _read(opener, limits.FILE_BYTES + 1 if packed else -1, packed=packed)
        if len(data) > limits.FILE_BYTES:
            raise limits.beyond("the file is too large once unpacked", limits.FILE_BYTES, "bytes")
        return data

    source = Source(name, start, read_all)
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
        raise _unreadable(error, "the gzip data is cut short or corrupt" * packed) from None


def _unreadable(error: Exception, what: str = "") -> InputError:
    cause = getattr(error, "strerror", None) or error
    return InputError(UNREADABLE.finding(f"{what or 'cannot read the file'}: {cause}"))
