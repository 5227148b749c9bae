"""Jobs done by other processes, a little ahead of the one that takes their results in order.

An executor of the standard library would not do: if a worker dies, it cannot tell of which job,
and fails all the others too.
"""

import os
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Generic, NamedTuple, Self, TypeVar

from .._collector import collector_paused

if TYPE_CHECKING:
    from .workers import Worker

J = TypeVar("J")
R = TypeVar("R")

# With less for each, starting processes costs more than they save.
_LEAST_BYTES_EACH = 2 * 2**20
# Beyond this, the one process that takes the results could not keep up.
_MOST_BY_DEFAULT = 16
_MOST_PROCESSES = 60  # Windows cannot wait on more
# Batches spare messages. They grow with what was taken, so a run that ends early wastes little.
_LONGEST_BATCH, _MOST_BYTES_IN_BATCH = 24, 2 * 2**20
_BATCHES_QUEUED = 2  # so that a worker need not wait for us
_BATCHES_AHEAD = 4  # of each worker; this bounds the results that wait to be taken
_LEAD_PER_BYTE = 3  # as a byte of one format can take several times as long as one of another


class Death(NamedTuple):
    """The end of a worker in the middle of a job."""

    how: str


class Pool(Generic[J, R]):
    """``sizes`` are the jobs' bytes. With no number of processes, they decide it.

    ``instead`` gives the result of a job that its worker did not survive. Nothing starts before
    the first ``take``. A job that raised in a worker is done again in this process, so that its
    error has a traceback, and so is every job if no worker can be started.
    """

    def __init__(
        self,
        work: Callable[[J], R],
        instead: Callable[[Death, J], R],
        jobs: Sequence[J],
        sizes: Sequence[int],
        processes: int | None,
    ) -> None:
        self._work, self._instead, self._jobs, self._sizes = work, instead, jobs, sizes
        wanted = processes or min(cores(), sum(sizes) // _LEAST_BYTES_EACH, _MOST_BY_DEFAULT)
        wanted = min(wanted, len(jobs), _MOST_PROCESSES)
        self._number = wanted if wanted > 1 else 0
        self._longest_batch = _LONGEST_BATCH
        self._queues: dict[Worker, deque[list[int]]] = {}
        """The batches that each worker has yet to answer."""
        self._due = _due_dates(sizes, self._number)
        self._unsent = self._in_turn(range(len(jobs)))
        self._answered: set[int] = set()
        self._results: dict[int, R] = {}
        self._taken: set[int] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[R]:
        return map(self.take, range(len(self._jobs)))

    def close(self) -> None:
        self._number = 0
        while self._queues:
            self._queues.popitem()[0].end()

    def take(self, position: int) -> R:
        if position in self._taken:
            self._answered.discard(position)
            self._unsent.appendleft(position)
        self._taken.add(position)
        try:
            while self._number and position not in self._answered:
                self._send(position)
                self._receive()
                self._send(position)
        except BaseException:
            self._give_up()
            raise
        if position in self._results:
            return self._results.pop(position)
        return self._work(self._jobs[position])

    def _give_up(self) -> None:
        """The caller's wait was broken off, as by a time-out, and other jobs must not pay for it.

        Any message may be half read, so all workers start anew. From now on, a slow job holds up
        no other: each worker has one at a time.
        """
        number, self._longest_batch = self._number, 1
        self.close()
        self._number = number
        self._unsent = self._in_turn(set(range(len(self._jobs))) - self._answered - self._taken)

    def _send(self, awaited: int) -> None:
        while self._number and self._unsent:
            # Batches shrink again toward the end, so that all workers finish together.
            room = min(len(self._taken), len(self._unsent)) // (2 * self._number)
            length = min(1 + room, self._longest_batch)
            if self._due[self._unsent[0]] > awaited + _BATCHES_AHEAD * length * self._number:
                return
            if (worker := self._idlest()) is None:
                return
            self._queues[worker].append(batch := self._next_batch(length))
            with suppress(OSError):  # it has died, as we will hear
                worker.pipe.send(batch)

    def _idlest(self) -> "Worker | None":
        """None if all have enough. What waits behind a large job would leave another idle."""
        if len(self._queues) < self._number:
            from pickle import PicklingError

            from .workers import Worker

            try:
                self._queues[Worker(self._work, self._jobs)] = deque()
            except (OSError, PicklingError):
                self.close()
        loads = {
            worker: sum(self._sizes[position] + 1 for position in chain(*batches))
            for worker, batches in self._queues.items()
            if len(batches) < min(_BATCHES_QUEUED, self._longest_batch)
        }
        worker = min(loads, key=loads.__getitem__, default=None)
        return worker if worker and loads[worker] <= _MOST_BYTES_IN_BATCH else None

    def _next_batch(self, length: int) -> list[int]:
        batch = [self._unsent.popleft()]
        size = self._sizes[batch[0]]
        while self._unsent and len(batch) < length:
            if (size := size + self._sizes[self._unsent[0]]) > _MOST_BYTES_IN_BATCH:
                break
            batch.append(self._unsent.popleft())
        return batch

    def _receive(self) -> None:
        from multiprocessing.connection import wait

        ready = wait([worker.pipe for worker in self._queues]) if self._queues else []
        for worker in [worker for worker in self._queues if worker.pipe in ready]:
            try:
                with collector_paused():
                    self._results |= worker.pipe.recv()
            except (EOFError, OSError):
                self._bury(worker)
                return
            self._answered.update(self._queues[worker].popleft())

    def _bury(self, worker: "Worker") -> None:
        """Its other jobs go to the rest, and another worker takes its place."""
        unanswered = {*chain(*self._queues.pop(worker))}
        death = Death(worker.end(patience=1))
        if not worker.has_started:  # no job is to blame, and the next would end the same way
            self.close()
        elif worker.position in unanswered:
            assert worker.position is not None
            self._results[worker.position] = self._instead(death, self._jobs[worker.position])
            self._answered.add(worker.position)
        self._unsent = self._in_turn(unanswered.union(self._unsent) - self._answered)

    def _in_turn(self, positions: Iterable[int]) -> deque[int]:
        return deque(sorted(positions, key=lambda position: (self._due[position], position)))


def _due_dates(sizes: Sequence[int], processes: int) -> list[int]:
    """For each job, the position at which to start it: its own, or an earlier one if it is large.

    Otherwise the other workers would run out of work while it lasts, above all if it is the last.
    """
    starts, mean = [0, *accumulate(sizes)], sum(sizes) // (len(sizes) or 1)
    leads = (_LEAD_PER_BYTE * processes * size if size > 2 * mean else 0 for size in sizes)
    return [bisect_left(starts, starts[at] - lead) if lead else at for at, lead in enumerate(leads)]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
