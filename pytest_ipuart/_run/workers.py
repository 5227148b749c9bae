"""One worker process: how it starts, what it does, and how it ends."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any

from .._collector import set_aside_all_that_exists

_STARTING, _IDLE = -2, -1


class Worker:
    """It has the whole list of jobs from its start, and is sent only positions in it.

    So what we send is too small ever to block. It answers each batch with the results by position,
    and leaves out a job that raised. Before each job it notes the position in memory that we
    share, which tells what it died of. Raises OSError if no process can be started.
    """

    def __init__(self, work: Callable[[Any], Any], jobs: Sequence[Any]) -> None:
        context: Any = multiprocessing.get_context(_start_method())
        if context.current_process().daemon:
            raise OSError("a daemon may have no children")
        self._at = context.RawValue("q", _STARTING)
        self.pipe, its_end = context.Pipe()
        arguments = (its_end, self._at, work, jobs)
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        with its_end, _interrupts_held(context.get_start_method()):
            self._process.start()

    @property
    def has_started(self) -> bool:
        return bool(self._at.value != _STARTING)

    @property
    def position(self) -> int | None:
        """Of the job that it is on, or was on when it died."""
        return int(self._at.value) if self._at.value >= 0 else None

    def end(self, *, patience: float = 0) -> str:
        """Returns how it ended. It writes only the cache, so it can be killed at any time."""
        self._process.join(patience)
        self._process.kill()
        self._process.join()
        self.pipe.close()
        if (status := self._process.exitcode) >= 0:
            return f"ended with status {status}"
        return f"was ended by signal {-status} ({signal.strsignal(-status) or 'unknown'})"


def _start_method() -> str:
    """The program's own choice. Forking spares the imports, but is safe only with one thread."""
    chosen = multiprocessing.get_start_method(allow_none=True)
    if chosen not in (None, "fork"):
        return str(chosen)
    with suppress(OSError):
        if sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1:
            return "fork"
    return "spawn"


@contextmanager
def _interrupts_held(start_method: str) -> Iterator[None]:
    """A worker inherits this, and so prints no traceback if Ctrl-C comes while it starts."""
    if sys.platform == "win32":
        yield
        return
    if start_method != "fork":
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # starting it lets signals through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Any, at: Any, work: Callable[[Any], Any], jobs: Sequence[Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; ours ends this
    Thread(target=_end_with_parent, daemon=True).start()
    set_aside_all_that_exists()  # or the collector would touch, and so copy, all that it inherits
    at.value = _IDLE
    with suppress(EOFError, OSError):
        while True:
            results = {}
            for position in pipe.recv():
                at.value = position
                with suppress(Exception):
                    results[position] = work(jobs[position])
            try:
                pipe.send(results)
            except Exception:  # a kind has put something into them that cannot be pickled
                pipe.send({})
            at.value = _IDLE


def _end_with_parent() -> None:
    """For a parent that is killed, and so cannot end its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
