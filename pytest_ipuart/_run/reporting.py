"""The runs of ``ipuart report``: a folder or a file, against its goldens or another build."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from .._core.findings import UsageError
from .._drift.comparison import Outcome
from .._project import names
from .._project.names import name_within
from .._project.project import Project
from .._reading.evaluation import Wanted
from .._reading.recognise import main_file
from .._store import golden_format
from . import pairs, parts, plan
from .diffing import compare_pairs
from .examiner import Examiner
from .pairs import Pair
from .plan import Plan
from .run import Progress, Run

_DRAWN = Wanted.CHECK | Wanted.FIGURES
_NO_GOLDEN = "no golden applies, so nothing was compared"


def is_build(project: Project, path: Path) -> bool:
    """Whether it holds artifacts. A few may have strayed among goldens, so the more decide."""
    if not path.is_dir():
        return True
    files = plan.of_folder(replace(project, root=path), path).files
    others = [file for file in files if not file.name.endswith(golden_format.SUFFIX)]
    goldens = len(files) - len(others)
    return sum(plan.holds_something(project, file) for file in others) > goldens


def against_goldens(project: Project, path: Path, progress: Progress, are_stated: bool) -> Outcome:
    """Unless the user has said where they are, a file on its own need not have a golden."""
    planned = _planned(project, path)
    wanted = _DRAWN | Wanted.CANONICAL if project.golden.is_dir() else _DRAWN
    outcome = Run(Examiner(planned.project, wanted)).everything(planned, progress)
    is_within = name_within(project.root, project.locate(path)) is not None
    is_of_build = is_within and project.settings.folder("artifacts")
    if not (path.is_dir() or are_stated or is_of_build):
        outcome.comparisons = [each for each in outcome.comparisons if each.status != "missing"]
    if not outcome.comparisons:
        outcome.notes.insert(0, _NO_GOLDEN)
    return outcome


def against_build(project: Project, path: Path, progress: Progress) -> Outcome:
    """The other build stands where the goldens would. They are compared as by ``ipuart diff``."""
    if path.is_dir():
        if not project.golden.is_dir():
            raise UsageError("a folder can be compared only with a folder; correct --golden")
        planned = plan.of_folder(project.for_folder(path), path)
        part = name_within(planned.project.root, project.locate(path))
        # A part is sought within the other build, unless the user has named that part itself.
        is_whole = (project.golden / (part or "")).is_dir()
        seeker = project if is_whole else replace(project, golden=project.golden / (part or ""))
        matched = pairs.of_folders(seeker, project.golden, path)
        matched = [p._replace(name=f"{part}/{p.name}") if part else p for p in matched]
    else:
        planned = parts.with_whole_units(project, [project.locate(path)])
        matched = [_counterpart(project, planned, project.locate(path))]
    comparisons = compare_pairs(planned.project, matched, progress)
    if comparisons and not any(pair.old and pair.new for pair in matched):
        both = f"{project.shown(project.golden)} and {project.shown(project.locate(path))}"
        raise UsageError(f"{both} have no file of the same name; name the same folder of each")
    old_build = {pair.name: pair.old for pair in matched}
    examiner = Examiner(planned.project, _DRAWN, old_build=old_build)
    return replace(Run(examiner).everything(planned, progress), comparisons=comparisons)


def _planned(project: Project, path: Path) -> Plan:
    if path.is_dir():
        return plan.of_folder(project.for_folder(path), path)
    with suppress(parts.NoGoldenError):
        return parts.of_build(project, [main_file(project.locate(path))])
    return parts.with_whole_units(project, [main_file(project.locate(path))])


def _counterpart(project: Project, planned: Plan, path: Path) -> Pair:
    """In a folder, it is the unit whose name ends the file's path, and the longest such."""
    name, other = names.lasting(plan.of_file(project, path).name), project.golden
    if not other.is_dir():
        return Pair(name, pairs.of_files(project, other, path).old, planned.files)
    units = plan.units(plan.of_folder(replace(project, root=other), other).files)
    whole = names.lasting(main_file(path).as_posix())
    if not (fitting := [unit for unit in units if whole.endswith(f"/{unit}")]):
        shown = project.shown(other)
        raise UsageError(f"{shown} has no file named like {project.shown(path)}; name it itself")
    return Pair(name, units[max(fitting, key=len)], planned.files)
