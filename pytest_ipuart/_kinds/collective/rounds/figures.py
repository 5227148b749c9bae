"""Rounds in the report: the transfers at fault, and the traffic."""

from collections.abc import Iterator, Sequence

from ...._core.figures import Figure, heatmap, table
from ...._core.findings import Finding
from ..records import Step
from .model import Rounds
from .records import place_of


def figures(artifact: Rounds, findings: Sequence[Finding]) -> Iterator[Figure]:
    rows = [
        (finding.rule, finding.where, number, position, str(artifact.rounds[number][position]))
        for finding in findings
        for number, position in (place_of(each) for each in finding.marks if isinstance(each, Step))
    ]
    if rows:
        yield table(
            "Transfers at the findings", ("rule", "at", "round", "position", "transfer"), rows
        )
    ranks = range(artifact.header.ranks)
    traffic = {(a, b): n for (a, b), n in artifact._traffic().items() if a in ranks and b in ranks}
    yield heatmap("Traffic between ranks", ("from rank", "to rank", "chunks"), traffic)
