"""Goldens as a syrupy extension, and the ``ipu_snapshot`` assertion."""

from pathlib import Path
from typing import Any

import pytest
from syrupy.assertion import SnapshotAssertion
from syrupy.data import Snapshot, SnapshotCollection, SnapshotCollections
from syrupy.extensions.single_file import SingleFileSnapshotExtension

from .._api import ArtifactWarning
from .._core.artifact import Artifact
from .._core.files import write_atomically
from .._pipeline import golden
from .._pipeline.project import project_of, shown
from .._pipeline.review import Mode, Review, review
from .._render.drift import drift_lines, review_lines

# pytest cuts an assertion's explanation about here.
_EXPLANATION_LINES, _EXPLANATION_CHARACTERS = 5, 400


def update_mode(config: pytest.Config) -> Mode:
    if getattr(config.option, "update_snapshots", False):
        return "update"
    return "new-only" if getattr(config.option, "update_new_snapshots_only", False) else "compare"


class GoldenExtension(SingleFileSnapshotExtension):
    """Stores one golden a file.

    The items of ``--ipu-artifacts`` call ``recall`` and ``store`` themselves and never register
    with syrupy's session, which deletes files that it cannot tie to a test.
    """

    file_extension = golden.SUFFIX.removeprefix(".")
    verdict: tuple[bool, bytes] = (False, b"")
    """For the assertion under way: whether it matches, and what to write if it does not."""

    def recall(self, path: Path) -> bytes | None:
        return golden.read(path)

    def store(self, path: Path, text: bytes) -> None:
        collection = SnapshotCollection(location=str(path))
        collection.add(Snapshot(name=path.stem, data=text))
        self.write_snapshot_collection(snapshot_collection=collection)

    def discover_snapshots(self, **options: Any) -> SnapshotCollections:
        return SnapshotCollections()  # what syrupy does not see, it cannot delete

    @classmethod
    def matches_test_location(cls, **options: Any) -> bool:
        return True  # or a test id with a slash in it draws a warning

    def serialize(self, data: Any, **options: Any) -> bytes:
        return self.verdict[1]

    def matches(self, *, serialized_data: Any, snapshot_data: Any) -> bool:
        return self.verdict[0]

    @classmethod
    def write_snapshot_collection(
        cls, *, snapshot_collection: SnapshotCollection, **options: Any
    ) -> None:
        # syrupy's own write leaves a file that only its owner can read.
        text = next(iter(snapshot_collection)).data
        assert isinstance(text, bytes)
        write_atomically(Path(snapshot_collection.location), text)


class ArtifactSnapshot(SnapshotAssertion):
    """The shared review decides; syrupy names the file and has it written."""

    _explanation: list[str]

    def __eq__(self, other: Any) -> bool:
        __tracebackhide__ = True
        extension, item = self.extension, self.test_location.item
        if not isinstance(other, Artifact) or not isinstance(extension, GoldenExtension):
            raise TypeError(
                f"ipu_snapshot takes an artifact, as `load` returns, and got {other!r:.80}"
            )
        path = Path(extension.get_location(test_location=self.test_location, index=self.index))
        outcome, text = review(
            other.name, [other], extension.recall(path), update_mode(item.config)
        )
        self._explain(outcome, path, verbose=project_of(other).verbose)
        extension.verdict = (text is None and not outcome.has_failed, text or b"")
        self.update_snapshots, self.update_new_snapshots_only = text is not None, False
        if not (has_passed := super().__eq__(other)) and (
            error := self.executions[self.num_executions - 1].exception
        ):
            self._explanation = [f"{shown(path)} cannot be written, and is as it was: {error}"]
        return has_passed

    def __repr__(self) -> str:
        return "ipu_snapshot"

    def get_assert_diff(self, **options: Any) -> list[str]:
        return self._explanation

    def _explain(self, outcome: Review, path: Path, *, verbose: bool) -> None:
        item = self.test_location.item
        self._explanation = (
            review_lines(outcome, shown(path), verbose=verbose) if outcome.has_failed else []
        )
        text = "\n".join(self._explanation)
        if len(self._explanation) > _EXPLANATION_LINES or len(text) > _EXPLANATION_CHARACTERS:
            item.add_report_section("call", "drift", text)
        if outcome.status == "tolerated":
            lines = [
                f"tolerated drift from {shown(path)}",
                *drift_lines(outcome.difference, verbose=verbose),
            ]
            item.warn(ArtifactWarning("\n".join(lines)))


def artifact_snapshot(snapshot: SnapshotAssertion) -> SnapshotAssertion:
    return ArtifactSnapshot(
        snapshot.session, GoldenExtension, snapshot.test_location, snapshot.update_snapshots
    )
