"""Commands for the user to run next."""

import os
import shlex
from collections.abc import Iterable, Sequence

from .._core.wording import inert
from .._engine.accepting import with_only
from .._engine.differences import change_names
from .._engine.outcome import Comparison
from .._engine.ranking import groups


def typed(words: Iterable[str]) -> str:
    """As the user's shell needs them."""
    if os.name == "nt":
        return inert(" ".join(f'"{word}"' if " " in word else word for word in words))
    return inert(shlex.join(words))


def offer(
    comparisons: Sequence[Comparison],
    paths: Sequence[str],
    golden: str | None,
    *,
    has_shown_all: bool = True,
) -> str:
    """How to accept some of the changes, or all. Empty if there is nothing to accept.

    ``accept`` takes no selection, so it is offered only where nothing is left unseen.
    """
    stale = [
        each
        for each in comparisons
        if each.status in ("drifted", "missing", "orphan") and not each.correctness.new_errors
    ]
    where = [f"./{path}" if path.startswith("-") else path for path in paths]
    where += [f"--golden={golden}"] if golden else []
    review, accept = (typed(["ipuart", command, *where]) for command in ("review", "accept"))
    recordable = [each for each in stale if each.status != "orphan"]
    if len(recordable) < len(stale):
        accept += " --prune"
    accept += "".join(f" --only {name}" for name in _routine(recordable))
    offers = {review: recordable, accept: stale and has_shown_all}
    return ", or ".join(command for command, applies in offers.items() if applies)


def _routine(comparisons: Sequence[Comparison]) -> list[str]:
    """The changes that are nowhere suspect or worse, if some artifacts have only those."""
    found = groups(comparisons)
    risky = {g.change for g in found if g.effect in ("suspect", "worse") and not g.is_tolerated}
    is_routine = with_only({group.change for group in found} - risky)
    routine = list(filter(is_routine, comparisons))
    names = {change.change for each in routine for change in each.changes}
    return sorted(names.intersection(change_names())) if len(routine) < len(comparisons) else []
