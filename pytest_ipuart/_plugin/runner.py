"""What our items do. Each returns the lines of its failure, or none."""

from collections.abc import Sequence

from .._core.wording import inert
from .._pipeline import build, golden
from .._pipeline.judging import Checked, judge_loaded
from .._pipeline.loading import Loaded, collector_paused
from .._pipeline.patterns import identity
from .._pipeline.project import Entry, Project, shown
from .._pipeline.results import Results
from .._pipeline.review import Mode, Review
from .._render.drift import review_lines
from .._render.findings import finding_lines
from .snapshot import GoldenExtension


class Runner:
    def __init__(self, project: Project, mode: Mode, *, prune: bool) -> None:
        self.results = Results()
        self._project, self._mode, self._prune = project, mode, prune
        self._storage = GoldenExtension()
        # The files of the latest unit only: its items run one after another.
        self._loaded: dict[Entry, Loaded] = {}

    def check(self, entry: Entry) -> list[str]:
        with collector_paused():
            checked = judge_loaded(self._load(entry))
        self.results.checked.append(checked)
        return self._failure(checked)

    def unattached(self, checked: Checked) -> list[str]:
        self.results.unattached.append(checked)
        return self._failure(checked)

    def compare(self, name: str, entries: Sequence[Entry]) -> list[str]:
        path = golden.path_for(self._project.golden, name)
        files = [self._load(entry) for entry in entries]
        try:
            review, text = build.review_unit(name, files, self._storage.recall(path), self._mode)
            if text is not None:
                self._storage.store(path, text)
        except OSError as error:
            review = build.inaccessible(name, error)
        return self._conclude(review)

    def orphan(self, name: str) -> list[str]:
        if not self._prune:
            return self._conclude(Review(name, "orphan", problem=build.ORPHAN))
        path = self._project.golden / (name + golden.SUFFIX)
        try:
            self._storage.delete_snapshots(snapshot_location=str(path), snapshot_names=set())
        except OSError as error:
            return self._conclude(build.inaccessible(name, error))
        self.results.notes.append(inert(f"deleted {shown(path)}"))
        return self._conclude(Review(name, "pruned"))

    def _load(self, entry: Entry) -> Loaded:
        if entry not in self._loaded:
            if self._loaded and identity(next(iter(self._loaded)).name) != identity(entry.name):
                self._loaded.clear()
            self._loaded[entry] = build.load_artifact(entry, self._project)
        return self._loaded[entry]

    def _failure(self, checked: Checked) -> list[str]:
        if not checked.errors:
            return []
        return list(finding_lines(checked.path, checked.findings, verbose=self._project.verbose))

    def _conclude(self, review: Review) -> list[str]:
        self.results.reviews.append(review)
        if not review.has_failed:
            return []
        path = shown(self._project.golden / (review.name + golden.SUFFIX))
        return review_lines(review, path, verbose=self._project.verbose)
