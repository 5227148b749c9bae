"""The facts of each artifact, read from itself or from its golden."""

from collections.abc import Mapping
from typing import NamedTuple

from .._core.facts import Facts
from .._core.groups import group_by
from .._core.wording import natural
from .._project import names
from .._project.project import Project
from .._reading.evaluation import Evaluation
from .._reading.recognise import File
from .._store import golden_format


class FactRow(NamedTuple):
    name: str
    kind: str
    facts: Facts


def rows(project: Project, evaluated: Mapping[File, Evaluation]) -> list[FactRow]:
    """An artifact and its golden give one name, unless it takes more to tell files apart."""

    def short_name(file: File) -> str:
        name = names.name_within(project.golden, file.path) or file.name
        return names.lasting(name.removesuffix(golden_format.SUFFIX))

    found = []
    for name, files in group_by(evaluated, short_name).items():
        are_neighbours = len({file.path.parent for file in files}) == 1
        for file in files:
            long_name = file.name if are_neighbours else project.shown(file.path)
            found += _rows_of(name if len(files) == 1 else long_name, evaluated[file])
    return sorted(found, key=lambda row: natural(row.name))


def _rows_of(name: str, evaluation: Evaluation) -> list[FactRow]:
    if not evaluation.is_readable:
        return []
    if evaluation.kind:
        return [FactRow(name, evaluation.kind, evaluation.facts)]
    return [FactRow(name, member.kind, member.form.facts) for member in evaluation.members]
