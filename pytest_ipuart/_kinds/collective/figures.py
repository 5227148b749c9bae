"""A collective in the report: the steps at fault among their neighbours, and the traffic."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..._core.figures import Figure, heatmap
from ..._core.findings import Finding
from ..._core.form import Form
from ..._core.groups import group_by
from .model import Collective
from .records import Lane, Step

_MOST_FINDINGS = 5
_MOST_BLOCKS = 12
_CONTEXT = 2


def figures(
    artifact: Collective, findings: Sequence[Finding], golden: Form | None
) -> Iterator[Figure]:
    for finding in [finding for finding in findings if finding.marks][:_MOST_FINDINGS]:
        steps = [mark for mark in finding.marks if isinstance(mark, Step)]
        by_block = list(group_by(steps, lambda step: (step.gpu, step.tb)).values())
        note = "Numbered steps are those that the finding names."
        if len(by_block) > _MOST_BLOCKS:
            note += f" {_MOST_BLOCKS} of {len(by_block)} thread blocks are shown."
        yield {
            "type": "lanes",
            "title": f"The steps of {finding.rule}",
            "note": note,
            "lanes": [_drawn(artifact._lane(own[0]), steps) for own in by_block[:_MOST_BLOCKS]],
        }
    yield heatmap("Traffic between GPUs", ("from gpu", "to gpu", "chunks"), artifact._traffic())


def _drawn(lane: Lane, marked: list[Step]) -> dict[str, Any]:
    positions = [at for at, shown in enumerate(lane.steps) if shown.step in marked]
    near = {p for at in positions for p in range(at - _CONTEXT, at + _CONTEXT + 1)}
    first = lane.steps[0].step
    return {
        "title": f"gpu {first.gpu}, tb {first.tb}",
        "subtitle": lane.subtitle,
        "steps": [
            [shown.title, shown.detail, marked.index(shown.step) + 1 if at in positions else 0]
            for at, shown in enumerate(lane.steps)
            if at in near
        ],
    }
