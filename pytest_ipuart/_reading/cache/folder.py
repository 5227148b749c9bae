"""The cache on disk: a file for each key, and no lock.

A file starts with its seal, a digest of its key and its content. So whatever another run, a crash
or a full disk does to it, it is either read as it was meant or missed, and then written anew.
No failure here is an error.
"""

import os
import re
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from ..._core.files import read_whole

MOST_BYTES = 512 * 2**20
_MOST_BYTES_OF_ONE = 64 * 2**20
_LEAST_BYTES_COUNTED = 16 * 2**10  # which bounds the number of files too
_BYTES_BETWEEN_TRIMS = 16 * 2**20
_SEAL_BYTES = sha256().digest_size
_OURS = re.compile(r"[0-9a-f]{64}")
_NOTICES = {
    ".gitignore": b"# pytest-ipuart's cache. It is safe to delete.\n*\n",
    "CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55\n",  # for backup tools
}


class _Kept(NamedTuple):
    last_used: float
    size: int
    path: str


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._allowance = 0
        """How many bytes this process may still write before it looks at the total again."""

    def read(self, key: str) -> bytes | None:
        path = os.path.join(self._path, key)
        try:
            status = os.stat(path)
            if not S_ISREG(status.st_mode) or status.st_size > _MOST_BYTES_OF_ONE + _SEAL_BYTES:
                return None
            sealed = read_whole(path)
        except OSError:
            return None
        content = sealed[_SEAL_BYTES:]
        if sealed[:_SEAL_BYTES] != _seal(key, content):
            return None
        with suppress(OSError):
            os.utime(path)  # its time says only which to delete first
        return content

    def write(self, key: str, content: bytes) -> None:
        if len(content) > _MOST_BYTES_OF_ONE:
            return
        size = max(len(content) + _SEAL_BYTES, _LEAST_BYTES_COUNTED)
        with suppress(OSError):
            if size > self._allowance:
                self._prepare()
                allowance = max(size, _BYTES_BETWEEN_TRIMS)
                if shutil.disk_usage(self._path).free < 2 * allowance:
                    return  # the run itself may need what is left
                self._trim(MOST_BYTES - allowance)
                self._allowance = allowance
            self._allowance -= size
            self._put(key, _seal(key, content) + content)

    def _prepare(self) -> None:
        self._path.mkdir(exist_ok=True)
        for name, text in _NOTICES.items():
            if not (path := self._path / name).is_file() or path.read_bytes() != text:
                self._put(name, text)

    def _put(self, name: str, data: bytes) -> None:
        """Always as a new file, so that a link is replaced, and never what it points to."""
        path = os.path.join(self._path, name)
        try:
            _create(path, data)
        except FileExistsError:
            os.unlink(path)
            _create(path, data)

    def _trim(self, room: int) -> None:
        """Keep those that were used last."""
        kept = []
        with os.scandir(self._path) as listing:
            for file in listing:
                with suppress(OSError):  # another run has just deleted it
                    if _OURS.fullmatch(file.name):
                        status = file.stat(follow_symlinks=False)
                        kept.append(_Kept(status.st_mtime, status.st_size, file.path))
        for each in sorted(kept, reverse=True):
            room -= max(each.size, _LEAST_BYTES_COUNTED)
            if room < 0:
                with suppress(OSError):
                    os.unlink(each.path)


def _create(path: str, data: bytes) -> None:
    with open(path, "xb", buffering=0) as file:
        file.write(data)


def _seal(key: str, content: bytes) -> bytes:
    return sha256(key.encode() + content).digest()
