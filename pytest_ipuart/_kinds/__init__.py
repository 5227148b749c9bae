"""What each kind of artifact means: its model, rules, form, changes and figures.

Nothing here knows a file format. Those are in ``_formats``.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def deferred(package: str, name: str) -> Callable[..., Any]:
    """Give the function `name` of the module `name`, which is loaded only at its first call.

    Every run declares all kinds, and most need little of them, so this keeps start-up short.
    """
    return lambda *arguments: getattr(import_module(f"{package}.{name}"), name)(*arguments)
