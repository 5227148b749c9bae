"""A schedule in the report: the steps at fault among their neighbours, and the traffic."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..._core.figures import Figure, heatmap
from ..._core.findings import Finding
from ..._core.form import Form
from ..._core.groups import group_by
from .model import Collective
from .records import Step, operation

_MOST_FINDINGS = 5
_MOST_BLOCKS = 12
_CONTEXT = 2


def figures(
    schedule: Collective, findings: Sequence[Finding], golden: Form | None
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
            "lanes": [_lane(schedule, marked, steps) for marked in by_block[:_MOST_BLOCKS]],
        }
    yield heatmap("Traffic between GPUs", ("from gpu", "to gpu", "chunks"), schedule._traffic)


def _lane(schedule: Collective, marked: list[Step], all_marked: list[Step]) -> dict[str, Any]:
    block = next(
        b
        for gpu in schedule.gpus
        for b in gpu.blocks
        if (b.gpu, b.id) == (marked[0].gpu, marked[0].tb) and marked[0] in b.steps
    )
    positions = [position for position, step in enumerate(block.steps) if step in marked]
    near = {
        p for position in positions for p in range(position - _CONTEXT, position + _CONTEXT + 1)
    }
    peers = [
        f"{verb} gpu {peer}"
        for verb, peer in (("to", block.send), ("from", block.recv))
        if peer >= 0
    ]
    return {
        "title": f"gpu {block.gpu}, tb {block.id}",
        "subtitle": ", ".join([*peers, f"channel {block.chan}"]),
        "steps": [
            [
                f"step {step.s}: {operation(step)}",
                f"line {step.line}"
                + (f", after tb {step.depid} step {step.deps}" if step.depid >= 0 else "")
                + (", signals" if step.hasdep else ""),
                all_marked.index(step) + 1 if position in positions else 0,
            ]
            for position, step in enumerate(block.steps)
            if position in near
        ],
    }
