"""Jobs done by other processes, a little ahead of the one that takes their results in order."""

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

from .._collector import collector_paused, set_aside_all_that_exists

J = TypeVar("J")
R = TypeVar("R")

# With fewer bytes for each, starting processes costs more than they save.
_LEAST_BYTES_EACH = 2 * 2**20
# Beyond this many, the one process that takes the results could not keep up.
_MOST_BY_DEFAULT = 16
_MOST_WORKERS = 60  # Windows cannot wait on more
_LONGEST_CHUNK, _MOST_BYTES_IN_CHUNK = 48, 4 * 2**20
_CHUNKS_AHEAD = 2  # for each worker; this bounds the results that wait to be taken
_SECONDS_BETWEEN_LOOKS = 0.5

_assignment: tuple[Callable[[Any], Any], Sequence[Any]]
"""In a worker, the work and all the jobs. So it need only be sent positions."""


def workers_for(sizes: Sequence[int], asked: int | None) -> int:
    """How many processes to start for jobs of so many bytes. With 0, this one does the work."""
    wanted = asked or min(cores(), sum(sizes) // _LEAST_BYTES_EACH, _MOST_BY_DEFAULT)
    wanted = min(wanted, len(sizes), _MOST_WORKERS)
    return wanted if wanted > 1 else 0


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    work: Callable[[J], R],
    jobs: Sequence[J],
    sizes: Sequence[int],
    workers: int,
    if_lost: Callable[[J, str], R],
) -> Generator[R]:
    """Yield each job's result. Closing the generator ends the workers at once.

    A worker's death fails every job that was open, and nothing tells which one caused it. So those
    are run again singly, and one that kills its worker then gets ``if_lost(job, how)``. A job that
    raised is done again in this process, so that its error has a traceback, and so is every job
    if no worker can be started.
    """

    def through(chunks: deque[range], number: int, ahead: int) -> Iterator[R]:
        while chunks and number and (pool := _Workers.started(method, number, work, jobs)):
            try:
                futures: deque[Any] = deque()
                while chunks:
                    futures.extend(map(pool.submit, islice(chunks, len(futures), ahead)))
                    if (results := pool.results_of(futures.popleft())) is None:
                        break
                    yield from (results[n] if n in results else work(jobs[n]) for n in chunks[0])
                    chunks.popleft()
            finally:
                how = pool.end()
            were_open = [n for _ in range(min(ahead, len(chunks))) for n in chunks.popleft()]
            if ahead == 1:
                yield from (if_lost(jobs[n], how) for n in were_open)
            else:
                yield from through(deque(range(n, n + 1) for n in were_open), 1, ahead=1)
        yield from (work(jobs[n]) for chunk in chunks for n in chunk)

    workers = min(workers, len(jobs))
    # It is chosen once, as the threads of a pool that has just ended would still be counted.
    method = _start_method() if workers else ""
    yield from through(deque(_chunks(sizes, workers)), workers, _CHUNKS_AHEAD * workers)


def _chunks(sizes: Sequence[int], workers: int) -> Iterator[range]:
    """Group jobs to spare messages.

    The first chunks are short, so that a run that ends early wastes little. So are the last, so
    that all workers finish together.
    """
    start = 0
    while start < len(sizes):
        length = 1 + min(start, len(sizes) - start - 1) // (2 * _CHUNKS_AHEAD * workers or 1)
        end = start + min(length, _LONGEST_CHUNK)
        while end - start > 1 and sum(sizes[start:end]) > _MOST_BYTES_IN_CHUNK:
            end -= 1
        yield range(start, end := min(end, len(sizes)))
        start = end


class _Workers:
    """The standard executor, made to survive a worker that dies or is ended at any moment."""

    def __init__(self, executor: Any) -> None:
        self._executor = executor
        # The executor has no public way to its processes, or to the pipe that they answer on.
        self._processes, self._pipe = executor._processes, executor._result_queue._writer

    @classmethod
    def started(cls, method: str, number: int, *assignment: Any) -> "_Workers | None":
        """Start the workers, and wait until they answer. Gives None if they cannot be started."""
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        from pickle import PicklingError

        if multiprocessing.current_process().daemon:  # a daemon may have no children
            return None
        pool, has_started = None, False
        try:
            with suppress(OSError, NotImplementedError, PicklingError):
                context = multiprocessing.get_context(method)
                pool = cls(ProcessPoolExecutor(number, context, _become_worker, assignment))
                with _interrupts_held():
                    greetings = [pool.submit(range(0)) for _ in range(number)]
                has_started = None not in map(pool.results_of, greetings)
        finally:
            if pool and not has_started:
                pool.end()
        return pool if has_started else None

    def submit(self, chunk: range) -> Any:
        """Hand a chunk out, and return its future. Gives None if a worker has died."""
        from concurrent.futures import BrokenExecutor

        try:
            return self._executor.submit(_do, chunk)
        except BrokenExecutor:
            return None

    def results_of(self, future: Any) -> dict[int, Any] | None:
        """Wait for a chunk's results, by position. Gives None if a worker has died."""
        import pickle
        from concurrent.futures import BrokenExecutor
        from multiprocessing.connection import wait

        # The executor would wait for ever on a worker that died in the middle of its answer.
        while future:
            with suppress(TimeoutError):
                try:
                    answer = future.result(_SECONDS_BETWEEN_LOOKS)
                except BrokenExecutor:
                    break
                with collector_paused():
                    return dict(pickle.loads(answer))
            if wait([each.sentinel for each in self._processes.values()], 0):
                break
        return None

    def end(self) -> str:
        """Kill the workers, which write only the cache. Returns how the first one ended."""
        processes = list(self._processes.values())
        for process in processes:
            process.kill()
        self._pipe.close()  # the executor then stops waiting for the rest of an answer
        self._executor.shutdown()
        status = (processes[0].exitcode or 0) if processes else 0
        if status >= 0:
            return f"ended with status {status}"
        return f"was ended by signal {-status} ({signal.strsignal(-status) or 'unknown'})"


def _start_method() -> str:
    """Follow the program's own choice. Else fork, which is fast, where there is just one thread."""
    import multiprocessing

    chosen = multiprocessing.get_start_method(allow_none=True)
    if chosen not in (None, "fork"):
        return str(chosen)
    with suppress(OSError):
        if sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1:
            return "fork"
    return "spawn"


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Hold Ctrl-C back. A worker inherits this, and so prints no traceback while it starts."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _become_worker(work: Callable[[Any], Any], jobs: Sequence[Any]) -> None:
    from threading import Thread

    global _assignment
    _assignment = work, jobs
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the main one acts
    Thread(target=_end_with_parent, daemon=True).start()
    set_aside_all_that_exists()  # or the collector would touch, and so copy, all that it inherits


def _end_with_parent() -> None:
    """End this worker when the main process is killed, as that then cannot."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(chunk: range) -> bytes:
    """Do some jobs in a worker, and leave out the result of any that raises."""
    import pickle

    work, jobs = _assignment
    results = {}
    for position in chunk:
        try:
            results[position] = work(jobs[position])
        except Exception:
            continue
        except SystemExit as ending:  # the executor would raise it in the main process
            os._exit(ending.code if isinstance(ending.code, int) else 1)
    try:
        return pickle.dumps(results)
    except Exception:  # a kind has put something into them that cannot be pickled
        return pickle.dumps({})
