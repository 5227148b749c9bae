"""Canonical forms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .facts import Facts

Record = Mapping[str, Any]
Texts = Mapping[str, Sequence[str]]
"""Lists that each have a text for every record of one section, in the records' order."""


@dataclass(frozen=True)
class Form:
    """What an artifact means: its facts, then named lists of JSON records in a fixed order."""

    facts: Facts
    sections: Mapping[str, Sequence[Record]]

    # The rest is for the built-in kinds, and is not public. It is no part of the meaning.
    names: Texts = field(default_factory=dict, compare=False)
    """What tells who each record is, by which two forms are paired. A golden keeps these."""
    labels: Texts = field(default_factory=dict, compare=False)
    """What finds each record in its file. These change for no reason, so no golden keeps them."""
