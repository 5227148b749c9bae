"""Giving each item its share of a run's results."""

from collections.abc import Generator

import pytest

from .._core.groups import group_by
from .._reading.evaluation import Depth
from .._run.jobs import Job
from .._run.outcome import Result
from .._run.run import Run
from .items import ArtifactItem
from .options import updated
from .subjects import Subject
from .survey import Survey


class Supply:
    """Draws on ``Run.results`` until an item has its own, and keeps that until its job's last."""

    def __init__(self, config: pytest.Config, run: Run, survey: Survey) -> None:
        self._config, self._run, self._survey = config, run, survey
        self._stream: Generator[Result] | None = None
        self._ready: dict[str, Result] = {}

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Plan the jobs of the selected items, in the order in which those will run."""
        config = self._config
        subjects = [item.subject for item in session.items if isinstance(item, ArtifactItem)]
        self._depth = Depth.COMPARE if any(s.item == "golden" for s in subjects) else Depth.CHECK
        self._depth = Depth.DRAW if config.option.ipu_report else self._depth
        self._selected = group_by((s for s in subjects if s.item != "expect"), lambda s: s.job.name)
        self._waiting = {name: {s.node_id for s in its} for name, its in self._selected.items()}
        """The items of each job that have yet to run."""
        # An xdist worker does not know which items it will get, so it does each job alone.
        self._unread = dict.fromkeys(() if hasattr(config, "workerinput") else self._selected)
        """The jobs that the stream has yet to give."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            self._close()

    def result_of(self, subject: Subject) -> Result:
        """A ::golden item updates its golden now, so that a run that stops writes nothing ahead."""
        if subject.item == "expect":
            survey = self._survey
            return Result(
                subject.job, [self._run.check_whole_build(survey.artifacts, survey.identify)]
            )
        name = subject.job.name
        _, checked, comparison = self._take(name, subject.node_id)
        if subject.file:
            return Result(subject.job, [each for each in checked if each.name == subject.file.name])
        assert comparison is not None
        with_item = {each.file.name for each in self._selected[name] if each.file}
        without_item = [each for each in checked if each.name not in with_item]
        comparison = updated(self._config, comparison, subject.job.old[0].path)
        return Result(subject.job, without_item, comparison)

    def _close(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def _take(self, name: str, node_id: str) -> Result:
        """An item that is run again has its job done again."""
        waiting = self._waiting[name]
        if node_id not in waiting:
            self._ready.pop(name, None)
        waiting.discard(node_id)
        if name in self._unread:
            self._draw_until(name)
        if name not in self._ready:
            (self._ready[name],) = self._run.results([self._job(name)], self._depth)
        return self._ready[name] if waiting else self._ready.pop(name)

    def _draw_until(self, name: str) -> None:
        stream = self._stream or self._run.results([*map(self._job, self._unread)], self._depth)
        self._stream = stream
        try:
            while name in self._unread:
                result = next(stream)
                self._ready[result.job.name] = result
                del self._unread[result.job.name]
        except BaseException:  # as after a time-out; the other jobs get a new stream
            self._unread.pop(name, None)
            self._close()
            raise
        if not self._unread:
            self._close()

    def _job(self, name: str) -> Job:
        """Give a job no old side unless its ::golden item was selected."""
        job = self._selected[name][0].job
        is_compared = any(each.item == "golden" for each in self._selected[name])
        return job if is_compared else job._replace(old=(), has_own_golden=False)
