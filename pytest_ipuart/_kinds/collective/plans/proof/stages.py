"""The proof of a plan, stage by stage."""

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache, partial
from typing import NamedTuple

from ....._core.findings import LIMIT, Finding, InputError, Rule, identities_of
from ....._core.identity import Identity
from ....._core.wording import count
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
from . import (
    assumptions,
    deadlocks,
    matching,
    operands,
    ordering,
    progress,
    races,
    rivals,
    structure,
)
from .events import Events
from .growth import Growth
from .hazards import Hazards
from .ordering import Order
from .program import Assembler, Counter, Program, lay_out
from .quirks import QUIRKS, THE_KERNEL, Quirk
from .reach import Pair
from .simulation import Simulation, simulate
from .sizing import Size, Sizes, refuse_too_large

_BLAME = "this rests on the kernel's quirk"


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
    findings += assumptions.broken(header, gpus, listing, sizes, max_bytes)
    growth = Growth(header, gpus, listing.operations, sizes)
    prover = _Prover(header, gpus, listing, claim, sizes)
    attempt = prover.at_ordinary_sizes(growth.ordinary_up_to)
    findings += attempt.findings
    if attempt.left:
        findings.append(unproved(attempt.left, attempt.errors))
    elif not attempt.errors:
        findings += prover.at_larger_sizes(growth)
    elif growth.ordinary_up_to < sizes.largest:
        findings.append(unproved(["larger messages"], attempt.errors))
    return Proof(findings, attempt.longest_chain, attempt.root)


class _Prover:
    def __init__(
        self, header: Header, gpus: Sequence[Gpu], listing: Listing, claim: Claim, sizes: Sizes
    ) -> None:
        self._header, self._gpus, self._listing = header, gpus, listing
        self._claim, self._sizes = claim, sizes
        self._out_of_bounds = cache(partial(operands.out_of_bounds, header, gpus, listing, sizes))

    def at_ordinary_sizes(self, room: int) -> _Attempt:
        """The facts are those of the usual size. The faults are those of the first that has any."""
        size = self._sizes.usual(room)
        attempt, others = self._traced_to_quirks(size), self._sizes.others(size, room)
        if attempt.errors and others and not self._sizes.stands_for_admitted(size):
            attempt = self._traced_to_quirks(others.pop(0))
        for other in () if attempt.errors else others:
            if errors := (failed := self._traced_to_quirks(other)).errors:
                turns = count(max(map(other.turns, self._sizes.pipelines)), "turn")
                when = f"in messages of {turns}, such as with chunks of {other.chunk:,} bytes"
                errors = [each._replace(message=f"{when}, {each.message}") for each in errors]
                return attempt._replace(findings=attempt.findings + errors, left=failed.left)
        return attempt

    def at_larger_sizes(self, growth: Growth) -> list[Finding]:
        """The first fault that a growing message meets, or the first doubt."""
        for above, size in growth.trials():
            if isinstance(size, str):
                return [self._doubt(above, size)]
            if errors := self._traced_to_quirks(size).errors:
                cause, *details = errors[0].message.split("\n")
                if errors[0].rule in (LIMIT.name, rules.UNPROVED.name):
                    return [self._doubt(above, cause)]
                lines = [
                    "scratch wraps round or outgrows its slots, and the plan fails",
                    f"at such a size, {errors[0].rule}: {cause}",
                    *(line for line in details if line.startswith(_BLAME)),
                ]
                finding = self._unsafe(rules.SCRATCH_WRAPS, above, "\n".join(lines))
                finding = finding._replace(line=errors[0].line, marks=errors[0].marks)
                return [finding.identified([Identity("scratch wraps")])]
        if not (ceiling := growth.ceiling):
            return []
        cited = self._listing.cite(ceiling.operation)
        finding = self._unsafe(rules.SCRATCH_WRAPS, ceiling.chunk, f"{ceiling.cause}\nat {cited}")
        finding = finding._replace(line=cited.step.line, marks=(cited.step,))
        return [finding.identified([Identity(ceiling.sort)])]

    def _doubt(self, chunk: int, why: str) -> Finding:
        finding = self._unsafe(rules.UNPROVED, chunk, f"the plan is not proved: {why}")
        return finding.identified([Identity("larger messages")]).hiding_more()

    def _unsafe(self, rule: Rule, chunk: int, why: str) -> Finding:
        """A finding on the messages whose chunks are larger than this."""
        sizes, safe = self._sizes, min(chunk, self._sizes.addressable)
        lines = [f"above {message_size(chunk * sizes.chunks_in_message)}, {why}"]
        if safe < chunk:
            lines.append("the runtime's offsets of 32 bits give out at a smaller size still")
        if safe < sizes.least:
            cure = "No size in its byte range is proved. Change the plan, or lower both limits."
            return rule.finding("\n".join(lines), cure=cure)
        lines.append(f'"max_message_size": {safe * sizes.chunks_in_message} would be safe')
        return rule.finding("\n".join(lines), cure=rules.SCRATCH_WRAPS.cure)

    def _attempt(self, size: Size, quirks: frozenset[Quirk]) -> _Attempt:
        gpus, listing = self._gpus, self._listing
        if faults := self._out_of_bounds(quirks):
            return _Attempt(faults, FROM_OPERANDS)
        try:
            refuse_too_large(gpus, listing.operations, size)
        except InputError as error:
            return _Attempt(list(error.findings), FROM_OPERANDS)
        program = self._assemble(size, quirks, second_half=False)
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

    def _traced_to_quirks(self, size: Size) -> _Attempt:
        """An error rests on the quirks without which the proof gets as far, and lacks its fault."""
        attempt, operations = self._attempt(size, THE_KERNEL), self._listing.operations
        if not attempt.errors:
            return attempt
        suspects = [
            q for q in QUIRKS if any(q.may_touch(each, self._header) for each in operations)
        ]
        trials = [[quirk] for quirk in suspects] + ([suspects] if suspects[1:] else [])
        blamed: dict[Finding, list[Quirk]] = {}
        for mended in trials:
            if len(blamed) == len(attempt.errors):
                break
            without = self._attempt(size, THE_KERNEL.difference(mended))
            if len(without.left) <= len(attempt.left):
                faults = {fault for each in without.errors for fault in identities_of(each)}
                for error in attempt.errors:
                    if identities_of(error)[0] not in faults:
                        blamed.setdefault(error, mended)

        def with_blame(finding: Finding) -> Finding:
            headline, *details = finding.message.split("\n")
            notes = [f"{_BLAME} '{q.name}': {q.effect}" for q in blamed.get(finding, ())]
            return finding._replace(message="\n".join([headline, *notes, *details]))

        return attempt._replace(findings=list(map(with_blame, attempt.findings)))
