"""What each kind of artifact means: its model, rules, form, changes and figures.

Nothing here knows a file format. Those are in ``_formats``.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def figures_of(package: str) -> Callable[..., Any]:
    """Give a kind's `figures.figures`, which is loaded only by a run that writes a report."""
    return lambda *arguments: import_module(f"{package}.figures").figures(*arguments)
