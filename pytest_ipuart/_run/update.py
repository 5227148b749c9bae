"""Accepting a comparison. No other module writes or deletes an artifact's golden."""

from collections.abc import Callable, Collection, Iterable, Iterator

from .._core.files import write_atomically
from .._drift.comparison import Comparison
from .._project.names import FOLDER_RECORD
from .._project.project import Project
from .._store import golden_folder

Choice = Callable[[Comparison], bool]


def accept(comparison: Comparison) -> Comparison:
    """Write or delete the golden as the comparison's update says, and tell what became of it."""
    update, comparison = comparison.update, comparison._replace(update=None)
    if update is None:
        return comparison
    if broken := ", ".join(update.broken_rules):
        problem = f"not recorded, because of errors ({broken}); fix or waive them first"
        return comparison._replace(status="refused", problem=problem)
    try:
        if update.content is None:
            update.path.unlink()
            return comparison._replace(status="pruned", problem="")
        if golden_folder.read(update.path) not in (update.replaces, update.content):
            problem = "not recorded, as the golden has changed since it was compared; run again"
            return comparison._replace(status="refused", problem=problem)
        write_atomically(update.path, update.content)
    except OSError as error:
        return comparison._replace(status="refused", problem=golden_folder.why_inaccessible(error))
    is_new = comparison.status == "missing"
    return comparison._replace(status="created" if is_new else "updated", problem="")


def finish_update(project: Project, comparisons: Iterable[Comparison]) -> Iterator[str]:
    """Record the artifacts folder, once a golden fits it. Yields a note if that fails."""
    if any(each.status == "same" or each.was_accepted for each in comparisons):
        try:
            golden_folder.record_artifacts(project)
        except OSError as error:
            record = project.shown(project.golden / FOLDER_RECORD)
            yield f"the artifacts folder cannot be recorded in {record}: {error.strerror}"


def with_only(names: Collection[str]) -> Choice:
    """Choose the comparisons whose changes are all named.

    Tolerated changes must be named too, as recording one starts its margin anew.
    """

    def is_chosen(comparison: Comparison) -> bool:
        changes = comparison.changes
        return bool(changes) and all(change.change in names for change in changes)

    return is_chosen
