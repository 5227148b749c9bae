"""Rounds as pieces. A piece is a transfer, and any subset of them is a document again."""

from collections.abc import Callable, Set

from ...._core.division import Division, IndivisibleError
from ...._core.findings import Finding
from ...shared.linking import linked
from .. import rules
from ..records import Step
from .model import Rounds
from .records import Place, place_of, placed

_OTHER_OUTPUTS = "any other wrong chunks in it may just lack the transfers that were dropped"


def divide(
    artifact: Rounds, finding: Finding, spell: Callable[[Set[Place]], str]
) -> Division[Place]:
    transfers = dict(placed(artifact.rounds))
    marked = [place_of(mark) for mark in finding.marks if isinstance(mark, Step)]
    is_of_result = finding.rule == rules.INCOMPLETE.name
    if is_of_result and not marked:
        raise IndivisibleError("no transfer writes that chunk, so no fewer transfers can show why")

    def chunks_of(place: Place) -> list[tuple[int, int]]:
        transfer = transfers[place]
        return [(transfer.src, transfer.chunk), (transfer.dst, transfer.to_chunk)]

    groups = linked(transfers, chunks_of)
    with_same_data = [group for group in groups if not set(marked).isdisjoint(group)]
    has_wrong_chunks = any(each.rule == rules.INCOMPLETE.name for each in artifact._proof.findings)
    return Division(
        list(transfers),
        spell,
        size_fact="steps",
        needed=[] if is_of_result else marked,
        guesses=[[place for group in with_same_data for place in group]],
        spreading=[rules.INCOMPLETE.name],
        remark=_OTHER_OUTPUTS if has_wrong_chunks else "",
    )
