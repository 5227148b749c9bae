"""Judging a collective, as what it says it is or as what the user expects."""

from collections.abc import Iterator, Sequence

from ..._core.findings import EXPECT_FAILED, Finding
from ..._core.format import Options
from . import rules
from .layout import FROM_ROOT, TO_ROOT, normal_name
from .model import Collective, Provable
from .modules.model import Module
from .proof.stages import Claim


def check(artifact: Collective, expectations: Sequence[Options]) -> Iterator[Finding]:
    if isinstance(artifact, Module):
        yield from artifact._findings
        return
    assert isinstance(artifact, Provable)
    heading = artifact._heading
    yield from artifact._remarks()
    collectives = dict.fromkeys(
        normal_name(e["collective"]) for e in expectations if "collective" in e
    )
    roots = dict.fromkeys(e["root"] for e in expectations if "root" in e)
    claims = [Claim(name, root) for name in collectives or [None] for root in roots or [None]]
    findings: list[Finding] = []
    for claim in claims:
        if objection := _objection(artifact, claim):
            findings.append(objection)
        is_own_root = claim.root in (None, heading.root)
        is_as_stated = is_own_root and claim.collective in (None, heading.promise)
        findings += (
            artifact._proof if objection or is_as_stated else artifact._prove(claim)
        ).findings
    yield from dict.fromkeys(findings)

    if heading.open_ended and not collectives:
        message = f"the result was not checked: {heading.open_ended} does not say what it should be"
        yield rules.UNCHECKED.finding(message, heading.where, line=heading.line)


def is_proved(artifact: Collective, findings: Sequence[Finding]) -> bool | None:
    """Say whether the proof holds, by the findings before any waiver: a waiver proves nothing."""
    if not isinstance(artifact, Provable):
        return None
    return not any(
        each.severity == "error" or each.hides_more or each.rule == rules.UNCHECKED.name
        for each in findings
    )


def _objection(artifact: Provable, claim: Claim) -> Finding | None:
    """Say why the claim cannot even be tried."""
    heading = artifact._heading
    collective, root = claim.collective or heading.promise, claim.root
    says = f"the {'document' if heading.is_document else 'file'} says that it is"
    key = "goal"
    if heading.promise and collective != heading.promise:
        why = f"expected {collective}, but {says} {heading.collective}"
    elif claim.collective and (misfit := artifact._misfit(claim.collective)):
        why = f"expected {collective}, which {misfit}"
    elif root is not None and collective not in FROM_ROOT + TO_ROOT:
        why = f"expected the root {root}, but this collective has none"
    elif root is not None and heading.root not in (None, root):
        key, why = "root", f"expected the root {root}, but {says} {heading.root}"
    elif root is not None and root >= heading.gpus:
        why = f"expected the root {root}, but there are only {heading.gpus} GPUs"
    elif claim != Claim() and not heading.has_placement:
        why = "the expected result cannot be proved, as the schedule offers neither placement"
    else:
        return None
    pointer = (key,) if heading.is_document else ()
    return EXPECT_FAILED.finding(why, heading.where, line=heading.line, pointer=pointer)
