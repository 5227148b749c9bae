"""A file of its own for each snapshot.

syrupy drops characters such as `/` from a test's id and cuts a long one, and some file systems
ignore case. Where two snapshots could so come to share a file, its name gets a hash of the whole.
"""

import os
from collections import Counter
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import pytest
from syrupy.extensions.base import AbstractSyrupyExtension
from syrupy.extensions.single_file import SingleFileSnapshotExtension
from syrupy.location import PyTestLocation
from syrupy.types import SnapshotIndex

from .internals import CHILDREN

_KEPT_BYTES = 150


class _Siblings(NamedTuple):
    """The tests of one module or class, whether or not this run selected them."""

    by_file_name: Counter[str]
    by_folded_id: Counter[str]


_SIBLINGS = pytest.StashKey[_Siblings]()


def golden_path(
    extension: SingleFileSnapshotExtension,
    test: PyTestLocation,
    index: SnapshotIndex,
    taken: Collection[Path],
) -> Path:
    """Choose a snapshot's file. ``taken`` are the files of this test's other snapshots."""
    plain = Path(extension.get_location(test_location=test, index=index))
    whole = AbstractSyrupyExtension.get_snapshot_name(test_location=test, index=index)
    siblings = _siblings(test.item)
    if plain.stem == whole and siblings.by_folded_id[test.item.name.casefold()] <= 1:
        return plain
    start = plain.stem.encode()[:_KEPT_BYTES].decode(errors="ignore")
    hashed = plain.with_stem(f"{start}-{sha256(whole.encode()).hexdigest()[:8]}")
    # Earlier releases gave every snapshot the plain name, which serves while it is not shared.
    is_shared = siblings.by_file_name[file_name(test)] > 1
    if is_shared or plain in taken or os.path.exists(hashed) or not os.path.exists(plain):
        return hashed
    return plain if plain.name in os.listdir(plain.parent) else hashed


def _siblings(item: pytest.Item) -> _Siblings:
    """Count the names once for each module or class."""
    stash = (item.parent or item).stash
    if _SIBLINGS not in stash:
        tests = [child for child in stash.get(CHILDREN, ()) if isinstance(child, pytest.Function)]
        stash[_SIBLINGS] = _Siblings(
            Counter(file_name(PyTestLocation(test)) for test in tests),
            Counter(test.name.casefold() for test in tests),
        )
    return stash[_SIBLINGS]


def file_name(test: PyTestLocation) -> str:
    return SingleFileSnapshotExtension.get_snapshot_name(test_location=test)
