"""What can be judged in a whole build only: counts, totals, and settings that apply to nothing."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from .. import _formats
from .._core.facts import Part, beyond_bounds, is_number
from .._core.findings import EXPECT_FAILED, Finding
from .._core.format import Options
from .._core.groups import group_by
from .._core.wording import count, excerpt, figure, listing, natural, runs
from .._project import names
from .._project.build import File
from .._project.project import Project
from .._project.settings import Settings, patterns, quoted_path
from .._reading.evaluation import Evaluation
from .verdict import Checked

_TOTALS = {"min_total": "min", "max_total": "max"}
_BUDGETS = ("count", *_TOTALS)
_BOUNDS = ("min", "max", *_TOTALS)
_NUMBERED = re.compile(r"(\D*)([0-9]{1,9})(\D*)")
_RECOUNT = "Build what is missing, remove what is stale, or change the count."

Identify = Callable[[File], Evaluation]
"""Gives at least the kind and the format of an artifact."""
PartsOf = Callable[[Sequence[File]], Mapping[File, Sequence[Part]]]
"""Gives the parts of each of these artifacts, and none for one that cannot be read."""


def unjudged_notes(settings: Settings) -> list[str]:
    """Say what a run on a part of the build has left unjudged."""
    note = "`count` and totals were not judged, as that takes a run on the whole build"
    return [note] if _has_budgets(settings) else []


def is_at_stake(settings: Settings, artifacts: Sequence[File], identify: Identify) -> bool:
    """Whether ``judge`` could find anything. This reads no file's records."""
    matching = _matching(settings, artifacts)
    return _has_budgets(settings) or any(any(_idle(*each, identify)) for each in matching)


def judge(
    project: Project, artifacts: Sequence[File], identify: Identify, parts_of: PartsOf
) -> Checked:
    """Judge a whole build. The findings stand at the settings file, so no waiver applies."""
    settings = project.settings
    assert settings.file is not None
    idle: list[Finding] = []
    broken: list[Finding] = []
    for position, (entry, files) in enumerate(_matching(settings, artifacts)):
        where = f"expect[{position}]"
        if causes := list(_idle(entry, files, identify)):
            advice = "correct the entry, or remove it"
            idle += [EXPECT_FAILED.finding(f"{cause}; {advice}", where) for cause in causes]
        # By folder too, as two builds that are checked together have the same names.
        units = list(group_by(files, lambda f: (f.path.parent, names.lasting(f.name))).values())
        if files:
            found = [*_miscounts(entry, units), *_beyond_totals(entry, units, identify, parts_of)]
            broken += [finding._replace(where=where) for finding in found]
    severity = settings.values.get("severity", {}).get(EXPECT_FAILED.name, "error")
    findings = (*idle, *(finding._replace(severity=severity) for finding in broken))
    shown = project.shown(settings.file)
    return Checked(name=shown, path=shown, findings=findings, role="settings")


def idle_notes(settings: Settings, whole_build: Collection[Checked]) -> Iterator[str]:
    """Name the waivers, overrides and single patterns that match nothing."""
    used = {position for checked in whole_build for position in checked.waivers}
    for position, entry in enumerate(settings.values.get("waive", ())):
        if position not in used:
            yield f"the waiver of {entry['rule']} for {quoted_path(entry)} matches nothing"
    for key in ("expect", "override"):
        for position, entry in enumerate(settings.values.get(key, ())):
            stated = patterns(entry)
            if key == "expect" and (len(stated) < 2 or entry.get("count") == 0):
                continue  # an entry that matches nothing has failed already, or is meant to
            for pattern in stated:
                bare = [pattern.removeprefix("!")]
                if not any(names.matches(bare, each.name) for each in whole_build):
                    yield f"the path '{excerpt(pattern)}' of {key}[{position}] matches no artifact"


def _has_budgets(settings: Settings) -> bool:
    return any(key in entry for entry in settings.values.get("expect", ()) for key in _BUDGETS)


def _matching(settings: Settings, files: Iterable[File]) -> list[tuple[Options, list[File]]]:
    """List each `expect` entry with its files."""
    found = [(entry, list[File]()) for entry in settings.values.get("expect", ())]
    for file in files if found else ():
        for position in settings.entries("expect", [file.name]):
            found[position][1].append(file)
    return found


def _idle(entry: Options, files: Sequence[File], identify: Identify) -> Iterator[str]:
    """Say what in an entry applies to none of its files."""
    reached = {(each.kind, each.format): each for each in map(identify, files)}.values()
    path = quoted_path(entry)
    if not reached and entry.get("count") != 0:
        yield f"the path {path} matches no artifact"
    elif reached and all(known.kind for known in reached):
        answerable = {"path", "count", *_BOUNDS}
        for known in reached:
            kind = _formats.kind_named(known.kind)
            answerable.update(
                _formats.facts_of_format(known.kind, known.format),
                kind.expectations if kind else (),
            )
        for key in [*entry, *(fact for side in _BOUNDS for fact in entry.get(side, ()))]:
            if key not in answerable:
                yield f"'{key}' applies to none of the artifacts that {path} matches"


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
    entry: Options, units: Sequence[Sequence[File]], identify: Identify, parts_of: PartsOf
) -> Iterator[Finding]:
    """Hold sums to their limits. Of files that share a golden, the worst for the limit counts."""
    for key, side in _TOTALS.items():
        for fact, bound in entry.get(key, {}).items():
            having = [[f for f in unit if _may_have(identify(f), fact)] for unit in units]
            parts = parts_of([file for unit in having for file in unit])
            values = {file: _value(each, fact) for file, each in parts.items()}
            known = {file: value for file, value in values.items() if value is not None}
            if lacking := [excerpt(file.name) for file in values if file not in known]:
                total = Part({fact: None}, why_unknown=f"it is no number in {listing(lacking, 3)}")
            elif known:
                worst = min if side == "min" else max
                counted = [worst(unit, key=known.__getitem__) for unit in having if unit]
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
