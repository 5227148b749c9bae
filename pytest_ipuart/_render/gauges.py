"""A kind's artifacts, ranked by its gauge."""

from collections.abc import Iterable
from typing import NamedTuple

from .._core.facts import Gauge
from .._engine.outcome import Checked


class Reading(NamedTuple):
    checked: Checked
    value: int
    cell: int | None


def readings(gauge: Gauge, results: Iterable[Checked]) -> list[Reading]:
    """Of those that have one, the worst first."""
    found = [
        Reading(checked, checked.facts[gauge.fact.name], checked.facts.get(gauge.cell.name))
        for checked in results
        if checked.facts.get(gauge.fact.name) is not None
    ]
    sign = 1 if gauge.fact.worse == "lower" else -1
    return sorted(found, key=lambda reading: (sign * reading.value, reading.checked.name))
