"""``ipu_snapshot``: a run compares and writes, and syrupy names the file and keeps count."""

from functools import cached_property
from pathlib import Path
from typing import Any

from syrupy.assertion import SnapshotAssertion
from syrupy.data import SnapshotCollections
from syrupy.extensions.single_file import SingleFileSnapshotExtension
from syrupy.types import SnapshotIndex

from .._api import ArtifactWarning
from .._api.artifacts import evaluated
from .._api.context import context_of
from .._core.artifact import Artifact
from .._drift.compare import compare_with_golden
from .._drift.comparison import Comparison, Status
from .._project.build import File
from .._project.names import GOLDEN_SUFFIX
from .._reading.evaluation import Depth
from .._reading.own_files import stored_golden
from .._render.drift import drift_lines, failure_lines
from .._run.jobs import Job
from .internals import SNAPSHOTS_USED, cuts_explanations, hide_goldens_from_syrupy
from .options import updated
from .snapshot_names import golden_path

# pytest cuts an assertion's explanation about here.
_EXPLANATION_LINES, _EXPLANATION_CHARACTERS = 5, 400


class GoldenExtension(SingleFileSnapshotExtension):
    """Tells syrupy what became of the golden. It gets no content, which it would keep."""

    file_extension = GOLDEN_SUFFIX.removeprefix(".")
    status: Status = "missing"

    def read_snapshot_data_from_location(self, **options: Any) -> bytes | None:
        return None if self.status in ("missing", "created") else b""

    def serialize(self, data: Any, **options: Any) -> bytes:
        return b""

    def matches(self, *, serialized_data: Any, snapshot_data: Any) -> bool:
        return self.status in ("same", "tolerated")

    def discover_snapshots(self, **options: Any) -> SnapshotCollections:
        return SnapshotCollections()  # what syrupy does not see, it cannot delete

    @classmethod
    def write_snapshot(cls, **options: Any) -> None:
        """Do nothing, as ``updated`` has written the golden."""


class ArtifactSnapshot(SnapshotAssertion):
    _explanation: list[str]

    @cached_property
    def _paths(self) -> dict[SnapshotIndex, Path]:
        return {}

    def __eq__(self, other: Any) -> bool:
        __tracebackhide__ = True
        extension = self.extension
        if not isinstance(other, Artifact) or not isinstance(extension, GoldenExtension):
            raise TypeError(
                f"ipu_snapshot takes an artifact, as `load` returns, and got {other!r:.80}"
            )
        taken = {path for index, path in self._paths.items() if index != self.index}
        path = golden_path(extension, self.test_location, self.index, taken)
        self._paths[self.index] = path
        self.test_location.item.config.stash.setdefault(SNAPSHOTS_USED, []).append(path)
        compared = _compared(other, File(path.name, path))
        comparison = updated(self.test_location.item.config, compared, path)
        self._explain(comparison, verbose=context_of(other).verbose)
        extension.status = comparison.status
        self.update_snapshots = comparison.status in ("created", "updated")
        return super().__eq__(other)

    def __repr__(self) -> str:
        return "ipu_snapshot"

    def get_assert_diff(self, **options: Any) -> list[str]:
        return self._explanation

    def _explain(self, comparison: Comparison, *, verbose: bool) -> None:
        item = self.test_location.item
        lines = failure_lines(comparison, verbose=verbose) if comparison.has_failed else []
        is_long = len(lines) > _EXPLANATION_LINES or sum(map(len, lines)) > _EXPLANATION_CHARACTERS
        if is_long and cuts_explanations(item.config):
            item.add_report_section("call", "drift", "\n".join(lines[1:]))
            lines = lines[:1]
        self._explanation = lines
        if comparison.status == "tolerated":
            details = "\n".join(drift_lines(comparison.difference, verbose=verbose))
            item.warn(ArtifactWarning(f"tolerated drift from {comparison.golden}\n{details}"))


def _compared(artifact: Artifact, golden: File) -> Comparison:
    run, evaluation = evaluated(artifact, Depth.COMPARE)
    name, stored, new = artifact.name, stored_golden(golden), {artifact._origin: evaluation}
    comparison = compare_with_golden(run.project, name, golden, stored, new, may_update=True)
    return run.judge(Job(name, ()), {golden: stored}, new, comparison).comparison or comparison


def artifact_snapshot(snapshot: SnapshotAssertion) -> SnapshotAssertion:
    hide_goldens_from_syrupy(snapshot.test_location.item.config)  # also those yet to be written
    return ArtifactSnapshot(
        session=snapshot.session,
        extension_class=GoldenExtension,
        test_location=snapshot.test_location,
        update_snapshots=False,
    )
