"""The goldens on disk. Every golden is read, written and deleted here."""

from collections.abc import Collection, Iterable
from pathlib import Path

from .._core.files import write_atomically
from . import golden_format
from .compare import Proposal
from .outcome import Checked, Comparison
from .project import Project, name_within
from .walk import walk

_ORPHAN = (
    "the golden has no artifact; if that is intended, delete it with --snapshot-update --ipu-prune"
)


def read(path: Path) -> bytes | None:
    """None if there is no such file."""
    return path.read_bytes() if path.is_file() else None


def accept(proposal: Proposal, path: Path, files: Iterable[Checked]) -> Comparison:
    """Write the proposed golden, if there is one and the unit's files have no errors."""
    comparison = proposal.comparison
    if proposal.golden is None:
        return comparison
    if broken := sorted({error.rule for checked in files for error in checked.errors}):
        problem = f"not recorded, as it has errors ({', '.join(broken)}); mend or waive them first"
        return comparison._replace(status="refused", problem=problem)
    write_atomically(path, proposal.golden)
    is_new = comparison.status == "missing"
    return comparison._replace(status="created" if is_new else "updated", problem="")


def orphans(project: Project, folder: Path, lasting_names: Collection[str]) -> list[str]:
    """Our goldens for this part of the build that have no artifact.

    This compares listings, and never goes by the tests that ran.
    """
    part = name_within(project.root, folder) or ""
    top = project.golden / part
    return sorted(
        name
        for _, file_name in (walk(top, part) if top.is_dir() else ())
        if (name := file_name.removesuffix(golden_format.SUFFIX)) != file_name
        and name not in lasting_names
        and not project.settings.is_golden_excluded(name)
        and golden_format.is_golden_file(project.golden_path(name))
    )


def settle_orphan(project: Project, name: str, *, prune: bool = False) -> Comparison:
    path = project.golden_path(name)
    orphan = Comparison(name, "orphan", problem=_ORPHAN, golden=project.shown(path))
    if not prune:
        return orphan
    try:
        path.unlink()
    except OSError as error:
        return inaccessible(orphan, error)
    return orphan._replace(status="pruned", problem="")


def inaccessible(comparison: Comparison, error: OSError) -> Comparison:
    problem = f"the golden cannot be read or written, and is as it was: {error.strerror or error}"
    return comparison._replace(status="refused", problem=problem)
