"""The stages of a proof, and the last of them. If one fails, a finding says what is left."""

from collections.abc import Sequence
from typing import NamedTuple

from ...._core.findings import Finding
from ...._core.identity import Identity
from .. import rules
from ..layout import TO_ROOT
from . import results
from .outputs import Outputs
from .values import Computation

_STAGES = ("bounds and messages", "freedom from deadlock", "freedom from races", "the result")
FROM_OPERANDS, FROM_DEADLOCK, FROM_RACES, RESULT = (_STAGES[n:] for n in range(len(_STAGES)))


class Proof(NamedTuple):
    findings: list[Finding]
    longest_chain: int | None = None
    root: int | None = None


class Claim(NamedTuple):
    """What the user expects of the collective."""

    collective: str | None = None
    root: int | None = None


def unproved(stages: Sequence[str], obstacles: Sequence[Finding]) -> Finding:
    names = dict.fromkeys(finding.rule for finding in obstacles)
    message = f"the proof stops at {' and '.join(names)}; not proved: {', '.join(stages)}"
    finding = behind(obstacles, rules.UNPROVED.finding(message, line=obstacles[0].line))
    return finding.identified([Identity(", ".join(stages))]).hiding_more()


def behind(errors: Sequence[Finding], finding: Finding) -> Finding:
    """The finding, to be shown only once these errors are waived or demoted."""
    names = dict.fromkeys(error.rule for error in errors if error.rule != finding.rule)
    return finding._replace(behind=tuple(names))


def prove_result(
    computation: Computation, root: int | None, *, judge_order: bool = True
) -> tuple[list[Finding], int | None]:
    """The findings on a run that is free of races, and the root that fits best if none is given."""
    layout, outputs = computation.memory.layout, Outputs(computation)
    gpus = range(layout.gpus)
    if root is None:
        root = outputs.likeliest_root()
    findings: list[Finding] = []
    if computation.memory.blind_reads:
        with_output = [root] if root is not None and layout.collective in TO_ROOT else gpus
        held = (outputs.held(gpu, at) for gpu in with_output for at in outputs.written(gpu))
        findings += results.uninitialized(computation, filter(None, held))
    if wrong := [output for gpu in gpus for output in outputs.wrong(gpu, root or 0)]:
        rooted = "" if root is None else f"with the root at {computation.wording.member} {root}, "
        found_wrong = results.incomplete(computation, wrong)
        findings += [each._replace(message=rooted + each.message) for each in found_wrong]
    elif judge_order and layout.collective == "allreduce" and layout.gpus > 1:
        findings += results.sum_order(computation, outputs)
    return findings, root
