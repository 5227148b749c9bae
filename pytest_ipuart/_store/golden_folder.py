"""The goldens on disk, and the record beside them of the folder that their names count from."""

import os
from contextlib import suppress
from pathlib import Path

from .._core.files import read_whole, write_atomically
from .._project.names import FOLDER_RECORD, name_within, relative
from .._project.project import Project, normal


def read(path: Path) -> bytes | None:
    """Read a golden. Gives None if there is no such file."""
    return read_whole(path) if path.is_file() else None


def why_inaccessible(error: OSError) -> str:
    return f"the golden cannot be read or written, and is as it was: {error.strerror or error}"


def recorded_artifacts(goldens: Path) -> Path | None:
    """The folder that these goldens' names count from, if it is recorded and still exists."""
    with suppress(OSError, ValueError):
        if content := read(goldens / FOLDER_RECORD):
            line = os.fsdecode(content).strip("\ufeff \r\n")
            folder = normal(goldens / line.replace("\\", "/"))
            return folder if line and folder.is_dir() else None
    return None


def record_artifacts(project: Project) -> None:
    """Record the artifacts folder. One that is stated, or is recorded and still exists, stays.

    A folder that holds the goldens is not recorded: all else in the project would become a part
    of it, and counts and totals are not judged in a part.
    """
    folder = project.artifacts or project.root
    if name_within(folder, project.golden) is not None:
        return
    way = relative(folder, project.golden)
    if recorded_artifacts(project.golden) != normal(project.golden / way):
        write_atomically(project.golden / FOLDER_RECORD, os.fsencode(f"{way}\n"))
