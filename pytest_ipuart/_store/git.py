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
_SUPERPROJECT = "--show-superproject-working-tree"


class Commit(NamedTuple):
    id: str
    date: str
    subject: str
    goldens: dict[str, bytes | None]
    """The object id of each golden that it changed, by file name. A deleted one has None."""


def goldens_at(revision: str, folder: Path, project: Path) -> dict[str, bytes]:
    """Read the goldens that a folder held at a revision, by their file names within it.

    The revision is the ``project``'s own if the goldens are in one of its submodules.
    """
    folder, project = (Path(os.path.realpath(each)) for each in (folder, project))
    top = _top(_reached(folder)[0], "--show-toplevel") or folder
    while not project.is_relative_to(top) and (above := _top(top, _SUPERPROJECT)):
        top = above
    return _goldens_in(top, _commit(revision, top), folder)


def _top(here: Path, which: str) -> Path | None:
    told = os.fsdecode(_git(here, ["rev-parse", which])).removesuffix("\n")
    return Path(os.path.realpath(told)) if told else None


def _goldens_in(top: Path, commit: str, folder: Path) -> dict[str, bytes]:
    """Read one repository's share of the goldens, and follow its links to submodules."""
    objects, found = {}, dict[str, bytes]()
    start = folder.relative_to(top).parts[:1] if folder.is_relative_to(top) else ()
    listing = _git(top, ["ls-tree", "-r", "-z", commit, "--", *start])
    for entry in filter(None, listing.split(b"\0")):
        about, _, name = entry.partition(b"\t")
        (_mode, type_, object_id), path = about.split(), top / os.fsdecode(name)
        is_within = path.is_relative_to(folder)
        if type_ == b"blob" and is_within and path.name.endswith(GOLDEN_SUFFIX):
            objects[composed(path.relative_to(folder).as_posix())] = object_id
        elif type_ == b"commit" and (is_within or folder.is_relative_to(path)):
            if not (os.path.exists(path / ".git") and all(each_content(path, [object_id]))):
                lack = f"the submodule {path} lacks the commit {object_id.decode()[:7]}"
                raise UsageError(f"{lack}; run `git submodule update --init`, and fetch in it")
            found |= _goldens_in(path, object_id.decode(), folder)
    for golden, content in zip(objects, each_content(top, objects.values()), strict=True):
        if content is None:
            raise UsageError(f"git has no copy of {golden} in {commit[:7]}; run `git fetch`")
        found[golden] = content
    return found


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
        elif (name := composed(os.fsdecode(next(fields)))).endswith(GOLDEN_SUFFIX):
            *_, object_id, status = field.split()
            goldens[name.removeprefix(f"{within}/")] = None if status == b"D" else object_id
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
    """Read a conflicted file's merge base, ours and theirs. Each is None if git lacks it.

    The index has them during the merge, and remembers them once the conflict is staged. After
    that, they are those of the merge that committed the conflict.
    """
    path = Path(os.path.realpath(path))

    def told(*arguments: str) -> list[bytes]:
        return _git(path.parent, arguments).splitlines()

    with suppress(UsageError):
        listed = told("ls-files", "--unmerged", "--", path.name)
        rows = map(bytes.split, listed or told("ls-files", "--resolve-undo", "--", path.name))
        stages = {int(stage): object_id for _mode, object_id, stage, *_ in rows}
        if not stages and "\n" not in path.name:
            last = b"".join(told("rev-list", "-1", "--parents", "HEAD", "--", path.name))
            if len(parents := last.split()[1:]) == 2:
                commits = enumerate([*told("merge-base", *map(bytes.decode, parents)), *parents], 1)
                stages = {n: b"%b:./%b" % (commit, os.fsencode(path.name)) for n, commit in commits}
        found = dict(zip(stages, each_content(path.parent, stages.values()), strict=True))
        return [found.get(stage) for stage in (1, 2, 3)]
    return None, None, None


def _reached(folder: Path) -> tuple[Path, str]:
    """Return where to run git, and the folder's path from there. The folder need not exist."""
    folder = Path(os.path.realpath(folder))
    here = next(each for each in (folder, *folder.parents) if each.is_dir())
    return here, folder.relative_to(here).as_posix()


def _commit(revision: str, here: Path) -> str:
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
