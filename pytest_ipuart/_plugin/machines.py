"""Whether an xdist worker that may run elsewhere would write the user's own goldens.

The controller leaves a file with a random name where goldens can be. A worker that sees this file
shares that disk.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

_SIGN = "ipuart_sign"


def leave_sign(node: Any, folders: Iterable[Path]) -> None:
    """Prepare a worker, unless it is a plain process in the controller's folder."""
    spec = node.gateway.spec
    if spec.popen and not (spec.via or spec.chdir):
        return
    name = node.workerinput[_SIGN] = f".ipuart-{os.urandom(8).hex()}.tmp"
    for sign in {next(filter(Path.is_dir, (each, *each.parents))) / name for each in folders}:
        with suppress(OSError):  # then no worker can write there either
            sign.touch()
            node.config.add_cleanup(sign.unlink)


def is_on_the_users_disk(config: pytest.Config, golden: Path) -> bool:
    name = getattr(config, "workerinput", {}).get(_SIGN)
    return not name or any(os.path.exists(folder / name) for folder in golden.parents)
