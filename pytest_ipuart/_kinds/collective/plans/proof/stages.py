"""The proof of a plan, stage by stage."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from ....._core.findings import Finding, InputError, identities_of
from ....._core.identity import Identity
from ... import rules
from ...proof import results
from ...proof.stages import (
    FROM_DEADLOCK,
    FROM_OPERANDS,
    FROM_RACES,
    RESULT,
    Claim,
    Proof,
    behind,
    prove_result,
    unproved,
)
from ...records import message_size
from ..records import Flaw, Gpu, Header
from ..wording import Listing
from . import deadlocks, matching, operands, ordering, progress, races, rivals, structure
from .events import Events
from .hazards import Hazards
from .ordering import Order
from .program import Assembler, Counter, Program, lay_out
from .quirks import QUIRKS, Quirk
from .reach import Pair
from .simulation import Simulation, simulate
from .sizing import Size, Sizes, refuse_too_large

_THE_KERNEL = frozenset(QUIRKS)


class _Attempt(NamedTuple):
    findings: list[Finding]
    left: Sequence[str] = ()
    """The stages that it did not come to."""
    longest_chain: int | None = None
    root: int | None = None

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


def prove(
    header: Header,
    gpus: Sequence[Gpu],
    listing: Listing,
    flaws: Sequence[Flaw],
    max_bytes: int | None,
    claim: Claim,
) -> Proof:
    findings, has_meaning = structure.examine(header, gpus, listing, flaws)
    if not has_meaning:
        return Proof([*findings, unproved(FROM_OPERANDS, findings)])
    sizes = Sizes(header, gpus, listing.operations, max_bytes)
    prover, size = _Prover(header, gpus, listing, claim), sizes.ordinary()
    attempt = prover.attempt(size, _THE_KERNEL)
    if attempt.errors:
        findings += prover.traced_to_quirks(attempt, size)
    else:
        findings += [*attempt.findings, *prover.beyond_the_slots(sizes)]
    if attempt.left:
        findings.append(unproved(attempt.left, attempt.errors))
    return Proof(findings, attempt.longest_chain, attempt.root)


class _Prover:
    def __init__(self, header: Header, gpus: Sequence[Gpu], listing: Listing, claim: Claim) -> None:
        self._header, self._gpus, self._listing, self._claim = header, gpus, listing, claim

    def attempt(self, size: Size, quirks: Set[Quirk]) -> _Attempt:
        header, gpus, listing = self._header, self._gpus, self._listing
        if faults := list(operands.out_of_bounds(header, gpus, listing, size, quirks)):
            return _Attempt(faults, FROM_OPERANDS)
        try:
            refuse_too_large(gpus, listing.operations, size)
        except InputError as error:
            return _Attempt(list(error.findings), FROM_OPERANDS)
        program = self._assemble(size, quirks, second_half=False)
        if size.slot < size.chunk and operands.overruns_last_slot(program, gpus, size):
            return _Attempt([rules.BOUNDS.finding("an operation overruns the last slot")])
        if faults := list(matching.unmatched(program, listing)):
            return _Attempt(faults, FROM_DEADLOCK)
        pieces, stalls = progress.run(program)
        if stalls:
            return _Attempt(list(deadlocks.explain(program, stalls, listing)), FROM_RACES)
        order, shared = ordering.settle(Events(program, pieces))
        needs = rivals.needs_of(order, shared)
        starved = progress.starve(program, needs) if needs else {}
        if starved and (stalls := progress.find_hang(program, needs)):
            return _Attempt(list(deadlocks.explain(program, stalls, listing)), FROM_RACES)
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
    ) -> _Attempt:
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
            return _Attempt(findings, RESULT, chain)
        if unfenced := races.unfenced(order, calls):
            findings.append(hazards.unfenced(unfenced))
        wrong, root = self._result(simulations)
        if not self._header.in_place:
            findings += self._overwritten_input(programs[0])
        return _Attempt(findings + wrong, (), chain, root)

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

    def traced_to_quirks(self, attempt: _Attempt, size: Size) -> Iterator[Finding]:
        """An error rests on the quirks without which the proof gets as far, and lacks its fault."""
        operations = self._listing.operations
        suspects = [
            q for q in QUIRKS if any(q.may_touch(each, self._header) for each in operations)
        ]
        trials = [[quirk] for quirk in suspects] + ([suspects] if suspects[1:] else [])
        blamed: dict[Finding, list[Quirk]] = {}
        for mended in trials:
            if len(blamed) == len(attempt.errors):
                break
            without = self.attempt(size, _THE_KERNEL.difference(mended))
            if len(without.left) <= len(attempt.left):
                faults = {fault for each in without.errors for fault in identities_of(each)}
                for error in attempt.errors:
                    if identities_of(error)[0] not in faults:
                        blamed.setdefault(error, mended)
        for finding in attempt.findings:
            headline, *details = finding.message.split("\n")
            notes = [
                f"this rests on the kernel's quirk '{quirk.name}': {quirk.effect}"
                for quirk in blamed.get(finding, ())
            ]
            yield finding._replace(message="\n".join([headline, *notes, *details]))

    def beyond_the_slots(self, sizes: Sizes) -> Iterator[Finding]:
        size = sizes.wrapping()
        if size and sizes.slot is not None and (errors := self.attempt(size, _THE_KERNEL).errors):
            safe = sizes.slot * sizes.chunks_in_message
            cause = f"{errors[0].rule}: {errors[0].message.splitlines()[0]}"
            lines = [
                f"above {message_size(safe)}, a chunk outgrows its slot in scratch, "
                "and the proof fails",
                f"at such a size, {cause}",
                f'"max_message_size": {safe} would be safe',
            ]
            finding = rules.SCRATCH_WRAPS.finding(
                "\n".join(lines), line=errors[0].line, marks=errors[0].marks
            )
            yield finding.identified([Identity("scratch wraps")])
