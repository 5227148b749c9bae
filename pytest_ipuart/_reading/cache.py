"""Evaluations that outlast a run, each found again by all that it depends on.

A key is a digest of the bytes and names of an artifact's files, their settings, and the code.
On a miss, the very bytes that were hashed are evaluated, and not the file once more, so a file
that is rewritten meanwhile cannot leave its result under another content's key. No failure here
is an error: the run only gets slower.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple, Self

import msgspec

from .. import _formats
from .._collector import collector_paused
from .._core import limits
from .._core.files import read_whole
from .._core.findings import InputError
from .._core.schema import SCHEMAS
from .._project.build import File
from .._project.settings import Settings
from .evaluate import evaluate_file
from .evaluation import Beside, Depth, Evaluation
from .recognise import Skipped, recognise

# A file with such a suffix is text, which takes less time to hash than to search for its format.
_TEXT_SUFFIXES = frozenset({".json", ".csv", ".tsv", ".xml", ".log", ".txt"})
_MOST_BYTES_UNSEEN = 16 * 2**20
# A binary format reads only its tables, which costs less than hashing a large model's weights.
_MOST_BINARY_BYTES = 16 * 2**20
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


class Entry(msgspec.Struct):
    evaluation: Evaluation
    depth: Depth
    drawn_beside: bytes
    """A digest of the old form that its figures show."""


class Cache:
    def __init__(self, path: Path) -> None:
        self._path, self._folder = path, Folder(path)
        self._code = _code_digest()  # now, so that it is of the code that this process has loaded

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        """A spawned process loads the code anew, and so needs a digest of its own."""
        return type(self), (self._path,)

    @collector_paused()
    def evaluate_file(
        self, file: File, settings: Settings, depth: Depth, drawn_beside: Beside = None
    ) -> Evaluation:
        """Give what the function of this name does, at this depth or a greater one."""
        try:
            file = replace(file, contents=_contents_to_hash(file))
        except Skipped as why:
            return why.evaluation
        except (InputError, OSError):  # evaluating the file says what is wrong with it
            pass
        if not file.contents:
            return evaluate_file(file, settings, depth, drawn_beside)
        old = drawn_beside.form + ascii(drawn_beside.names).encode() if drawn_beside else b""
        key, beside = self._key(file, settings), sha256(old).digest()
        entry = self._entry(key)
        if entry and entry.depth >= depth and (depth < Depth.DRAW or entry.drawn_beside == beside):
            return entry.evaluation
        fresh = evaluate_file(file, settings, depth, drawn_beside)
        is_worth_keeping = fresh.role == "artifact" and fresh.is_repeatable
        if file.is_asked_for and (format_ := _formats.format_named(fresh.kind, fresh.format)):
            is_worth_keeping &= not format_.spares  # a run on its folder may skip it
        if is_worth_keeping and (packed := pack(Entry(fresh, depth, beside))):
            self._folder.write(key, packed)
        return fresh

    @collector_paused()
    def identity_of(self, file: File, settings: Settings) -> Evaluation | None:
        """Give the kind and the format of an artifact that has an entry, and else None."""
        with suppress(Skipped, InputError, OSError):
            file = replace(file, contents=_contents_to_hash(file))
            if file.contents and (entry := self._entry(self._key(file, settings))):
                kept = entry.evaluation
                return Evaluation(kind=kept.kind, format=kept.format, overrides=kept.overrides)
        return None

    def _entry(self, key: str) -> Entry | None:
        kept = self._folder.read(key)
        return msgspec.msgpack.decode(kept, type=Entry) if kept else None

    def _key(self, file: File, settings: Settings) -> str:
        names = [file.is_made, file.name, *(path.name for path in (file.path, *file.companions))]
        stated = settings.options(file.name), settings.expectations(file.name)
        digest = sha256(self._code + ascii((names, [*map(len, file.contents)], stated)).encode())
        for content in file.contents:
            digest.update(content)
        return digest.hexdigest()


def pack(entry: Entry) -> bytes | None:
    """Encode an entry, unless it would not read back equal. A kind's facts may hold anything."""
    with suppress(TypeError, ValueError, OverflowError, msgspec.MsgspecError):
        packed = msgspec.msgpack.encode(entry)
        if msgspec.msgpack.decode(packed, type=Entry) == entry:
            return packed
    return None


def _contents_to_hash(file: File) -> list[bytes]:
    """Read a file and its companions, unless one is no regular file or is not worth hashing."""
    if file.contents or file.faults:
        return list(file.contents)
    paths = (file.path, *file.companions)
    statuses = list(map(os.stat, paths))
    if not all(S_ISREG(status.st_mode) for status in statuses):
        return []
    size = max(status.st_size for status in statuses)
    if size > _MOST_BYTES_UNSEEN or file.path.suffix not in _TEXT_SUFFIXES:
        most = _MOST_BINARY_BYTES if recognise(file).format.is_binary else limits.FILE_BYTES
        if size > most:
            return []
    return list(map(read_whole, paths))


@cache
def _code_digest() -> bytes:
    """Hash the files of this package and of added kinds' packages, and the versions of the rest."""
    libraries = set[str]()
    for folder in filter(None, sys.path):
        with suppress(OSError):  # a library's metadata lies in a folder named after its version
            libraries.update(name for name in os.listdir(folder) if name.endswith(".dist-info"))
    digest = sha256(ascii([sys.version, sorted(libraries)]).encode())
    modules = [__name__, *(entry.module for entry in _formats.added_entries())]
    for place in [SCHEMAS, *(each for module in modules for each in _places_of(module))]:
        for path in _files_in(place):
            with suppress(OSError):  # what we cannot read, an evaluation cannot either
                content, name = read_whole(path), path.removeprefix(str(place))
                digest.update(ascii([place.name, name, len(content)]).encode() + content)
    return digest.digest()


def _places_of(module: str) -> list[Path]:
    """The folders of a module's top-level package, or its file if it stands alone."""
    spec = find_spec(module.partition(".")[0])
    if spec and spec.submodule_search_locations:
        return list(map(Path, spec.submodule_search_locations))
    return [Path(spec.origin)] if spec and spec.origin else []


def _files_in(place: Path) -> Iterator[str]:
    if place.is_file():
        yield str(place)
    for folder, subfolders, names in os.walk(place):
        subfolders[:] = sorted(each for each in subfolders if not each.startswith((".", "__pyc")))
        paths = (os.path.join(folder, name) for name in sorted(names))
        yield from filter(os.path.isfile, paths)


class _Kept(NamedTuple):
    last_used: float
    size: int
    path: str


class Folder:
    """The cache on disk: a file for each key, and no lock.

    A file starts with its seal, a digest of its key and its content. So whatever another run, a
    crash or a full disk does to it, it is either read as it was meant, or missed and written anew.
    """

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
        """Write a new file, so that a link is replaced, and never what it points to."""
        path = os.path.join(self._path, name)
        try:
            _create(path, data)
        except FileExistsError:
            os.unlink(path)
            _create(path, data)

    def _trim(self, room: int) -> None:
        """Delete entries until they fit in this many bytes, and keep those used last."""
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
