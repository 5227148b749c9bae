"""``ipuart check``."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from .._core.findings import UsageError
from .._core.wording import inert
from .._engine import plan
from .._engine.evaluate import Wanted
from .._engine.outcome import Checked
from .._engine.run import Run
from .._engine.settings_reader import overlooked_settings
from .._render import github, tone
from .._render.data import check_data
from .._render.drift import stated_facts
from .._render.findings import cut, finding_lines, headline
from .._render.summary import summary_lines, totals
from .._render.tone import Toned
from . import console

_IN_FULL = 10
_IN_A_LINE = 40


def run(arguments: Namespace) -> bool:
    project = console.project_here()
    unread = _unread(list(dict.fromkeys(arguments.paths)))
    wanted = Wanted.OWN_FILES if arguments.schema_only else Wanted.OWN_FILES | Wanted.CHECK
    planned = plan.of_paths(project, arguments.paths)
    outcome = Run(project, wanted).everything(planned, arguments.jobs, console.with_progress)
    outcome.notes[:0] = unread
    if not arguments.schema_only:
        outcome.notes += overlooked_settings(project, arguments.paths)

    everything, verbose = [*outcome.unattached, *outcome.checked], arguments.verbose
    if arguments.format == "json":
        console.emit_json(check_data(outcome))
    elif arguments.format == "github":
        lines = [github.annotation(c.path, finding) for c in everything for finding in c.findings]
        console.emit_lines([*lines, *map(github.notice, outcome.notes), totals(outcome)])
    else:
        summary = summary_lines(outcome, with_warnings=False, verbose=verbose)
        console.say([*_file_lines(everything, verbose=verbose), *summary])
    return outcome.has_failed


def _unread(paths: list[Path]) -> list[str]:
    for path in paths:
        console.require(path)
    odd = [path for path in paths if not (path.is_file() or path.is_dir())]
    notes = [f"{path} is no regular file, and was not read" for path in odd]
    if odd == paths:
        raise UsageError("\n".join(notes))
    return notes


def _file_lines(results: list[Checked], *, verbose: bool) -> Iterator[str]:
    if verbose or len(results) <= _IN_FULL:
        for checked in results:
            if checked.kind and not checked.errors:
                facts = [f"{fact}={value}" for fact, value in stated_facts(checked.facts).items()]
                line = f"{checked.path}: ok ({' '.join([checked.kind, *facts])})"
                yield Toned(inert(line), tone.GOOD)
    flagged = sorted((c for c in results if c.findings), key=lambda checked: not checked.errors)
    in_full = len(flagged) if verbose else _IN_FULL
    for checked in flagged[:in_full]:
        yield from finding_lines(checked.path, checked.findings, verbose=verbose)
    rest = [headline(checked.path, checked.findings[0]) for checked in flagged[in_full:]]
    yield from cut(rest, _IN_A_LINE, verbose=False, noun="more file")
