"""Reading goldens from git. Nothing here changes a repository or its working tree."""

import io
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from .._core.findings import UsageError
from .._core.wording import excerpt
from .golden_format import SUFFIX
from .names import composed


class _GitError(UsageError):
    """Git ran, and refused."""


def goldens_at(revision: str, folder: Path) -> dict[str, bytes]:
    """The goldens that the folder held then, by their file names within it."""
    folder = Path(os.path.realpath(folder))
    # The folder need not exist today.
    here = next(each for each in (folder, *folder.parents) if each.is_dir())
    within = folder.relative_to(here).as_posix()
    listing = _git(here, ["ls-tree", "-r", "-z", _commit(revision, here), "--", within])
    objects = {}
    for entry in filter(None, listing.split(b"\0")):
        about, _, path = entry.partition(b"\t")
        _mode, type_, object_id = about.split()
        name = composed(os.fsdecode(path).removeprefix(f"{within}/"))
        if type_ == b"blob" and name.endswith(SUFFIX):
            objects[name] = object_id
    contents = dict(zip(objects, _contents(here, objects.values()), strict=True))
    if lost := [name for name, content in contents.items() if content is None]:
        raise UsageError(f"git has no copy of {lost[0]} at {revision}; run `git fetch`")
    return {name: content for name, content in contents.items() if content is not None}


def merging(path: Path) -> Sequence[bytes | None]:
    """The merge base, ours and theirs, as far as git is merging this file and has them."""
    path = Path(os.path.realpath(path))
    stages = [os.fsencode(f":{stage}:./{path.name}") for stage in (1, 2, 3)]
    with suppress(UsageError):
        if "\n" not in path.name:
            return _contents(path.parent, stages)
    return None, None, None


def _commit(revision: str, here: Path) -> str:
    _git(here, ["rev-parse", "--git-dir"])  # so that no repository is not taken for no revision
    try:
        # Apart, as a revision such as ':/words' would take a suffix for more words.
        found = _git(here, ["rev-parse", "--verify", "--end-of-options", revision]).decode().strip()
        return _git(here, ["rev-parse", "--verify", f"{found}^{{commit}}"]).decode().strip()
    except _GitError:
        raise UsageError(
            f"git knows no revision '{excerpt(revision)}'; correct it, or fetch it "
            "(a clone in CI often has one commit, and knows the branch main as origin/main)"
        ) from None


def _contents(here: Path, objects: Iterable[bytes]) -> list[bytes | None]:
    asked = b"".join(name + b"\n" for name in objects)
    answers, contents = io.BytesIO(_git(here, ["cat-file", "--batch=%(objectsize)"], asked)), []
    while line := answers.readline().strip():
        contents.append(answers.read(int(line) + 1)[:-1] if line.isdigit() else None)
    return contents


def _git(here: Path, arguments: Sequence[str], given: bytes = b"") -> bytes:
    import subprocess

    command = ["git", "--literal-pathspecs", *arguments]
    try:
        ran = subprocess.run(command, cwd=here, input=given, capture_output=True, check=False)
    except OSError as error:
        message = f"git cannot be run ({error.strerror}); install it, or put it on PATH"
        raise UsageError(message) from None
    if ran.returncode:
        said = ran.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise _GitError(f"git cannot read the history of {here}: {excerpt(said, 300)}")
    return ran.stdout
