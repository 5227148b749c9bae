"""``ipuart diff``."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from .._core.findings import UsageError
from .._core.wording import count, inert
from .._engine import pairs, plan
from .._engine.evaluate import Wanted
from .._engine.outcome import Comparison
from .._engine.run import Run
from .._render.data import diff_data
from .._render.drift import drift_lines, gist, weight
from .._render.findings import cut
from .._render.markdown import markdown_lines
from .._render.summary import drift_summary
from . import console

_IN_FULL = 5
_IN_A_LINE = 40
# What git difftool passes for the missing side of an added or deleted file.
_NO_FILE = (Path("/dev/null"), Path("nul"))


def run(arguments: Namespace) -> bool:
    comparisons = _compare(arguments.old, arguments.new)
    differing = [comparison for comparison in comparisons if comparison.difference.changes]
    worst_first = sorted(
        differing, key=lambda comparison: weight(comparison.difference), reverse=True
    )
    if arguments.format == "json":
        console.emit_json(diff_data(differing))
    elif arguments.format == "markdown":
        console.emit_lines(markdown_lines(worst_first, verbose=arguments.verbose))
    elif differing:
        summary = drift_summary(differing) if len(comparisons) > 1 else ()
        console.say([*_text_lines(worst_first, verbose=arguments.verbose), *summary])
    else:
        console.say([f"no drift in {count(len(comparisons), 'artifact')}"])
    return any(comparison.has_failed for comparison in comparisons)


def _compare(old: Path, new: Path) -> list[Comparison]:
    project = console.project_here()
    engine = Run(project, Wanted.CANONICAL | Wanted.OWN_FILES)
    before, after = (None if path in _NO_FILE else path for path in (old, new))
    named = [path for path in (before, after) if path]
    for path in named:
        console.require(path)
    if old.is_dir() and new.is_dir():
        matched = pairs.of_folders(project, old, new)
        compared = map(engine.compare_pair, console.with_progress(matched, len(matched)))
        if not (comparisons := [comparison for comparison in compared if comparison]):
            raise UsageError(f"neither {old} nor {new} holds an artifact or a golden")
        return comparisons
    if not named or any(path.is_dir() for path in named):
        raise UsageError("give two files, or two folders")
    pair = pairs.of_files(project, before, after)
    for path, file in zip(named, (*pair.old, *pair.new), strict=True):
        if not plan.holds_something(project, file):
            raise console.no_artifact(path, project)
    return list(filter(None, [engine.compare_pair(pair)]))


def _text_lines(comparisons: Sequence[Comparison], *, verbose: bool) -> Iterator[str]:
    in_full = len(comparisons) if verbose else _IN_FULL
    for comparison in comparisons[:in_full]:
        yield inert(f"{comparison.name}: {comparison.problem}".rstrip())
        yield from (f"  {line}" for line in drift_lines(comparison.difference, verbose=verbose))
    rest = [inert(f"{comparison.name}: {gist(comparison)}") for comparison in comparisons[in_full:]]
    yield from cut(rest, _IN_A_LINE, verbose=False, noun="more artifact")
