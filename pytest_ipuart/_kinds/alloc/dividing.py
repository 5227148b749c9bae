"""Which requests a smaller file needs, whatever its format."""

from collections.abc import Callable, Set

from ..._core.division import Division, IndivisibleError
from ..._core.findings import Finding
from . import rules
from .model import Alloc


def by_request(alloc: Alloc, finding: Finding, spell: Callable[[Set[int]], str]) -> Division[int]:
    """The pieces are positions among the requests. The small go first, so that few are left."""
    if finding.rule in (rules.UNPLACED.name, rules.UNDECIDED.name):
        raise IndivisibleError("it tells of a search that failed on all the requests together")
    requests, peak = alloc.requests, alloc._lasting_facts["peak_step"]
    smallest_first = sorted(range(len(requests)), key=lambda index: requests[index].size)
    at_peak = [
        index
        for index, request in enumerate(requests)
        if peak is not None and request.first <= peak <= request.last
    ]
    culprits = [mark for mark in finding.marks if isinstance(mark, int)]
    return Division(smallest_first, spell, "requests", culprits, guesses=[at_peak])
