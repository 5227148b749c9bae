"""Evaluating many files, on several cores where that pays."""

import os
import signal
from collections.abc import Iterable, Iterator, Sequence

from .evaluate import Evaluation, Task, evaluate_file
from .loading import File, PassedOver

# Below this, starting processes costs more than they save.
_LEAST_BYTES_TO_SHARE = 8 * 2**20
_MOST_PROCESSES = 61  # Windows cannot wait on more


def evaluate_all(
    files: Sequence[File], tasks: Iterable[Task], jobs: int | None
) -> Iterator[Evaluation | PassedOver]:
    """In the order of the files. With no number of jobs, the size of the input decides."""
    jobs = min(jobs or _default_jobs(files), len(files), _MOST_PROCESSES)
    if jobs <= 1:
        yield from map(evaluate_file, files, tasks)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, initializer=_die_quietly_on_interrupt)
    try:
        at_once = min(max(len(files) // (8 * jobs), 1), 32)
        yield from pool.map(evaluate_file, files, tasks, chunksize=at_once)
    finally:
        pool.shutdown(cancel_futures=True)


def _die_quietly_on_interrupt() -> None:
    """Ctrl-C reaches every process, and each would print a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _default_jobs(files: Sequence[File]) -> int:
    size = sum(os.path.getsize(file.path) for file in files if os.path.isfile(file.path))
    if size < _LEAST_BYTES_TO_SHARE:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
