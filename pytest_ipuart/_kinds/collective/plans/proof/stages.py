"""The proof of a plan: its structure, and then the sizes that stand for all that it admits."""

from collections.abc import Sequence

from ....._core.findings import LIMIT, Finding, Rule
from ....._core.identity import Identity, amounts
from ....._core.wording import count
from ... import rules
from ...proof.stages import FROM_OPERANDS, Claim, Proof, unproved
from ...records import message_size
from ..records import Flaw, Gpu, Header
from ..wording import Listing
from . import assumptions, structure
from .growth import Growth
from .prover import BLAME, Attempt, Prover
from .sizing import Sizes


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
    prover = Prover(header, gpus, listing, claim, sizes)
    attempt = _at_ordinary_sizes(prover, sizes, growth.ordinary_up_to)
    findings += attempt.findings
    if attempt.left:
        findings.append(unproved(attempt.left, attempt.errors))
    elif not attempt.errors:
        findings += _at_larger_sizes(prover, sizes, growth, listing)
    elif growth.ordinary_up_to < sizes.largest:
        findings.append(unproved(["larger messages"], attempt.errors))
    return Proof(findings, attempt.longest_chain, attempt.root)


def _at_ordinary_sizes(prover: Prover, sizes: Sizes, room: int) -> Attempt:
    """The facts are those of the usual size. The faults are those of the first that has any."""
    size = sizes.usual(room)
    attempt, others = prover.attempt(size), sizes.others(size, room)
    if attempt.errors and others and not sizes.stands_for_admitted(size):
        attempt = prover.attempt(others.pop(0))
    for other in () if attempt.errors else others:
        if errors := (failed := prover.attempt(other)).errors:
            turns = count(max(map(other.turns, sizes.pipelines)), "turn")
            when = f"in messages of {turns}, such as with chunks of {other.chunk:,} bytes"
            errors = [each._replace(message=f"{when}, {each.message}") for each in errors]
            return attempt._replace(findings=attempt.findings + errors, left=failed.left)
    return attempt


def _at_larger_sizes(
    prover: Prover, sizes: Sizes, growth: Growth, listing: Listing
) -> list[Finding]:
    """The first fault that a growing message meets, or the first doubt."""
    for above, size in growth.trials():
        if isinstance(size, str):
            return [_doubt(sizes, above, size)]
        if errors := prover.attempt(size).errors:
            cause, *details = errors[0].message.split("\n")
            if errors[0].rule in (LIMIT.name, rules.UNPROVED.name):
                return [_doubt(sizes, above, cause)]
            lines = [
                "scratch wraps round or outgrows its slots, and the plan fails",
                f"at such a size, {errors[0].rule}: {cause}",
                *(line for line in details if line.startswith(BLAME)),
            ]
            finding = _unsafe(sizes, rules.SCRATCH_WRAPS, above, "\n".join(lines))
            finding = finding._replace(line=errors[0].line, marks=errors[0].marks)
            return [finding.identified([_wrapping("scratch wraps", sizes, above)])]
    if not (ceiling := growth.ceiling):
        return []
    cited = listing.cite(ceiling.operation)
    finding = _unsafe(sizes, rules.SCRATCH_WRAPS, ceiling.chunk, f"{ceiling.cause}\nat {cited}")
    finding = finding._replace(line=cited.step.line, marks=(cited.step,))
    return [finding.identified([_wrapping(ceiling.sort, sizes, ceiling.chunk)])]


def _wrapping(what: str, sizes: Sizes, safe_chunk: int) -> Identity:
    return Identity(what, amounts=amounts(unsafe_sizes=sizes.largest - safe_chunk))


def _doubt(sizes: Sizes, chunk: int, why: str) -> Finding:
    finding = _unsafe(sizes, rules.UNPROVED, chunk, f"the plan is not proved: {why}")
    return finding.identified([Identity("larger messages")]).hiding_more()


def _unsafe(sizes: Sizes, rule: Rule, chunk: int, why: str) -> Finding:
    """A finding on the messages whose chunks are larger than this."""
    safe = min(chunk, sizes.addressable)
    lines = [f"above {message_size(chunk * sizes.chunks_in_message)}, {why}"]
    if safe < chunk:
        lines.append("the runtime's offsets of 32 bits give out at a smaller size still")
    if safe < sizes.least:
        cure = "No size in its byte range is proved. Change the plan, or lower both limits."
        return rule.finding("\n".join(lines), cure=cure)
    lines.append(f'"max_message_size": {safe * sizes.chunks_in_message} would be safe')
    return rule.finding("\n".join(lines), cure=rules.SCRATCH_WRAPS.cure)
