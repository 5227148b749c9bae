"""The proof of a schedule, stage by stage."""

from collections.abc import Sequence

from ....._core.findings import Finding, identities_of
from ....._core.groups import group_by
from ... import rules
from ...layout import Layout
from ...proof import results
from ...proof.stages import (
    FROM_DEADLOCK,
    FROM_OPERANDS,
    FROM_RACES,
    RESULT,
    Claim,
    Proof,
    prove_result,
    unproved,
)
from ..program import Program
from ..records import Gpu, Header, cite
from ..runtimes import LOOSEST, Runtime, fifo_for
from ..sizes import lay_out
from . import deadlocks, operands, portability, progress, races, structure
from .execution import Execution, execute, relevance
from .simulation import simulate

_PLACEMENTS = {True: "in place", False: "out of place"}


def prove(
    header: Header,
    gpus: Sequence[Gpu],
    program: Program,
    runtime: Runtime,
    max_bytes: int | None,
    claim: Claim,
) -> Proof:
    findings, has_meaning = structure.examine(header, gpus, runtime)
    if not has_meaning:
        return Proof([*findings, unproved(FROM_OPERANDS, findings)])
    gpus = sorted(gpus, key=lambda gpu: gpu.id)
    layout = lay_out(header, gpus, claim.collective)
    if faults := [*operands.out_of_bounds(program, gpus, layout), *operands.unmatched(program)]:
        return Proof([*findings, *faults, unproved(FROM_DEADLOCK, faults)])

    fifo = fifo_for(header, runtime, max_bytes)
    order, stalls = progress.run(program, fifo.slots, fifo.piece_chunks)
    if stalls:
        safe_chunks = deadlocks.least_that_runs(program, fifo)
        hangs = list(deadlocks.explain(program, stalls, header, fifo, safe_chunks))
        findings += hangs
        if safe_chunks is None:
            return Proof([*findings, unproved(FROM_RACES, hangs)])
        # Races and values do not depend on the size, so any size that runs through proves them.
        order = progress.run(program, fifo.slots, safe_chunks).order

    found, root = _prove_placements(header, program, order, layout, claim.root)
    if stalls:
        return Proof(findings + found)
    if runtime is LOOSEST and not findings:
        found += portability.exceptions(header, gpus, program, max_bytes)
    return Proof(findings + found, progress.longest_chain(program, order), root)


def _prove_placements(
    header: Header, program: Program, order: list[int], layout: Layout, root: int | None
) -> tuple[list[Finding], int | None]:
    placed = []
    for in_place in header.placements:
        execution = execute(program, order, layout, in_place=in_place)
        found, root = _prove_placement(execution, root)
        if not in_place:
            steps = zip(program.steps, execution.accesses, strict=True)
            found += results.overwritten_input(
                [cite(step) for step, (_, writes) in steps if writes and step.dstbuf == "i"]
            )
        placed += [(finding, _PLACEMENTS[in_place]) for finding in found]
    findings = []
    for finding, group in group_by(placed, lambda pair: pair[0]).items():
        placements = dict.fromkeys(placement for _, placement in group)
        finding = finding.identified(
            each._replace(what=f"{placement}: {each.what}")
            for placement in placements
            for each in identities_of(finding)
        )
        findings.append(finding._replace(message=f"{' and '.join(placements)}: {finding.message}"))
    return findings, root


def _prove_placement(execution: Execution, root: int | None) -> tuple[list[Finding], int | None]:
    if not (found := races.find(execution)):
        return prove_result(simulate(execution), root)
    harmful = races.find(execution, relevance(execution))
    findings = list(races.explain(execution, found, harmful))
    if harmful:
        return [*findings, unproved(RESULT, findings)], root
    # No race reaches an output, so every interleaving gives the outputs of this one.
    later, root = prove_result(simulate(execution), root)
    return findings + [each._replace(behind=(rules.RACE.name,)) for each in later], root
