"""The document for a collective: a goal, and rounds of transfers that must reach it."""

from collections.abc import Mapping, Set
from typing import Any

from ..._core.division import Division
from ..._core.findings import Finding
from ..._core.format import Options
from ..._core.wording import count
from ..._kinds.collective.layout import FROM_ROOT, TO_ROOT, has_shares
from ..._kinds.collective.rounds import dividing
from ..._kinds.collective.rounds.model import FACTS, Rounds
from ..._kinds.collective.rounds.records import Header, Place, Transfer
from ..._kinds.collective.size_limits import refuse_document_beyond_limits
from . import document


def read(stated: Any, options: Options) -> Rounds:
    root = stated.root if isinstance(stated.root, int) else None
    header = Header(stated.goal, root, stated.ranks, stated.chunks, stated.scratch or 0)
    refuse_document_beyond_limits(header.ranks, header.chunks, header.scratch)
    document.hold_to_limit(rounds=len(stated.rounds), transfers=sum(map(len, stated.rounds)))
    _refuse_misfit(header)
    return Rounds(header, tuple(tuple(map(_transfer, each)) for each in stated.rounds))


def divide(plain: Mapping[str, Any], artifact: Rounds, finding: Finding) -> Division[Place]:
    def spell(kept: Set[Place]) -> str:
        rounds: dict[int, list[Any]] = {}
        for number, position in sorted(kept):
            rounds.setdefault(number, []).append(plain["rounds"][number][position])
        return document.spelled({**plain, "rounds": list(rounds.values())})

    return dividing.divide(artifact, finding, spell)


def _transfer(stated: Any) -> Transfer:
    to_chunk = stated.to_chunk if isinstance(stated.to_chunk, int) else stated.chunk
    return Transfer(stated.src, stated.dst, stated.chunk, to_chunk, stated.op)


def _refuse_misfit(header: Header) -> None:
    """Refuse a root, or a number of chunks, that does not fit the goal and the ranks."""
    goal, root, ranks = header.goal, header.root, header.ranks
    is_rooted = goal in FROM_ROOT + TO_ROOT
    if root is None and is_rooted:
        raise document.refusal(("goal",), f"{goal} needs a root, but 'root' is missing")
    if root is not None and not is_rooted:
        raise document.refusal(("root",), f"{goal} has no root, so leave out the root {root}")
    if root is not None and root >= ranks:
        raise document.refusal(("root",), f"there is no rank {root}: the last is {ranks - 1}")
    if has_shares(goal) and header.chunks % ranks:
        cause = f"{count(header.chunks, 'chunk')} cannot be shared equally among {ranks:,} ranks"
        raise document.refusal(("chunks",), f"{cause}, as {goal} needs")


FORMAT = document.format_of(
    "collective", read, divide, ignores=("runtime", "max_bytes"), facts=FACTS
)
