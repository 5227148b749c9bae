"""Settings that apply to nothing in a whole build. They fail if a limit goes unused with them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice

from .. import _formats
from .._core.findings import EXPECT_FAILED, Finding
from .._core.format import Options
from .._core.wording import excerpt
from .._project import build, names
from .._project.build import File
from .._project.project import Project
from .._project.settings import BOUNDS, ENTRY_LISTS, Settings, applies, patterns, quoted_path
from .._reading import recognise
from .._reading.evaluation import Evaluation
from .verdict import Checked

Identify = Callable[[File], Evaluation]
"""Gives at least the kind and the format of an artifact."""
Spared = Callable[[Options], Sequence[str]]
"""Gives a line for each spare file to which an entry would apply, if the file were read."""

_CORRECT_IT = "Correct the setting, or remove it."
_ASK_FOR_IT = "A `min` on its facts has such a file read, so add one: `min = { collectives = 0 }`."


def files_of(settings: Settings, entry: Options, files: Sequence[File]) -> list[File]:
    return [file for file in files if applies(entry, *settings.names_of(file.name))]


def limits(
    settings: Settings,
    artifacts: Sequence[File],
    identify: Identify,
    spared: Spared = lambda entry: [],
) -> Iterator[Finding]:
    """Report each limit that is applied to no artifact, and each `!` that narrows no exception."""
    for kind in _formats.kinds():
        for key in settings.values.get(kind.name, {}).keys() & kind.limits:
            if not any(_is_used(identify(file), kind.name, key) for file in artifacts):
                cause = "it applies to none of the artifacts"
                yield EXPECT_FAILED.finding(cause, f"{kind.name}.{key}", cure=_CORRECT_IT)
    for key in ENTRY_LISTS:
        for position, entry in enumerate(settings.values.get(key, ())):
            for cause, narrowed in _idle_in(settings, key, entry, artifacts, identify):
                skipped = spared(narrowed) if key == "expect" else []
                message = "\n".join([cause, *skipped])
                cure = _ASK_FOR_IT if skipped else _CORRECT_IT
                yield EXPECT_FAILED.finding(message, f"{key}[{position}]", cure=cure)


def spared_beside(project: Project, artifacts: Sequence[File], entry: Options) -> list[str]:
    """Name the first few spare files, in the artifacts' folders, to which an entry would apply."""
    facts = _formats.facts_of_spare_files()
    if not any(table in BOUNDS and name in facts for table, name in _stated("expect", entry)):
        return []
    folders = {file.path.parent: file for file in artifacts}.values()
    others = {each for file in folders for each in build.beside(project, file.path, file.name)}
    matching = files_of(
        project.settings, entry, sorted(others - {*artifacts}, key=lambda f: f.name)
    )
    lines = (
        f"{excerpt(file.name)} was skipped: {found.why_skipped}"
        for file in matching
        if (found := recognise.identify(project, file)).is_spare
    )
    return list(islice(lines, 3))


def notes(settings: Settings, whole_build: Collection[Checked]) -> Iterator[str]:
    """Name the waivers and the exceptions to a limit that match nothing. They hide no fault."""
    used = {position for checked in whole_build for position in checked.waivers}
    for position, entry in enumerate(settings.values.get("waive", ())):
        if position not in used:
            yield f"the waiver of {entry['rule']} for {quoted_path(entry)} matches nothing"
    for position, entry in enumerate(settings.values.get("expect", ())):
        for pattern in patterns(entry):
            if pattern[:1] == "!" and not _fits_any(settings, pattern, whole_build):
                yield f"the path '{excerpt(pattern)}' of expect[{position}] matches no artifact"
    yield from readers(settings, whole_build)


def readers(settings: Settings, files: Iterable[File | Checked]) -> Iterator[str]:
    """Name the paths of readers that match none of these files."""
    for entry in settings.values.get("reader", ()):
        for pattern in patterns(entry):
            if pattern[:1] != "!" and not _fits_any(settings, pattern, files):
                stated = f"the path '{excerpt(pattern)}' of the reader {entry['call']}"
                yield f"{stated} matches no file's name within the artifacts folder"


def _fits_any(settings: Settings, pattern: str, files: Iterable[File | Checked]) -> bool:
    return any(names.fits(pattern, *settings.names_of(file.name)) for file in files)


def _idle_in(
    settings: Settings, key: str, entry: Options, files: Sequence[File], identify: Identify
) -> Iterator[tuple[str, Options]]:
    """Say why each part of an entry is idle, and give the entry narrowed to that part."""
    sets_limits = key in ("expect", "override") and entry.get("count") != 0
    matching = files_of(settings, entry, files) if sets_limits else []
    for pattern in patterns(entry):
        is_exception = pattern.startswith("!")
        is_needed = key != "expect" if is_exception else sets_limits
        among = files if is_exception else matching
        if is_needed and not _fits_any(settings, pattern, among):
            yield f"the path '{excerpt(pattern)}' matches no artifact", {**entry, "path": [pattern]}
    reached = {(e.kind, e.format, e.overrides): e for e in map(identify, matching)}.values()
    for table, name in _stated(key, entry) if reached else ():
        if not any(_is_used(each, table, name) for each in reached):
            cause = f"'{name}' applies to none of the artifacts that {quoted_path(entry)} matches"
            yield cause, {"path": patterns(entry), **({table: [name]} if table else {})}


def _stated(key: str, entry: Options) -> Iterator[tuple[str, str]]:
    """List what an entry sets, each with its table. An `expect` entry's own keys have none."""
    for name, value in entry.items():
        if name in BOUNDS or (key == "override" and name != "path"):
            yield from ((name, each) for each in value)
        elif name not in ("path", "count"):
            yield "", name


def _is_used(known: Evaluation, table: str, name: str) -> bool:
    """Whether a setting bears on an artifact. For one that cannot be read, any may."""
    kind = _formats.kind_named(known.kind)
    format_ = _formats.format_named(known.kind, known.format)
    if not (kind and format_) or table == "severity":
        return True
    if table in BOUNDS:
        return name in _formats.facts_of_format(kind.name, format_.name)
    is_its_own = (
        table == kind.name if table else name in (*kind.expectations, *format_.expectations)
    )
    return is_its_own and name not in (*format_.ignores, *known.overrides)
