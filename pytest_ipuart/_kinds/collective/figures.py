"""A collective in the report: the steps at fault among their neighbours, and the traffic."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._core.figures import Figure, heatmap
from ..._core.findings import Finding
from ..._core.form import Form
from ..._core.groups import group_by
from ..shared.figures import noted
from .model import Collective, Provable
from .modules import figures as of_modules
from .modules.model import Module
from .records import Lane, Step, ToFix
from .rounds import figures as of_rounds
from .rounds.model import Rounds

_MOST_FINDINGS = 8
_MOST_BLOCKS = 12
_CONTEXT = 2


def figures(
    artifact: Collective, findings: Sequence[Finding], golden: Form | None
) -> Iterator[Figure]:
    if isinstance(artifact, Module):
        yield from of_modules.figures(artifact, golden)
        return
    assert isinstance(artifact, Provable)
    marking = [finding for finding in findings if finding.marks]
    if isinstance(artifact, Rounds):
        yield from of_rounds.figures(artifact, marking)
        return
    for number, finding in enumerate(marking[:_MOST_FINDINGS], 1):
        which = f" ({number} of {len(marking):,})" if len(marking) > 1 else ""
        lanes = _lanes(artifact, finding, f"The steps of {finding.rule} at {finding.where}{which}")
        rest = len(marking) - number if number == _MOST_FINDINGS else 0
        yield noted(lanes, f"This is the last drawn; {rest:,} more are not.") if rest else lanes
    yield heatmap("Traffic between GPUs", ("from gpu", "to gpu", "chunks"), artifact._traffic())
    lengths = Counter((step.gpu, step.tb) for step in artifact.steps)
    yield heatmap("Steps of each thread block", ("gpu", "thread block", "steps"), lengths)


def _lanes(artifact: Provable, finding: Finding, title: str) -> Figure:
    named = [mark for mark in finding.marks if isinstance(mark, Step)]
    remedies = {each.step: each.why for each in finding.remedies if isinstance(each, ToFix)}
    by_block = list(group_by([*named, *remedies], lambda step: (step.gpu, step.tb)).values())
    note = "The numbered steps are named in the finding."
    if len(by_block) > _MOST_BLOCKS:
        note += f" {_MOST_BLOCKS} of {len(by_block)} thread blocks are shown."
    lanes = (artifact._lane(first) for first, *_ in by_block[:_MOST_BLOCKS])
    drawn = [_drawn(lane, named, remedies) for lane in lanes]
    return {"type": "lanes", "title": title, "note": note, "lanes": drawn}


def _drawn(lane: Lane, named: list[Step], remedies: Mapping[Step, str]) -> dict[str, Any]:
    marked = {*named, *remedies}
    positions = [at for at, shown in enumerate(lane.steps) if shown.step in marked]
    near = {p for at in positions for p in range(at - _CONTEXT, at + _CONTEXT + 1)}
    first = lane.steps[0].step
    is_one_line = len(lane.steps) > 1 and len({shown.detail for shown in lane.steps}) == 1
    return {
        "title": f"gpu {first.gpu}, tb {first.tb}",
        "subtitle": lane.subtitle,
        "length": len(lane.steps),
        "steps": [
            {
                "position": at,
                "text": shown.title,
                "detail": "" if is_one_line else shown.detail,
                "order": named.index(shown.step) + 1 if shown.step in named else 0,
                "remedy": remedies.get(shown.step, ""),
            }
            for at, shown in enumerate(lane.steps)
            if at in near
        ],
    }
