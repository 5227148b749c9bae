"""The proof of a well-formed plan at one size, stage by stage."""

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache, partial
from typing import NamedTuple

from ....._core.findings import Finding, InputError, identities_of
from ...proof import results
from ...proof.stages import (
    FROM_DEADLOCK,
    FROM_OPERANDS,
    FROM_RACES,
    RESULT,
    Claim,
    behind,
    prove_result,
)
from ..records import Gpu, Header
from ..wording import Listing
from . import deadlocks, matching, operands, ordering, progress, races, rivals
from .events import Events
from .hazards import Hazards
from .ordering import Order
from .program import Assembler, Counter, Program, lay_out
from .quirks import QUIRKS, THE_KERNEL, Quirk
from .reach import Pair
from .simulation import Simulation, simulate
from .sizing import Size, Sizes, refuse_too_large

BLAME = "this rests on the kernel's quirk"


class Attempt(NamedTuple):
    findings: list[Finding]
    left: Sequence[str] = ()
    """The stages that it did not come to."""
    longest_chain: int | None = None
    root: int | None = None

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


class Prover:
    def __init__(
        self, header: Header, gpus: Sequence[Gpu], listing: Listing, claim: Claim, sizes: Sizes
    ) -> None:
        self._header, self._gpus, self._listing = header, gpus, listing
        self._claim = claim
        self._out_of_bounds = cache(partial(operands.out_of_bounds, header, gpus, listing, sizes))

    def attempt(self, size: Size) -> Attempt:
        """Prove the plan at this size, and trace each error to the quirks that it rests on.

        Those are the quirks without which the proof gets as far, and lacks that fault.
        """
        attempt, operations = self._stages(size, THE_KERNEL), self._listing.operations
        if not attempt.errors:
            return attempt
        suspects = [
            q for q in QUIRKS if any(q.may_touch(each, self._header) for each in operations)
        ]
        trials = [[quirk] for quirk in suspects] + ([suspects] if suspects[1:] else [])
        blamed: dict[Finding, list[Quirk]] = {}
        for fixed in trials:
            if len(blamed) == len(attempt.errors):
                break
            without = self._stages(size, THE_KERNEL.difference(fixed))
            if len(without.left) <= len(attempt.left):
                faults = {fault for each in without.errors for fault in identities_of(each)}
                for error in attempt.errors:
                    if identities_of(error)[0] not in faults:
                        blamed.setdefault(error, fixed)

        def with_blame(finding: Finding) -> Finding:
            headline, *details = finding.message.split("\n")
            notes = [f"{BLAME} '{q.name}': {q.effect}" for q in blamed.get(finding, ())]
            return finding._replace(message="\n".join([headline, *notes, *details]))

        return attempt._replace(findings=list(map(with_blame, attempt.findings)))

    def _stages(self, size: Size, quirks: frozenset[Quirk]) -> Attempt:
        gpus, listing = self._gpus, self._listing
        if faults := self._out_of_bounds(quirks):
            return Attempt(faults, FROM_OPERANDS)
        try:
            refuse_too_large(gpus, listing.operations, size)
        except InputError as error:
            return Attempt(list(error.findings), FROM_OPERANDS)
        program = self._assemble(size, quirks, second_half=False)
        if faults := list(matching.unmatched(program, listing)):
            return Attempt(faults, FROM_DEADLOCK)
        pieces, stalls = progress.run(program)
        if stalls:
            return Attempt(list(deadlocks.explain(program, stalls, listing)), FROM_RACES)
        order, shared = ordering.settle(Events(program, pieces))
        needs = rivals.needs_of(order, shared)
        starved = progress.starve(program, needs) if needs else {}
        if starved and (stalls := progress.find_hang(program, needs)):
            return Attempt(list(deadlocks.explain(program, stalls, listing)), FROM_RACES)
        programs = [program]
        if program.halves_differ:
            programs.append(self._assemble(size, quirks, second_half=True))
        attempt = self._races_and_result(programs, order, shared)
        if starved:
            doubt = rivals.undecided(program, starved, needs, listing)
            attempt.findings.append(behind(attempt.errors, doubt))
        return attempt

    def _assemble(self, size: Size, quirks: Set[Quirk], *, second_half: bool) -> Program:
        layout = lay_out(self._header, self._gpus, self._claim.collective, size)
        assembler = Assembler(self._header, layout, size, quirks, second_half=second_half)
        return assembler.assemble(self._listing.operations)

    def _races_and_result(
        self, programs: Sequence[Program], order: Order, shared: Mapping[Counter, Pair]
    ) -> Attempt:
        """Values come first, as a packet that is written twice races only if it changes."""
        events, hazards, chain = order.events, Hazards(order, self._listing), order.longest_chain()
        findings = [hazards.shared(shared)] if shared else []
        simulations = [simulate(program, events.cells, self._listing) for program in programs]
        calls = [
            races.Accesses(program, events, simulation.repeats)
            for program, simulation in zip(programs, simulations, strict=True)
        ]
        if found := races.find(order, calls, is_double=self._header.double_scratch):
            findings += hazards.races(found, has_shared_counters=bool(shared))
            return Attempt(findings, RESULT, chain)
        if unfenced := races.unfenced(order, calls):
            findings.append(hazards.unfenced(unfenced))
        wrong, root = self._result(simulations)
        if not self._header.in_place:
            findings += self._overwritten_input(programs[0])
        return Attempt(findings + wrong, (), chain, root)

    def _result(self, simulations: Sequence[Simulation]) -> tuple[list[Finding], int | None]:
        first, *others = simulations
        findings, root = prove_result(first.computation, self._claim.root)
        for second in others:
            if all(finding.severity != "error" for finding in findings):
                findings += [
                    finding._replace(message=f"in every second call, {finding.message}")
                    for finding in prove_result(second.computation, root)[0]
                    if finding.severity == "error"
                ]
        return findings, root

    def _overwritten_input(self, program: Program) -> Iterator[Finding]:
        writers = dict.fromkeys(
            action.operation
            for action in program.actions
            if any(region.buffer == "i" for region in action.writes)
        )
        return results.overwritten_input(list(map(self._listing.cite, writers)))
