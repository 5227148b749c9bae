"""Reading files whole, and writing them safely."""

import os
from collections.abc import Callable
from pathlib import Path

from .findings import UsageError


def read_whole(path: str | Path) -> bytes:
    """Read a file with no buffer, as one takes longer to set up than a small file to read."""
    with open(path, "rb", buffering=0) as file:
        return file.read()


def require_replaceable(path: Path, sort: str, is_of_sort: Callable[[Path], bool]) -> None:
    """Refuse to write over a file that holds anything but the ``sort`` of thing to be written."""
    is_in_use = os.path.isfile(path) and (os.path.getsize(path) > 0 or path.suffix == ".py")
    if os.path.isdir(path) or (is_in_use and not is_of_sort(path)):
        raise UsageError(f"{path} exists and is not {sort}; name another file, so it is not lost")


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file so that, whatever interrupts this, it holds the old content or the new."""
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # a device or a pipe must not be replaced by a file
        return
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not tempfile, whose files only their owner can read.
    temporary = path.with_name(f".ipuart-{os.urandom(8).hex()}.tmp")
    try:
        temporary.write_bytes(data)
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
