"""One fact, through the commits that changed the goldens."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from .. import _formats
from .._core.facts import Fact, is_number
from .._core.findings import UsageError, cause_of
from .._core.groups import match
from .._core.progress import Progress
from .._core.wording import count, excerpt, listing, natural, unknown_name
from .._project import names
from .._project.build import file_in_memory
from .._project.project import Project
from .._reading.own_files import evaluate_golden
from .._store import git, golden_format
from .._store.git import Commit
from .comparison import Level, Move


class Point(NamedTuple):
    commit: Commit
    moves: Sequence[tuple[str, Move]]
    """The moves, each with its artifact. A side is None if it was not there, or unknown."""
    levels: Mapping[str, Level]
    """The lowest, highest and total after the commit, if the fact is a number anywhere."""
    has_several: bool
    """Whether those are taken over more than one value."""


class History(NamedTuple):
    fact: Fact
    """The fact as the goldens' kind declares it, or a plain one if their kinds disagree."""
    points: Sequence[Point]
    """The commits in which the fact moved, oldest first."""
    notes: Sequence[str]


class _Reading(NamedTuple):
    """What one version of one golden says."""

    values: Sequence[Level] = ()
    """The fact's value in each module or compilation that knows it."""
    fact: Fact | None = None
    """The declaration of the fact that was asked for, in the golden's kind."""
    why_unreadable: str | None = None


_FOREIGN = _Reading(why_unreadable="it is empty, or no golden")
_SHALLOW = "this clone lacks the older commits; `git fetch --unshallow` gets them"
_MIXED = "these goldens' kinds each mean their own thing by this fact; name the artifacts of one"


def trace(project: Project, fact_name: str, pattern: str | None, progress: Progress) -> History:
    notes = [_SHALLOW] if git.is_shallow(project.golden) else []
    try:
        commits = _selected(project, pattern)
        history = _through(commits, fact_name, project.golden, progress)
    except UsageError as error:
        raise UsageError("\n".join([str(error), *notes])) from None
    return history._replace(notes=[*history.notes, *notes])


def _through(
    commits: Sequence[Commit], fact_name: str, folder: Path, progress: Progress
) -> History:
    # A file's versions in a row, newest first, as git stores each against the one after it.
    versions = sorted(
        (item for commit in reversed(commits) for item in commit.goldens.items()),
        key=lambda item: item[0],
    )
    distinct = list(dict.fromkeys(object_id for _, object_id in versions if object_id))
    contents = progress(git.each_content(folder, distinct), len(distinct))
    stated = set[str]()
    readings = {
        each: _read(text, fact_name, stated) for each, text in zip(distinct, contents, strict=True)
    }
    meanings = {each.fact for each in readings.values() if each.fact}
    fact = next(iter(meanings)) if len(meanings) == 1 else Fact(fact_name)

    points, unreadable = [], []
    values: dict[str, Sequence[Level]] = {}
    for commit in commits:
        moves = []
        for name, object_id in commit.goldens.items():
            new = readings[object_id] if object_id else _Reading()
            if new is _FOREIGN and not values.get(name):
                continue  # other tools have goldens too
            if new.why_unreadable:  # its last value stands, so that nothing seems to have moved
                unreadable.append(f"{name} in {commit.id[:7]}: {new.why_unreadable}")
            else:
                now = _counted(name, new)
                moves += [(name, m) for m in _moves(new.fact or fact, values.get(name, ()), now)]
                values[name] = now
        if moves:
            every = [e._replace(holder=name) for name, held in values.items() for e in held]
            points.append(Point(commit, moves, _levels(every), has_several=len(every) > 1))

    notes = [_MIXED] if len(meanings) > 1 else []
    if unreadable:
        what = count(len(unreadable), "version of a golden", "versions of goldens")
        notes.append(f"{what} could not be read, such as {excerpt(unreadable[-1], 300)}")
    if not points:
        raise UsageError("\n".join(notes or [_why_nothing(fact, stated)]))
    return History(fact, points, notes)


