"""Judging a schedule, as what it says it is or as what the user expects."""

from collections.abc import Iterator, Sequence

from ..._core.findings import EXPECT_FAILED, Finding
from ..._core.format import Options
from . import rules
from .layout import FROM_ROOT, PROVABLE, SHARED_OUT, TO_ROOT, normal_name
from .model import Collective
from .proof.stages import Claim
from .records import Header, byte_range
from .runtimes import LOOSEST


def check(schedule: Collective, expectations: Sequence[Options]) -> Iterator[Finding]:
    header = schedule.header
    stated = normal_name(header.coll)
    yield from schedule._notes
    collectives = dict.fromkeys(
        normal_name(e["collective"]) for e in expectations if "collective" in e
    )
    roots = dict.fromkeys(e["root"] for e in expectations if "root" in e)
    claims = [Claim(name, root) for name in collectives or [None] for root in roots or [None]]
    findings: list[Finding] = []
    for claim in claims:
        if objection := _objection(header, claim):
            findings.append(EXPECT_FAILED.finding(objection, "algo", line=header.line))
        is_as_stated = claim.root is None and claim.collective in (None, stated)
        findings += (
            schedule._proof if objection or is_as_stated else schedule._prove(claim)
        ).findings
    yield from dict.fromkeys(findings)

    if header.coll in LOOSEST.collectives and stated not in PROVABLE and not collectives:
        message = f'the result was not checked: coll="{header.coll}" does not say what it should be'
        yield rules.UNCHECKED.finding(message, "algo", line=header.line)
    least, most = byte_range(header)
    if not header.placements:
        message = "inplace and outofplace are both 0, so races and the result were not checked"
        yield rules.NEVER_CHOSEN.finding(message, "algo", line=header.line).hiding_more()
    elif least == most if schedule._runtime.is_original else least > most > 0:
        message = f"no size lies between minBytes={least} and maxBytes={most}"
        yield rules.NEVER_CHOSEN.finding(message, "algo", line=header.line)


def is_proved(schedule: Collective, findings: Sequence[Finding]) -> bool:
    """These are the findings before any waiver, as a waiver proves nothing."""
    is_open = any(f.severity == "error" or f.rule == rules.UNCHECKED.name for f in findings)
    return bool(schedule.header.placements) and not is_open


def _objection(header: Header, claim: Claim) -> str | None:
    """Why the claim cannot even be tried."""
    stated, n, chunks = normal_name(header.coll), header.ngpus, header.nchunksperloop
    collective = claim.collective or stated
    if stated in PROVABLE and collective != stated:
        return f"expected {collective}, but the schedule says that it is {header.coll}"
    if claim.collective in SHARED_OUT and n > 0 and chunks % n:
        return f"expected {collective}, which cannot share nchunksperloop={chunks} among {n} GPUs"
    if claim.root is not None and collective not in FROM_ROOT + TO_ROOT:
        return f"expected the root {claim.root}, but this collective has none"
    if claim.root is not None and claim.root >= n:
        return f"expected the root {claim.root}, but there are only {n} GPUs"
    if claim != Claim() and not header.placements:
        return "the expected result cannot be proved, as the schedule offers neither placement"
    return None
