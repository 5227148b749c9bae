"""``ipuart diff``."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from .._core.findings import UsageError
from .._core.wording import count, inert
from .._pipeline.comparison import compare_files, compare_folders
from .._pipeline.review import Review
from .._pipeline.settings import find_settings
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
    settings = find_settings(Path.cwd())
    sides = [None if path in _NO_FILE else path for path in (arguments.old, arguments.new)]
    named = [path for path in sides if path]
    for path in named:
        console.require(path)
    if arguments.old.is_dir() and arguments.new.is_dir():
        reviews = compare_folders(arguments.old, arguments.new, settings)
    elif named and not any(path.is_dir() for path in named):
        reviews = [compare_files(sides[0], sides[1], settings)]
    else:
        raise UsageError("give two files, or two folders")
    differing = [review for review in reviews if review.difference.changes]
    worst_first = sorted(differing, key=lambda review: weight(review.difference), reverse=True)
    if arguments.format == "json":
        console.emit_json(diff_data(differing))
    elif arguments.format == "markdown":
        console.emit_lines(markdown_lines(worst_first, verbose=arguments.verbose))
    elif differing:
        summary = drift_summary(differing) if len(reviews) > 1 else ()
        console.say([*_text_lines(worst_first, verbose=arguments.verbose), *summary])
    else:
        console.say([f"no drift in {count(len(reviews), 'artifact')}"])
    return any(review.has_failed for review in reviews)


def _text_lines(reviews: Sequence[Review], *, verbose: bool) -> Iterator[str]:
    in_full = len(reviews) if verbose else _IN_FULL
    for review in reviews[:in_full]:
        yield inert(f"{review.name}:")
        yield from (f"  {line}" for line in drift_lines(review.difference, verbose=verbose))
    rest = [inert(f"{review.name}: {gist(review.difference)}") for review in reviews[in_full:]]
    yield from cut(rest, _IN_A_LINE, verbose=False, noun="more artifact")
