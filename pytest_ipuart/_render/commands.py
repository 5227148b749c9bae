"""Commands for the user to run next."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence

from .._core.changes import UNKNOWN_CHANGE
from .._core.wording import inert
from .._drift.comparison import Comparison
from .._drift.ranking import groups
from .._formats import change_names
from .._run.update import with_only


def typed(words: Iterable[str]) -> str:
    """Join words into a command line, quoted as the user's shell needs."""
    return inert(" ".join(map(_quoted_for_windows if os.name == "nt" else shlex.quote, words)))


def _quoted_for_windows(word: str) -> str:
    """Quote for both cmd and PowerShell. A last backslash would escape the closing quote."""
    inner = word.replace('"', '""') + "\\" * word.endswith("\\")
    return word if re.fullmatch(r"[\w./\\:=+-]+", word) else f'"{inner}"'


def command(name: str, paths: Sequence[str], **options: str | None) -> str:
    """Spell an `ipuart` command, with those of the options that have a value."""
    where = [f"./{path}" if path.startswith("-") else path for path in paths]
    return typed(["ipuart", name, *where, *(f"--{k}={v}" for k, v in options.items() if v)])


def offer(
    comparisons: Sequence[Comparison],
    paths: Sequence[str],
    golden: str | None,
    config: str | None,
    *,
    has_shown_all: bool = True,
    update: str = "",
) -> str:
    """Say how to accept some of the changes, or all. Empty if there is nothing to accept.

    ``accept`` takes no selection, so it is offered only where nothing is left unseen.
    ``update`` is another command that accepts all.
    """
    stale = [each for each in comparisons if each.is_stale and not each.correctness.new_errors]
    if any(each.correctness.new_errors and not each.after for each in comparisons):
        # A file that cannot be read may be what became of a golden's artifact.
        stale = [each for each in stale if each.status != "orphan"]
    if not stale:
        return ""
    review, accept = (
        command(name, paths, golden=golden, config=config) for name in ("review", "accept")
    )
    recordable = [each for each in stale if each.status != "orphan"]
    offers = [review] if recordable else []
    for_all = [update] if update else []
    if has_shown_all:
        if only := "".join(f" --only {name}" for name in _routine(recordable)):
            offers.append(f"for the routine changes: {accept}{only}")
        else:
            for_all.insert(0, accept + (" --prune" if len(recordable) < len(stale) else ""))
    if for_all:
        offers.append(f"if all is intended: {', or '.join(for_all)}")
    return "; ".join(offers)


def _routine(comparisons: Sequence[Comparison]) -> list[str]:
    """The changes that are nowhere suspect or worse, if some artifacts have only those."""
    found = groups(comparisons)
    risky = {g.change for g in found if g.effect in ("suspect", "worse") and not g.is_tolerated}
    risky.add(UNKNOWN_CHANGE)
    is_routine = with_only({group.change for group in found} - risky)
    routine = list(filter(is_routine, comparisons))
    names = {change.change for each in routine for change in each.changes}
    return sorted(names.intersection(change_names())) if len(routine) < len(comparisons) else []
