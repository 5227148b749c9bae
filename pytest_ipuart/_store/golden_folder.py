"""The goldens on disk. Every golden is read, written and deleted here."""

from contextlib import suppress
from pathlib import Path

from .._core.files import read_whole, write_atomically
from .._core.findings import InputError
from .._core.text import decode
from .._drift.comparison import Comparison, Proposal
from .._project.project import Project
from .._store.golden_format import Measured
from . import golden_format
from .orphans import Orphan

_ORPHAN = (
    "the golden has no artifact; if that is intended, delete it with --snapshot-update --ipu-prune"
)


def read(path: Path) -> bytes | None:
    """None if there is no such file."""
    return read_whole(path) if path.is_file() else None


def accept(proposal: Proposal, path: Path) -> Comparison:
    """Write the proposed golden, if there is one and the unit's files have no errors."""
    comparison = proposal.comparison
    if proposal.golden is None:
        return comparison
    if broken := ", ".join(proposal.broken_rules):
        problem = f"not recorded, as it has errors ({broken}); mend or waive them first"
        return comparison._replace(status="refused", problem=problem)
    try:
        if read(path) not in (proposal.replaces, proposal.golden):
            problem = "not recorded, as the golden has changed since it was compared; run again"
            return comparison._replace(status="refused", problem=problem)
        write_atomically(path, proposal.golden)
    except OSError as error:
        return inaccessible(comparison, error)
    is_new = comparison.status == "missing"
    return comparison._replace(status="created" if is_new else "updated", problem="")


def settle_orphan(project: Project, orphan: Orphan, *, prune: bool = False) -> Comparison:
    found = Comparison(orphan.name, "orphan", problem=_ORPHAN, golden=project.shown(orphan.path))
    if orphan.doubt:
        return found._replace(status="refused", problem=orphan.doubt)
    found = found._replace(before=_measured(orphan.path))
    if not prune:
        return found
    try:
        orphan.path.unlink()
    except OSError as error:
        return inaccessible(found, error)
    return found._replace(status="pruned", problem="")


def _measured(golden: Path) -> list[Measured]:
    with suppress(OSError, InputError):
        members = golden_format.parse(decode(read(golden) or b""))
        return [each for member in members for each in member.measured]
    return []


def inaccessible(comparison: Comparison, error: OSError) -> Comparison:
    problem = f"the golden cannot be read or written, and is as it was: {error.strerror or error}"
    return comparison._replace(status="refused", problem=problem)
