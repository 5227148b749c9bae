"""The proof, stage by stage. A stage means little once an earlier one has failed, so it is left."""

from collections.abc import Sequence
from typing import NamedTuple

from ...._core.findings import Finding
from ...._core.groups import group_by
from ..layout import TO_ROOT, lay_out
from ..program import Program
from ..records import Gpu, Header
from ..runtimes import FIFO_SLOTS, Runtime, piece_chunks
from . import deadlocks, operands, progress, races, results, structure, values
from .execution import Execution, execute, relevance

_PLACEMENTS = {True: "in place", False: "out of place"}


class Proof(NamedTuple):
    findings: list[Finding]
    longest_chain: int | None = None
    root: int | None = None


class Claim(NamedTuple):
    """What the user expects of the schedule."""

    collective: str | None = None
    root: int | None = None


def prove(
    header: Header, gpus: Sequence[Gpu], program: Program, runtime: Runtime, claim: Claim
) -> Proof:
    findings, has_meaning = structure.examine(header, gpus, runtime)
    if not has_meaning:
        return Proof(findings)
    gpus = sorted(gpus, key=lambda gpu: gpu.id)
    layout = lay_out(header, gpus, claim.collective)
    if faults := [*operands.out_of_bounds(program, gpus, layout), *operands.unmatched(program)]:
        return Proof(findings + faults)
    order, stalls = progress.run(program, FIFO_SLOTS[header.proto], piece_chunks(header, runtime))
    if stalls:
        return Proof([*findings, *deadlocks.explain(program, stalls, header, runtime)])

    root, placed = claim.root, []
    for in_place in header.placements:
        execution = execute(program, order, layout, in_place=in_place)
        found, root = _prove_placement(execution, root)
        if not in_place:
            found += results.overwritten_input(execution)
        placed += [(finding, _PLACEMENTS[in_place]) for finding in found]
    for finding, group in group_by(placed, lambda pair: pair[0]).items():
        when = " and ".join(dict.fromkeys(placement for _, placement in group))
        findings.append(finding._replace(message=f"{when}: {finding.message}"))
    return Proof(findings, progress.longest_chain(program, order), root)


def _prove_placement(execution: Execution, root: int | None) -> tuple[list[Finding], int | None]:
    layout = execution.layout
    gpus = range(layout.gpus)
    if found := races.find(execution):
        return list(races.explain(execution, found, relevance(execution, gpus))), root
    outcome = values.simulate(execution)
    if root is None:
        root = results.find_root(execution, outcome)
    findings: list[Finding] = []
    if outcome.blind_reads:
        with_output = (
            gpus[root : root + 1] if root is not None and layout.collective in TO_ROOT else gpus
        )
        findings += results.uninitialized(execution, outcome, relevance(execution, with_output))
    wrong = [w for gpu in gpus for w in results.wrong_outputs(execution, outcome, gpu, root or 0)]
    if wrong:
        rooted = "" if root is None else f"with the root at gpu {root}, "
        found_wrong = results.incomplete(execution, wrong)
        findings += [each._replace(message=rooted + each.message) for each in found_wrong]
    elif layout.collective == "allreduce":
        findings += results.sum_order(execution, outcome)
    return findings, root
