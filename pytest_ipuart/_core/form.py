"""Canonical forms."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from boltons.dictutils import FrozenDict

from .facts import Facts

Record = Mapping[str, Any]
Labels = Mapping[str, Sequence[str]]
"""For some sections, what the file calls each record."""
NO_LABELS: Labels = FrozenDict()


class Form(NamedTuple):
    """What an artifact means: its facts, then named lists of JSON records in a fixed order."""

    facts: Facts
    sections: Mapping[str, Sequence[Record]]


class LabelledForm(Form):
    """Labels let a change be found in the file. They mean nothing, so equality ignores them."""

    labels: Labels

    def __new__(
        cls, facts: Facts, sections: Mapping[str, Sequence[Record]], labels: Labels
    ) -> Self:
        form = super().__new__(cls, facts, sections)
        form.labels = labels
        return form


def labels_of(form: Form) -> Labels:
    """A golden has none."""
    return form.labels if isinstance(form, LabelledForm) else NO_LABELS
