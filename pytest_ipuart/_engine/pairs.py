"""Matching the units of two builds by name, for ``ipuart diff``."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .._core.groups import group_by
from . import names, plan
from .golden_format import SUFFIX
from .loading import File
from .project import Project, name_within


class Pair(NamedTuple):
    """One unit of two builds. Either side may be a golden, or be empty."""

    name: str
    old: Sequence[File]
    new: Sequence[File]


def of_files(project: Project, old: Path | None, new: Path | None) -> Pair:
    before, after = ([plan.of_file(_side(project, p), p)] if p else [] for p in (old, new))
    return Pair(_unit_name((after or before)[0]), before, after)


def of_folders(project: Project, old: Path, new: Path) -> list[Pair]:
    before, after = (_units_within(project, folder) for folder in (old, new))
    pairs = [Pair(n, before.get(n, []), after.get(n, [])) for n in sorted({*before, *after})]
    return [pair for pair in pairs if not _has_excluded_golden(pair, project)]


def _side(project: Project, path: Path) -> Project:
    """Goldens are named from the goldens' folder, as artifacts are from theirs."""
    if name_within(project.golden, project.locate(path)) is not None:
        return replace(project, root=project.golden)
    return project.for_folder(path) if project.locate(path).is_dir() else project


def _units_within(project: Project, folder: Path) -> dict[str, list[File]]:
    """By their names within this folder, so that any two folders can be matched."""
    side = _side(project, folder)
    part = name_within(side.root, side.locate(folder))
    files = plan.of_folder(side, folder).files
    return group_by(files, lambda file: _unit_name(file).removeprefix(f"{part}/"))


def _has_excluded_golden(pair: Pair, project: Project) -> bool:
    goldens = [file for file in (*pair.old, *pair.new) if file.name.endswith(SUFFIX)]
    return any(project.settings.is_golden_excluded(_unit_name(file)) for file in goldens)


def _unit_name(file: File) -> str:
    return names.lasting(file.name.removesuffix(SUFFIX))
