"""Entries of `not_on_cpu` that hold only because they are misspelt.

An entry may rightly name what a model lacks. So it is taken for a typo only if it is no known type,
is a letter away from one, and would fail if it were that one.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping

from ..._core.findings import EXPECT_FAILED, Finding
from ..._core.spelling import is_misspelling
from ..._core.wording import excerpt

_FEWEST_LETTERS = 4
"""Shorter types lie too close together: `Tan` is no misspelling of `TANH`."""


def misspelt(
    entries: Iterable[str],
    known: Mapping[str, str],
    *,
    is_in_file: Callable[[str], bool],
    would_fail: Callable[[str], bool],
) -> Iterator[Finding]:
    """Report each typo. ``known`` maps every spelling of a type, in lower case, to that type."""
    for entry in entries:
        if (typed := entry.lower()) in known:
            continue
        near = {
            known[spelling]
            for spelling in known
            if min(len(typed), len(spelling)) >= _FEWEST_LETTERS and is_misspelling(typed, spelling)
        }
        if (meant := min(filter(would_fail, near), default=None)) and not is_in_file(entry):
            yield EXPECT_FAILED.finding(
                f"'{excerpt(entry)}' in not_on_cpu is no known type, and matches nothing; "
                f"did you mean '{meant}', which would fail?",
                cure="Correct it. If it is right, write it as a pattern: "
                f"'[{excerpt(entry[0])}]{excerpt(entry[1:])}'.",
            ).hiding_more()
