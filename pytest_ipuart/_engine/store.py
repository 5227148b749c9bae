"""The goldens on disk. Every golden is read, written and deleted here."""

from collections.abc import Iterable
from pathlib import Path

from .._core.files import write_atomically
from .compare import Proposal
from .orphans import Orphan
from .outcome import Checked, Comparison
from .project import Project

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


def settle_orphan(project: Project, orphan: Orphan, *, prune: bool = False) -> Comparison:
    found = Comparison(orphan.name, "orphan", problem=_ORPHAN, golden=project.shown(orphan.path))
    if orphan.doubt:
        return found._replace(status="refused", problem=orphan.doubt)
    if not prune:
        return found
    try:
        orphan.path.unlink()
    except OSError as error:
        return inaccessible(found, error)
    return found._replace(status="pruned", problem="")


def inaccessible(comparison: Comparison, error: OSError) -> Comparison:
    problem = f"the golden cannot be read or written, and is as it was: {error.strerror or error}"
    return comparison._replace(status="refused", problem=problem)
