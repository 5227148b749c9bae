"""The proof, stage by stage. Where a fault stops it, a finding says what is left unproved."""

from collections.abc import Sequence
from typing import NamedTuple

from ...._core.findings import Finding, identities_of
from ...._core.groups import group_by
from ...._core.identity import Identity
from .. import rules
from ..layout import TO_ROOT, Layout, lay_out
from ..program import Program
from ..records import Gpu, Header
from ..runtimes import Runtime, fifo_for
from . import deadlocks, operands, progress, races, results, structure, values
from .execution import Execution, execute, relevance
from .outputs import Outputs

_PLACEMENTS = {True: "in place", False: "out of place"}
_STAGES = ("bounds and messages", "freedom from deadlock", "freedom from races", "the result")
_FROM_OPERANDS, _FROM_DEADLOCK, _FROM_RACES, _RESULT = (_STAGES[n:] for n in range(len(_STAGES)))


class Proof(NamedTuple):
    findings: list[Finding]
    longest_chain: int | None = None
    root: int | None = None


class Claim(NamedTuple):
    """What the user expects of the schedule."""

    collective: str | None = None
    root: int | None = None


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
        return Proof([*findings, _unproved(_FROM_OPERANDS, findings)])
    gpus = sorted(gpus, key=lambda gpu: gpu.id)
    layout = lay_out(header, gpus, claim.collective)
    if faults := [*operands.out_of_bounds(program, gpus, layout), *operands.unmatched(program)]:
        return Proof([*findings, *faults, _unproved(_FROM_DEADLOCK, faults)])

    fifo = fifo_for(header, runtime, max_bytes)
    order, stalls = progress.run(program, fifo.slots, fifo.piece_chunks)
    if stalls:
        safe_chunks = deadlocks.least_that_runs(program, fifo)
        hangs = list(deadlocks.explain(program, stalls, header, fifo, safe_chunks))
        findings += hangs
        if safe_chunks is None:
            return Proof([*findings, _unproved(_FROM_RACES, hangs)])
        # Races and values do not depend on the size, so any size that runs through proves them.
        order = progress.run(program, fifo.slots, safe_chunks).order

    found, root = _prove_placements(header, program, order, layout, claim.root)
    if stalls:
        return Proof(findings + found)
    return Proof(findings + found, progress.longest_chain(program, order), root)


def _unproved(stages: Sequence[str], obstacles: Sequence[Finding]) -> Finding:
    names = tuple(dict.fromkeys(finding.rule for finding in obstacles))
    message = f"the proof stops at {' and '.join(names)}; not proved: {', '.join(stages)}"
    finding = rules.UNPROVED.finding(message, line=obstacles[0].line)._replace(behind=names)
    return finding.identified([Identity(", ".join(stages))]).hiding_more()


def _prove_placements(
    header: Header, program: Program, order: list[int], layout: Layout, root: int | None
) -> tuple[list[Finding], int | None]:
    placed = []
    for in_place in header.placements:
        execution = execute(program, order, layout, in_place=in_place)
        found, root = _prove_placement(execution, root)
        if not in_place:
            found += results.overwritten_input(execution)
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
        return _prove_result(execution, root)
    harmful = races.find(execution, relevance(execution, range(execution.layout.gpus)))
    findings = list(races.explain(execution, found, harmful))
    if harmful:
        return [*findings, _unproved(_RESULT, findings)], root
    # No race reaches an output, so every interleaving gives the outputs of this one.
    later, root = _prove_result(execution, root)
    return findings + [each._replace(behind=(rules.RACE.name,)) for each in later], root


def _prove_result(execution: Execution, root: int | None) -> tuple[list[Finding], int | None]:
    layout = execution.layout
    gpus = range(layout.gpus)
    outcome = values.simulate(execution)
    outputs = Outputs(execution, outcome)
    if root is None:
        root = outputs.likeliest_root()
    findings: list[Finding] = []
    if outcome.blind_reads:
        with_output = (
            gpus[root : root + 1] if root is not None and layout.collective in TO_ROOT else gpus
        )
        findings += results.uninitialized(execution, outcome, relevance(execution, with_output))
    if wrong := [output for gpu in gpus for output in outputs.wrong(gpu, root or 0)]:
        rooted = "" if root is None else f"with the root at gpu {root}, "
        found_wrong = results.incomplete(execution, wrong)
        findings += [each._replace(message=rooted + each.message) for each in found_wrong]
    elif layout.collective == "allreduce" and layout.gpus > 1:
        findings += results.sum_order(execution, outputs)
    return findings, root
