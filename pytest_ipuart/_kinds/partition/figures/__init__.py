"""A partition in the report: the share on each device, how the counts add up, and every node.

No figure counts what a fact counts. Each takes those numbers from ``Compilation.counts``, of which
the facts are made too.
"""

from collections.abc import Iterator, Sequence

from ...._core.figures import Figure, table
from ...._core.findings import Finding
from ...._core.form import Form
from ...._core.wording import figure
from .. import explain, rules
from ..canonical import Recorded, canonical
from ..model import Partition
from ..pairing import pair_up
from ..providers import short_name
from ..records import Compilation, why_nothing_is_offloaded
from . import ledger, nodes, shares

_MOST_IN_FULL = 20
_OF_EACH = ("unit", "total_ops", "cpu_ops", "offload", "subgraphs", "fatals")
_RULES_OF_GAPS = (rules.NO_INFORMATION.name, rules.TRUNCATED.name)


def figures(
    partition: Partition, findings: Sequence[Finding], golden: Form | None
) -> Iterator[Figure]:
    runs = dict(enumerate(partition.compilations, 1))
    pairs = pair_up(golden, canonical(partition))[0] if golden else []
    before = {new.number: old.run for old, new in pairs if shares.count_alike(old.run, new.run)}
    with_gap_told = {finding.line for finding in findings if finding.rule in _RULES_OF_GAPS}
    if len(runs) > 1:
        yield _compilations(runs)
    for number, run in list(runs.items())[-_MOST_IN_FULL:]:
        prefix = f"Compilation {number} of {len(runs)}: " if len(runs) > 1 else ""
        for each in _of_compilation(run, before.get(number), is_gap_told=run.line in with_gap_told):
            title = prefix + each["title"]
            yield {**each, "title": title[0].upper() + title[1:]}
    yield from nodes.by_name(runs)


def _compilations(runs: dict[int, Compilation]) -> Figure:
    rows = [
        (number, run.line, *(figure(run.facts[fact]) for fact in _OF_EACH))
        for number, run in runs.items()
    ]
    note = "The facts above are those of the last, but for `fatals` and `compilations`."
    if len(runs) > _MOST_IN_FULL:
        note += f" The last {_MOST_IN_FULL} are drawn below."
    return table(
        f"The file's {len(runs):,} compilations", ("Compilation", "Line", *_OF_EACH), rows, note
    )


def _of_compilation(
    run: Compilation, golden: Recorded | None, *, is_gap_told: bool
) -> Iterator[Figure]:
    if shares.shares(run):
        yield shares.chart(run, golden)
    elif not (is_gap_told or why_nothing_is_offloaded(run)):
        gap = [("offload", explain.why_unknown(run))]
        yield table("what the file does not say", ("Fact", "Why it is unknown"), gap)
    yield from ledger.ledger(run)
    if lost := [(short_name(f.provider or "unknown"), f.text, f.line) for f in run.failures]:
        yield table("providers that failed", ("Provider", "Message", "Line"), lost)
    if (share := run.facts["cpu_time_share"]) is not None:
        yield shares.time_chart(share)
    yield from nodes.by_type(run)
