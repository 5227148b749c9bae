"""Least and greatest values for facts."""

from collections.abc import Iterator, Mapping

from .artifact import Part
from .findings import EXPECT_FAILED, Finding
from .wording import figure


def beyond_bounds(part: Part, expectation: Mapping[str, Mapping[str, float]]) -> Iterator[Finding]:
    """Bounds on facts that this kind does not have are for other kinds, and are passed over."""
    for side, words in (("min", "at least"), ("max", "at most")):
        for fact, bound in expectation.get(side, {}).items():
            if fact not in part.facts:
                continue
            value, wanted = part.facts[fact], f"should be {words} {figure(bound)}"
            if value is None:
                message = f"{fact} {wanted}, but is unknown: {part.why_unknown}"
            elif not isinstance(value, int | float):
                message = f"{fact} {wanted}, but is no number: {figure(value)}"
            elif value >= bound if side == "min" else value <= bound:
                continue
            else:
                message = f"{fact} is {figure(value)}, and {wanted}\n{part.background}".strip()
            yield EXPECT_FAILED.finding(message, part.where, line=part.line)
