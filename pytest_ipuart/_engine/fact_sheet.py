"""The facts of each artifact, read from itself or from its golden."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .._core.facts import Facts
from .._core.wording import natural
from . import golden_format, names
from .evaluate import Evaluation
from .loading import File
from .project import Project


class FactRow(NamedTuple):
    name: str
    kind: str
    facts: Facts


def rows(project: Project, evaluated: Mapping[File, Evaluation]) -> list[FactRow]:
    """An artifact and its golden give one name, unless it takes the hash to tell dumps apart."""
    sharing = Counter(names.lasting(file.name) for file in evaluated)

    def rows_of(file: File, evaluation: Evaluation) -> Iterator[FactRow]:
        if evaluation.role == "golden":
            name = names.name_within(project.golden, file.path) or file.name
            for member in golden_format.members_in(evaluation.canonical):
                yield FactRow(
                    name.removesuffix(golden_format.SUFFIX), member.kind, member.form.facts
                )
        elif evaluation.kind:
            lasting = names.lasting(file.name)
            name = lasting if sharing[lasting] == 1 else file.name
            yield FactRow(name, evaluation.kind, evaluation.facts)

    readable = (item for item in evaluated.items() if item[1].is_readable)
    found = (row for file, evaluation in readable for row in rows_of(file, evaluation))
    return sorted(found, key=lambda row: natural(row.name))
