"""One difference on one GPU, which is what schedules and plans each find in their own way."""

from collections.abc import Hashable
from typing import NamedTuple

from ..._core.facts import Effect
from ..._core.form import Form, Record


class OnGpu(NamedTuple):
    change: str
    gist: str
    """The edit without what differs from one GPU to the next."""
    detail: str = ""
    subjects: tuple[Hashable, ...] = ()
    effect: Effect = "neutral"
    amount: int = 0
    """How many more steps, or waits, there now are."""


def records_by_gpu(form: Form) -> dict[int, list[Record]]:
    """Each GPU's first record has the sizes of its buffers."""
    gpus: dict[int, list[Record]] = {}
    current: list[Record] = []
    for record in form.sections["program"]:
        if "gpu" in record:
            current = gpus.setdefault(record["gpu"], [])
        current.append(record)
    return gpus
