"""Waiting for a library's search in a way that Ctrl-C can end."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

T = TypeVar("T")
_POLL_SECONDS = 0.1  # Windows delivers no Ctrl-C during a wait


def interruptibly(search: Callable[[], T], stop: Callable[[], object] | None = None) -> T:
    """Run a search in a thread. With no way to ``stop`` it, an interrupted one runs out."""
    # Not an executor's, which we would not have if Ctrl-C came while the thread starts.
    running: Future[T] = Future()

    def run() -> None:
        if running.set_running_or_notify_cancel():
            try:
                running.set_result(search())
            except BaseException as error:
                running.set_exception(error)

    try:
        Thread(target=run, daemon=True).start()
        while not running.done():
            wait([running], _POLL_SECONDS)
    finally:
        running.cancel()
        while stop and not running.done():  # a search that has yet to start would miss one request
            stop()
            wait([running], _POLL_SECONDS)
    return running.result()
