"""Reading goldens and commits from git. Nothing here changes a repository or its working tree."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from .._core.findings import UsageError
from .._core.wording import excerpt
from .._project.names import GOLDEN_SUFFIX, composed

_COMMIT = re.compile(
    rb"commit (?P<id>\w+)\n(?P<parents>[^\0]*)\0(?P<date>[^\0]*)\0(?P<subject>[^\0]*)\0"
)


class Commit(NamedTuple):
    id: str
    date: str
    subject: str
    goldens: dict[str, bytes | None]
    """The object id of each golden that it changed, by file name. A deleted one has None."""


def goldens_at(revision: str, folder: Path) -> dict[str, bytes]:
    """Read the goldens that a folder held at a revision, by their file names within it."""
    here, within = _reached(folder)
    listing = _git(here, ["ls-tree", "-r", "-z", _commit(revision, here), "--", within])
    objects = {}
    for entry in filter(None, listing.split(b"\0")):
        about, _, path = entry.partition(b"\t")
        _mode, type_, object_id = about.split()
        if type_ == b"blob" and (name := _golden_name(path, within)):
            objects[name] = object_id
    contents = dict(zip(objects, each_content(here, objects.values()), strict=True))
    if lost := [name for name, content in contents.items() if content is None]:
        raise UsageError(f"git has no copy of {lost[0]} at {revision}; run `git fetch`")
    return {name: content for name, content in contents.items() if content is not None}


def commits_to(folder: Path) -> list[Commit]:
    """List this branch's commits to a folder, oldest first. A merge counts as one commit."""
    here, within = _reached(folder)
    walk = ["rev-list", "--first-parent", "--reverse", "--ignore-missing", "--encoding=UTF-8"]
    listing = _git(here, [*walk, "--format=%P%x00%aI%x00%s%x00", "HEAD", "--", within])
    commits, comparisons = {}, b""
    for found in _COMMIT.finditer(listing):
        commit_id, date, subject = (
            found[part].decode(errors="replace") for part in ("id", "date", "subject")
        )
        # Since 2.45, git spells this offset Z.
        commits[found["id"]] = Commit(commit_id, date.replace("Z", "+00:00"), subject, {})
        comparisons += b" ".join([found["id"], *found["parents"].split()[:1]]) + b"\n"

    compare = ["diff-tree", "--stdin", "-r", "-z", "--root", "--no-renames", "--relative"]
    fields = iter(_git(here, [*compare, "--", within], comparisons).split(b"\0")[:-1])
    for field in fields:
        if not field.startswith(b":"):
            goldens = commits[field].goldens
        elif name := _golden_name(next(fields), within):
            *_, object_id, status = field.split()
            goldens[name] = None if status == b"D" else object_id
    return list(commits.values())


def each_content(folder: Path, objects: Iterable[bytes]) -> Iterator[bytes | None]:
    """Yield each object's content, or None if git lacks it. All at once may not fit in memory."""
    here, _ = _reached(folder)
    asked = b"".join(name + b"\n" for name in objects)
    with _output(here, ["cat-file", "--buffer", "--batch=%(objectsize)"], asked) as answers:
        while line := answers.readline().strip():
            yield answers.read(int(line) + 1)[:-1] if line.isdigit() else None


def head(folder: Path) -> str | None:
    """Describe the checked-out commit, and whether files differ from it, if git can tell."""
    with suppress(UsageError):
        told = _git(folder, ["rev-list", "-1", "--encoding=UTF-8", "--format=%h %s", "HEAD", "--"])
        edited = _git(folder, ["--no-optional-locks", "status", "--porcelain", "-uno"])
        commit = excerpt(told.decode(errors="replace").strip().partition("\n")[2])
        return commit + (" (with uncommitted changes)" if edited else "")
    return None


def is_shallow(folder: Path) -> bool:
    here, _ = _reached(folder)
    return _git(here, ["rev-parse", "--is-shallow-repository"]).strip() == b"true"


def merging(path: Path) -> Sequence[bytes | None]:
    """Read a conflicted file's merge base, ours and theirs. Each is None if git lacks it."""
    path = Path(os.path.realpath(path))
    stages = [os.fsencode(f":{stage}:./{path.name}") for stage in (1, 2, 3)]
    with suppress(UsageError):
        if "\n" not in path.name:
            return list(each_content(path.parent, stages))
    return None, None, None


def _reached(folder: Path) -> tuple[Path, str]:
    """Return where to run git, and the folder's path from there. The folder need not exist."""
    folder = Path(os.path.realpath(folder))
    here = next(each for each in (folder, *folder.parents) if each.is_dir())
    return here, folder.relative_to(here).as_posix()


def _golden_name(path: bytes, within: str) -> str | None:
    name = composed(os.fsdecode(path).removeprefix(f"{within}/"))
    return name if name.endswith(GOLDEN_SUFFIX) else None


def _commit(revision: str, here: Path) -> str:
    _git(here, ["rev-parse", "--git-dir"])  # so that no repository is not taken for no revision
    try:
        # This takes two calls, as a revision such as ':/words' would search for the suffix too.
        found = _git(here, ["rev-parse", "--verify", "--end-of-options", revision]).decode().strip()
        return _git(here, ["rev-parse", "--verify", f"{found}^{{commit}}"]).decode().strip()
    except UsageError:
        raise UsageError(
            f"git knows no revision '{excerpt(revision)}'; correct it, or fetch it "
            "(a clone in CI often has one commit, and knows the branch main as origin/main)"
        ) from None


def _git(here: Path, arguments: Sequence[str], given: bytes = b"") -> bytes:
    with _output(here, arguments, given) as output:
        return output.read()


@contextmanager
def _output(here: Path, arguments: Sequence[str], given: bytes) -> Iterator[IO[bytes]]:
    """Run git, and yield its output. Its other streams are files, so neither side can block."""
    from subprocess import PIPE, Popen
    from tempfile import TemporaryFile

    command = ["git", "--literal-pathspecs", *arguments]
    environment = dict(os.environ)
    if "GIT_WORK_TREE" not in environment:
        # A hook gets GIT_DIR alone, with which git takes any folder for the top of the tree.
        environment.pop("GIT_DIR", None)
    with TemporaryFile() as stdin, TemporaryFile() as stderr:
        stdin.write(given)
        stdin.seek(0)
        try:
            process = Popen(
                command, cwd=here, env=environment, stdin=stdin, stdout=PIPE, stderr=stderr
            )
        except OSError as error:
            message = f"git cannot be run ({error.strerror}); install it, or put it on PATH"
            raise UsageError(message) from None
        with process:
            assert process.stdout is not None
            yield process.stdout
        if process.returncode:
            stderr.seek(0)
            said = stderr.read().decode(errors="replace").strip().partition("\n")[0]
            raise UsageError(f"git cannot read the history of {here}: {excerpt(said, 300)}")
