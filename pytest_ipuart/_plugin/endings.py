"""How an item ends, in a form that can travel on its report."""

import pickle
import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import NamedTuple

from .._drift.comparison import Checked, Comparison
from .._render.drift import failure_lines
from .._render.findings import finding_lines

_LEAST_TO_COMPRESS = 8192


class Ending(NamedTuple):
    packed: str
    """Its result: as text, which every plugin can send or store, and small, as pytest keeps it."""
    failure: str = ""


class Sent(NamedTuple):
    result: Checked | Comparison
    compared_only: Sequence[Checked] = ()
    """For the report: with a comparison, those of its files that have no ::check item."""


def ending_of(sent: Sent, *, answers_for_errors: bool, verbose: bool) -> Ending:
    """A comparison answers for a new error if no ::check item will fail on it."""
    result, lines = sent.result, []
    if isinstance(result, Checked):
        if result.errors:
            lines = list(finding_lines(result.path, result.findings, verbose=verbose))
    elif result.has_failed or (answers_for_errors and result.correctness.new_errors):
        lines = failure_lines(result, verbose=verbose)
    data = pickle.dumps(tuple(sent))
    if len(data) > _LEAST_TO_COMPRESS:
        data = pickle.dumps(zlib.compress(data, level=1))
    return Ending(b64encode(data).decode(), "\n".join(lines))


def sent_in(packed: str) -> Sent:
    found = pickle.loads(b64decode(packed))
    if isinstance(found, bytes):
        found = pickle.loads(zlib.decompress(found))
    return Sent(*found)
