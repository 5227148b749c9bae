"""Canonical forms."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from boltons.dictutils import FrozenDict

from .facts import Facts

Record = Mapping[str, Any]
Labels = Mapping[str, Sequence[str]]
"""What the file calls each record, by section. Not every section has labels."""
NO_LABELS: Labels = FrozenDict()


class Form(NamedTuple):
    """What an artifact means: its facts, then named lists of JSON records in a fixed order."""

    facts: Facts
    sections: Mapping[str, Sequence[Record]]


class LabelledForm(Form):
    """A form with labels, by which a change is found in the file. Equality ignores them."""

    labels: Labels

    def __new__(
        cls, facts: Facts, sections: Mapping[str, Sequence[Record]], labels: Labels
    ) -> Self:
        form = super().__new__(cls, facts, sections)
        form.labels = labels
        return form


def labels_of(form: Form) -> Labels:
    """Return a form's labels. A form that was read from a golden has none."""
    return form.labels if isinstance(form, LabelledForm) else NO_LABELS
