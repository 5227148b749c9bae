"""Facts: the named figures of an artifact, and the limits that users set on them."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from boltons.dictutils import FrozenDict

from .findings import EXPECT_FAILED, Finding
from .wording import figure

Facts = Mapping[str, Any]
NO_FACTS: Facts = FrozenDict()


class Fact(NamedTuple):
    """The declaration of a fact. Summaries and the report read this, and know no fact by name."""

    name: str
    unit: str = ""
    """What it counts, in the singular."""
    worse: Literal["higher", "lower"] | None = None
    is_label: bool = False
    """Whether it names something, as a tile's number does, so that a difference means nothing."""
    is_proved: bool = False
    """Whether it is known only as far as a proof gets, which settings and releases can change."""


class Gauge(NamedTuple):
    """The fact by which a kind's artifacts are ranked across a build."""

    fact: Fact
    title: str
    cell: Fact
    """The fact that gives an artifact its place in the report's grid."""
    grid_title: str

    @property
    def extreme(self) -> str:
        """The word for its worse end."""
        return "least" if self.fact.worse == "lower" else "most"


class Part(NamedTuple):
    """A piece of an artifact that must meet limits on its own, such as one compilation."""

    facts: Facts
    where: str = ""
    line: int | None = None
    why_unknown: str = "the file does not tell"
    background: str = ""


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
