"""Evaluations that outlast a run, each found again by all that it depends on.

A key is a digest of the bytes and names of an artifact's files, the task's settings, and the code.
On a miss, the very bytes that were hashed are evaluated, and not the file once more, so a file
that is rewritten meanwhile cannot leave its result under another content's key.
"""

import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from stat import S_ISREG
from typing import Self, TypeGuard

from ..._collector import collector_paused
from ..._core import limits
from ..._core.files import read_whole
from ..._core.findings import InputError
from ..evaluate import evaluate_file, evaluate_found
from ..evaluation import Evaluation, Task
from ..recognise import File, Known, PassedOver, identify, load_copy, recognise
from . import entries
from .code import code_digest
from .folder import Folder

# Such a file is text, which takes less time to hash than to search.
_TEXT_SUFFIXES = frozenset({".json", ".csv", ".tsv", ".xml", ".log", ".txt"})
_MOST_BYTES_UNSEEN = 16 * 2**20
# Below this, recognising a file takes less time than looking it up.
_LEAST_BYTES_TO_LOOK_UP = 2**18
# A binary format reads only its tables, which costs less than hashing a large model's weights.
_MOST_BINARY_BYTES = 16 * 2**20


class Cache:
    def __init__(self, path: Path) -> None:
        self._path, self._folder = path, Folder(path)
        self._code = code_digest()  # now, so that it is of the code that this process has loaded

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        """A spawned process loads the code anew, and so needs a digest of its own."""
        return type(self), (self._path,)

    def identify(self, file: File) -> Known | PassedOver:
        """Gives just what ``loading.identify`` does."""
        size = _largest(file)
        is_worth_it = size is not None and size >= _LEAST_BYTES_TO_LOOK_UP and _is_text(file, size)
        if not (is_worth_it and (contents := _contents(file))):
            return identify(file)
        key = self._key(file, contents, "identity")
        if kept := self._folder.read(key):
            return entries.unpack_identity(kept)
        found = identify(file, contents)
        self._folder.write(key, entries.pack_identity(found))
        return found

    def evaluate(self, file: File, task: Task) -> Evaluation | PassedOver:
        """Gives just what ``evaluate_file`` does."""
        contents = _contents_to_evaluate(file)
        if contents is None:
            return evaluate_file(file, task)
        if isinstance(contents, PassedOver):
            return evaluate_found(file, lambda: contents, task)
        key = self._key(file, contents, (task.options, task.expectations))
        with collector_paused():
            if (kept := self._folder.read(key)) and (found := entries.unpack(kept, task)):
                return found
            fresh = evaluate_found(file, lambda: load_copy(file, contents, task.options), task)
            if _is_worth_keeping(fresh) and (entry := entries.pack(fresh, task)):
                self._folder.write(key, entry)
        return fresh

    def _key(self, file: File, contents: Sequence[bytes], question: object) -> str:
        paths = (file.path, *file.companions)
        sizes = [(path.name, len(content)) for path, content in zip(paths, contents, strict=True)]
        digest = sha256(self._code + ascii((file.name, sizes, question)).encode())
        for content in contents:
            digest.update(content)
        return digest.hexdigest()


def _contents_to_evaluate(file: File) -> list[bytes] | PassedOver | None:
    """None if they cannot be had, or are not worth hashing."""
    if (size := _largest(file)) is None:
        return None
    if not _is_text(file, size):
        try:
            found = recognise(file)
        except InputError:
            return None
        if isinstance(found, PassedOver):
            return found
        if size > (_MOST_BINARY_BYTES if found.format.is_binary else limits.FILE_BYTES):
            return None
    return _contents(file)


def _largest(file: File) -> int | None:
    """The size of the largest of its files. None unless all are regular ones."""
    try:
        statuses = list(map(os.stat, (file.path, *file.companions)))
    except OSError:
        return None
    are_regular = all(S_ISREG(status.st_mode) for status in statuses)
    return max(status.st_size for status in statuses) if are_regular else None


def _is_text(file: File, size: int) -> bool:
    return size <= _MOST_BYTES_UNSEEN and file.path.suffix in _TEXT_SUFFIXES


def _contents(file: File) -> list[bytes] | None:
    try:
        return list(map(read_whole, (file.path, *file.companions)))
    except OSError:  # the evaluation says what is wrong
        return None


def _is_worth_keeping(found: Evaluation | PassedOver) -> TypeGuard[Evaluation]:
    return isinstance(found, Evaluation) and found.role == "artifact" and found.is_repeatable
