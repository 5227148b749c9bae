"""From the paths that a user named to a part of one build, with the names that its goldens have."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from .._core.findings import UsageError
from .._project import names
from .._project.names import name_within
from .._project.project import Project
from .._store import golden_format, orphans
from . import plan
from .plan import Plan

_ADVICE = "name the folder of the whole build, or set `artifacts` to it"


class NoGoldenError(UsageError):
    """No folder above a file gives it the name of a golden."""


def of_build(project: Project, typed: Sequence[Path]) -> Plan:
    paths = [project.locate(path) for path in typed]
    return with_whole_units(replace(project, root=_root(project, paths)), paths)


def with_whole_units(project: Project, paths: Sequence[Path]) -> Plan:
    """A file brings the others of its unit along, as they share its golden."""
    planned = plan.of_paths(project, paths)
    files = {file.path: file for file in planned.files}
    named = [files[path] for path in paths if path in files]
    units = plan.units(named)
    for one in {file.path.parent: file for file in named}.values():
        beside = plan.beside(project, one.path, one.name)
        files |= {file.path: file for file in beside if names.lasting(file.name) in units}
    return planned._replace(files=list(files.values()))


def _root(project: Project, paths: Sequence[Path]) -> Path:
    """The folder that names count from. A wrong one would write goldens under wrong names."""
    stated = project.settings.folder("artifacts")

    @cache
    def fits_the_goldens(root: Path) -> bool:
        rooted = replace(project, root=root)
        units = plan.units(plan.of_folder(rooted, root).files)
        return not any(each.is_of_another_folder for each in orphans.find(rooted, root, units))

    roots = set()
    for path in paths:
        if path.is_dir():
            roots.add(project.for_folder(path).root)
        elif stated and name_within(project.root, path) is not None:
            roots.add(project.root)
        else:
            roots.update(filter(fits_the_goldens, _roots_with_golden(project, path)))
    if len(roots) > 1:
        shown = " or from ".join(sorted(map(project.shown, roots))[:3])
        raise UsageError(f"the goldens could be named from {shown}; {_ADVICE}")
    for path in paths:
        if not any(name_within(root, path) is not None for root in roots):
            raise NoGoldenError(f"nothing tells which golden {project.shown(path)} has; {_ADVICE}")
    return roots.pop()


def _roots_with_golden(project: Project, file: Path) -> list[Path]:
    """The folders above it, counted from which it would have a golden that exists."""

    def golden(root: Path) -> Path:
        return project.golden_path(names.lasting(name_within(root, file) or ""))

    return [root for root in file.parents if golden_format.may_be_golden_file(golden(root))]
