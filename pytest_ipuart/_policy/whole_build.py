"""What can be judged in a whole build only: counts and totals."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from .. import _formats
from .._core.facts import Part, beyond_bounds, is_number
from .._core.findings import EXPECT_FAILED, Finding
from .._core.format import Options
from .._core.groups import group_by
from .._core.wording import count, excerpt, figure, listing, natural, runs
from .._project import names
from .._project.build import File
from .._project.project import Project
from .._project.settings import Settings, quoted_path
from .._reading.evaluation import Evaluation
from . import idle
from .idle import Identify
from .verdict import Checked

_TOTALS = {"min_total": "min", "max_total": "max"}
_KEYS = ("count", *_TOTALS)
_NUMBERED = re.compile(r"(\D*)([0-9]{1,9})(\D*)")
_RECOUNT = "Build what is missing, remove what is stale, or change the count."

Evaluate = Callable[[Sequence[File]], Mapping[File, Evaluation]]
"""Gives at least the facts and the parts of each of these artifacts."""


def unjudged_notes(settings: Settings) -> list[str]:
    """Say what a run on a part of the build has left unjudged."""
    note = "`count` and totals were not checked, as that takes a run on the whole build"
    return [note] if _has_totals(settings) else []


def is_at_stake(settings: Settings, artifacts: Sequence[File], identify: Identify) -> bool:
    """Whether ``judge`` could find anything. This reads no file's records."""
    return _has_totals(settings) or any(idle.limits(settings, artifacts, identify))


def judge(
    project: Project, artifacts: Sequence[File], identify: Identify, evaluate: Evaluate
) -> Checked:
    """Judge a whole build. The findings stand at the settings file, so no waiver applies."""
    settings = project.settings
    assert settings.file is not None
    spared = partial(idle.spared_beside, project, artifacts)
    findings = list(idle.limits(settings, artifacts, identify, spared))
    severity = settings.values.get("severity", {}).get(EXPECT_FAILED.name, "error")
    for position, entry in enumerate(settings.values.get("expect", ())):
        if files := idle.files_of(settings, entry, artifacts) if entry.keys() & _KEYS else []:
            # By folder too, as two builds that are checked together have the same names.
            units = [*group_by(files, lambda f: (f.path.parent, names.lasting(f.name))).values()]
            found = [*_miscounts(entry, units), *_beyond_totals(entry, units, identify, evaluate)]
            findings += [f._replace(where=f"expect[{position}]", severity=severity) for f in found]
    shown = project.shown(settings.file)
    return Checked(name=shown, path=shown, findings=tuple(findings), role="settings")


def _has_totals(settings: Settings) -> bool:
    return any(entry.keys() & _KEYS for entry in settings.values.get("expect", ()))


def _miscounts(entry: Options, units: Sequence[Sequence[File]]) -> Iterator[Finding]:
    if (wanted := entry.get("count", len(units))) != len(units):
        found = sorted((names.lasting(first.name) for first, *_ in units), key=natural)
        message = f"{quoted_path(entry)} matches {count(len(units), 'artifact')}"
        lines = [f"{message}, and should match {wanted:,}", _odd_ones(found, wanted)]
        yield EXPECT_FAILED.finding("\n".join(lines), cure=_RECOUNT)


def _odd_ones(found: Sequence[str], wanted: int) -> str:
    """List what was found. Of names that differ only in a number, list the gaps or the extras."""
    numbered = [match for name in found if (match := _NUMBERED.fullmatch(name.split("/")[-1]))]
    frames = {(match[1], match[3]) for match in numbered}
    numbers = {int(match[2]) for match in numbered}
    if len(numbers) == len(found) and len(frames) == 1 and 0 < wanted <= 100 * len(found):
        first = int(min(numbers) > 0 and wanted in numbers)
        expected = set(range(first, first + wanted))
        if expected <= numbers or numbers <= expected:
            before, after = frames.pop()
            how = "missing" if wanted > len(found) else "beyond the count"
            return excerpt(f"{how}: {before}N{after} for N = {runs(expected ^ numbers)}", 300)
    return f"they are: {listing(list(map(excerpt, found)), 8)}"


def _beyond_totals(
    entry: Options, units: Sequence[Sequence[File]], identify: Identify, evaluate: Evaluate
) -> Iterator[Finding]:
    """Hold sums to their limits. Of a tile's dumps, only the worst for the limit counts."""
    for key, side in _TOTALS.items():
        for fact, bound in entry.get(key, {}).items():
            having = [[f for f in unit if _may_have(identify(f), fact)] for unit in units]
            found = evaluate([file for unit in having for file in unit])
            parts = {file: each.parts for file, each in found.items()}
            values = {file: _value(each, fact) for file, each in parts.items()}
            known = {file: value for file, value in values.items() if value is not None}
            if lacking := [excerpt(file.name) for file in values if file not in known]:
                total = Part({fact: None}, why_unknown=f"it is no number in {listing(lacking, 3)}")
            elif known:
                worst = min if side == "min" else max
                counted = []
                for unit in filter(None, having):
                    are_attempts = names.are_attempts(names.lasting(unit[0].name))
                    counted += [worst(unit, key=known.__getitem__)] if are_attempts else unit
                counted.sort(key=known.__getitem__, reverse=side == "max")
                shares = [f"{excerpt(file.name)} ({figure(known[file])})" for file in counted[:3]]
                extreme = "least" if side == "min" else "most"
                background = (
                    f"summed over {count(len(counted), 'artifact')} of {quoted_path(entry)}; "
                    f"{extreme} in {', '.join(shares)}"
                )
                total = Part(
                    {fact: sum(known[file] for file in counted)},
                    background=background,
                    may_be_higher=_doubts(parts, lambda part: part.may_be_higher),
                    may_be_lower=_doubts(parts, lambda part: part.may_be_lower),
                )
            else:
                continue  # the entry is idle
            yield from beyond_bounds(total, {side: {fact: bound}}, prefix="the total of ")


def _doubts(
    parts: Mapping[File, Sequence[Part]], of: Callable[[Part], Mapping[str, str]]
) -> Mapping[str, str]:
    """Say for each fact why its sum is only a bound, as it is if one of its terms is."""
    return {
        fact: f"in {excerpt(file.name)}, {why}"
        for file in parts
        for part in parts[file]
        for fact, why in of(part).items()
    }


def _may_have(known: Evaluation, fact: str) -> bool:
    return known.kind is None or fact in _formats.facts_of_format(known.kind, known.format)


def _value(parts: Sequence[Part], fact: str) -> float | None:
    """The sum over a file's parts, such as its compilations."""
    values = [part.facts.get(fact) for part in parts]
    if not parts or not all(map(is_number, values)):
        return None
    return sum(filter(is_number, values[:1] if fact in parts[0].shared else values))
