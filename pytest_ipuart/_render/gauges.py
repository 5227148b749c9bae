"""Each kind's artifacts, ranked by its gauge."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .. import _formats
from .._core.facts import Gauge
from .._policy.verdict import Checked
from .._run.outcome import Outcome


class Reading(NamedTuple):
    checked: Checked
    value: int
    cell: int | None


class Ranking(NamedTuple):
    gauge: Gauge
    readings: list[Reading]
    """One for each artifact that has the gauge's fact, with the worst first."""


def rankings(outcome: Outcome) -> Iterator[Ranking]:
    """Yield a ranking for each kind that has a gauge, and an artifact with a reading on it."""
    for kind in _formats.kinds():
        of_kind = (checked for checked in outcome.checked if checked.kind == kind.name)
        if kind.gauge and (readings := _readings(kind.gauge, of_kind)):
            yield Ranking(kind.gauge, readings)


def _readings(gauge: Gauge, results: Iterable[Checked]) -> list[Reading]:
    found = [
        Reading(checked, checked.facts[gauge.fact.name], checked.facts.get(gauge.cell.name))
        for checked in results
        if checked.facts.get(gauge.fact.name) is not None
    ]
    sign = 1 if gauge.fact.worse == "lower" else -1
    return sorted(found, key=lambda reading: (sign * reading.value, reading.checked.name))