def _selected(project: Project, pattern: str | None) -> list[Commit]:
    """List the commits, each with only the goldens asked for, by their artifacts' names."""
    wanted = [_as_name(project, pattern)] if pattern else []
    if cause := next(filter(None, map(names.why_invalid, wanted)), None):
        raise UsageError(cause)

    @cache
    def is_wanted(name: str) -> bool:
        is_named = name in wanted or f"/{name}" in wanted  # even with a [ or a # in it
        its_names = project.settings.names_of(names.example(name))
        return not wanted or is_named or names.matches(wanted, *its_names)

    commits, known = [], set[str]()
    for commit in git.commits_to(project.golden):
        named = {n.removesuffix(names.GOLDEN_SUFFIX): each for n, each in commit.goldens.items()}
        known.update(named)
        if goldens := {name: each for name, each in named.items() if is_wanted(name)}:
            commits.append(commit._replace(goldens=goldens))
    if not known:
        folder = project.shown(project.golden)
        raise UsageError(
            f"no commit of this branch has a golden in {folder}; "
            "commit them, or name their folder with --golden"
        )
    if not commits:
        some = listing([excerpt(name) for name in sorted(known, key=natural)])
        raise UsageError(
            f"'{excerpt(pattern or '')}' matches no committed golden; there are {some}"
        )
    return commits


def _as_name(project: Project, pattern: str) -> str:
    """Turn the path of an artifact or a golden, as a shell completes it, into its name."""
    path = project.locate(Path(pattern))
    for folder in (project.golden, project.artifacts):
        if folder and (within := names.name_within(folder, path)) is not None:
            pattern = f"/{within}" if within else "*"
            break
    return names.lasting(pattern.removesuffix(names.GOLDEN_SUFFIX))


def _read(content: bytes | None, fact_name: str, stated: set[str]) -> _Reading:
    """Read one fact from a golden, and add the names of all its facts to ``stated``."""
    if content is None:
        return _Reading(why_unreadable="git has no copy of it; run `git fetch`")
    members = golden_format.facts_in(content)
    if members is None:
        evaluation = evaluate_golden(file_in_memory(content, names.GOLDEN_SUFFIX))
        if evaluation.role != "golden":
            return _FOREIGN
        if not evaluation.is_readable:
            return _Reading(why_unreadable=cause_of(evaluation.findings))
        members = list(evaluation.measured)
    stated.update(*(each.facts for each in members))
    knowing = [each for each in members if each.facts.get(fact_name) is not None]
    if not knowing:
        return _Reading()
    fact = _formats.fact_of(knowing[0].kind, fact_name)
    values = [
        Level(e.facts[fact_name], e.part, fact.rest(e.facts), not e.is_cut_short) for e in knowing
    ]
    return _Reading([Level(values[0].value)] if fact.counts_parts else values, fact)


def _counted(name: str, reading: _Reading) -> Sequence[Level]:
    """Of several dumps of one tile only the worst counts, as in a total."""
    if len(reading.values) < 2 or not (reading.fact and names.are_attempts(name)):
        return reading.values
    return [(min if reading.fact.worse == "lower" else max)(reading.values)]


def _moves(fact: Fact, old: Sequence[Level], new: Sequence[Level]) -> Iterator[Move]:
    """Pair the values that differ. Modules have no order, so equal values are taken out first."""
    keys: list[Callable[[Level], str]] = [lambda each: repr(each[:2]), attrgetter("holder")]
    if len(old) != len(new):  # then a compilation's place says nothing
        keys = [lambda each: repr(each.value), lambda each: ""]
    before, after = (sorted(s, key=lambda e: natural(f"{e.holder} {e.value}")) for s in (old, new))
    pairs, gone, came = match(before, after, keys)
    yield from (was.to(now, fact, now.holder) for was, now in pairs if was.value != now.value)
    yield from (Move(fact, was.value, None, was.holder) for was in gone)
    yield from (Move(fact, None, now.value, now.holder) for now in came)


def _levels(every: Sequence[Level]) -> dict[str, Level]:
    if not (numbers := [level for level in every if is_number(level.value)]):
        return {}
    low, high = (extreme(numbers, key=lambda level: level.value) for extreme in (min, max))
    rests = [each.rest for each in numbers]
    total = Level(sum(e.value for e in numbers), rest=None if None in rests else sum(rests))
    levels = {"lowest": low, "highest": high, "total": total}
    is_whole = all(each.is_whole for each in numbers)
    return {name: level._replace(is_whole=is_whole) for name, level in levels.items()}


def _why_nothing(fact: Fact, stated: set[str]) -> str:
    if fact.name in stated:
        return f"{fact.name} is unknown in every version of these goldens"
    if any(fact.name in kind.declared_facts for kind in _formats.kinds()):
        return (
            f"none of these goldens has {fact.name}, as it is of another format or rests on a "
            f"setting; they have {listing(sorted(stated), 20)}"
        )
    return unknown_name("fact", fact.name, stated)
