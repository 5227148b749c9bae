"""How a long piece of work lets its front end show progress."""

from collections.abc import Callable, Iterable
from typing import Any

Progress = Callable[[Iterable[Any], int], Iterable[Any]]
"""Passes on items, of which there are so many, and may show how far it is."""
