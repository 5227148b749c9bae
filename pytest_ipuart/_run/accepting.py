"""Recording some of a build's changes, and not the rest."""

from collections.abc import Callable, Collection

from .._drift.comparison import Comparison, Outcome
from .._reading.evaluation import Wanted
from .._store import golden_folder
from .._store.orphans import require_own_folder
from .examiner import Examiner
from .plan import Plan
from .run import Progress, Run

Choice = Callable[[Comparison], bool]


class Update:
    """Everything is compared first, and nothing is written until ``record`` is called."""

    def __init__(self, planned: Plan, progress: Progress) -> None:
        self.project = planned.project
        self._run = Run(Examiner(self.project, Wanted.CHECK | Wanted.CANONICAL, may_write=True))
        self.outcome: Outcome = self._run.everything(planned, progress)
        require_own_folder(self._run.orphans)

    def record(self, is_chosen: Choice, *, prune: bool = False) -> None:
        """The outcome then says what became of each golden."""
        project = self.project
        self.outcome.comparisons = [
            golden_folder.accept(proposal, project.golden_path(name))
            if is_chosen(proposal.comparison)
            else proposal.comparison
            for name, proposal in self._run.proposals.items()
        ]
        self.outcome.comparisons += [
            golden_folder.settle_orphan(project, orphan, prune=prune)
            for orphan in self._run.orphans
        ]


def with_only(names: Collection[str]) -> Choice:
    """Tolerated changes must be named too: recording one starts its budget anew."""

    def is_chosen(comparison: Comparison) -> bool:
        changes = comparison.changes
        return bool(changes) and all(change.change in names for change in changes)

    return is_chosen
