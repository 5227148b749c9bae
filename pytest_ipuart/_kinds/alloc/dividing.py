"""Which requests a smaller file needs, whatever its format."""

from bisect import bisect_right
from collections.abc import Callable, Sequence, Set
from itertools import accumulate

from ..._core.division import Division, IndivisibleError
from ..._core.findings import Finding
from . import rules
from .model import Alloc


def by_request(alloc: Alloc, finding: Finding, spell: Callable[[Set[int]], str]) -> Division[int]:
    """The pieces are positions among the requests. The small go first, so that few are left."""
    noun = "buffer" if alloc.memory.is_flat else "request"
    if finding.rule in (rules.UNPLACED.name, rules.UNDECIDED.name) and not finding.marks:
        raise IndivisibleError(
            f"it reports a search that failed on all the {noun}s together; "
            "`ipuart fit` says whether they have a placement"
        )
    requests = alloc.requests
    smallest_first = sorted(range(len(requests)), key=lambda index: requests[index].size)
    culprits = [mark for mark in finding.marks if isinstance(mark, int)]
    guesses = _at_peak(alloc, smallest_first)
    return Division(
        smallest_first, spell, size_fact="requests", needed=culprits, guesses=guesses, noun=(noun,)
    )


def _at_peak(alloc: Alloc, smallest_first: Sequence[int]) -> list[list[int]]:
    """The fewest of the requests alive at the peak that overfill the memory, and then all those."""
    requests, step = alloc.requests, alloc._lasting_facts["peak_step"] or 0
    alive = [i for i in reversed(smallest_first) if requests[i].first <= step <= requests[i].last]
    sums = list(accumulate(requests[index].size for index in alive))
    fitting = bisect_right(sums, alloc.memory.capacity or 0)
    return [alive[: fitting + 1], alive]
