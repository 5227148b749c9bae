"""How an item ends, in a form that can travel on its report."""

import pickle
import zlib
from base64 import b64decode, b64encode
from typing import NamedTuple

from .._engine.outcome import Checked, Comparison
from .._render.drift import failure_lines
from .._render.findings import finding_lines

_LEAST_TO_COMPRESS = 8192


class Ending(NamedTuple):
    packed: str
    """Its result: as text, which every plugin can send or store, and small, as pytest keeps it."""
    failure: str = ""


def ending_of(result: Checked | Comparison, *, answers_for_errors: bool, verbose: bool) -> Ending:
    """A comparison answers for a new error if no ::check item will fail on it."""
    lines = []
    if isinstance(result, Checked):
        if result.errors:
            lines = list(finding_lines(result.path, result.findings, verbose=verbose))
    elif result.has_failed or (answers_for_errors and result.correctness.new_errors):
        lines = failure_lines(result, verbose=verbose)
    data = pickle.dumps(result)
    if len(data) > _LEAST_TO_COMPRESS:
        data = pickle.dumps(zlib.compress(data, level=1))
    return Ending(b64encode(data).decode(), "\n".join(lines))


def result_in(packed: str) -> Checked | Comparison:
    found = pickle.loads(b64decode(packed))
    if isinstance(found, bytes):
        found = pickle.loads(zlib.decompress(found))
    assert isinstance(found, Checked | Comparison)
    return found
