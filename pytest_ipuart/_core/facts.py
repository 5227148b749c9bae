"""Facts: the named figures of an artifact, and the limits that users set on them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import isfinite
from typing import Any, Literal, NamedTuple, TypeGuard

from boltons.dictutils import FrozenDict

from .findings import EXPECT_FAILED, MAKE_IT_KNOWN, Finding
from .identity import Circumstances, Identity, amounts
from .wording import figure

Facts = Mapping[str, Any]
NO_FACTS: Facts = FrozenDict()
Effect = Literal["suspect", "worse", "neutral", "better"]
"""What a difference means for the user. A suspect one is what a compiler's bug looks like."""
RISKIEST_FIRST: tuple[Effect, ...] = ("suspect", "worse", "neutral", "better")


def _no_rest(facts: Facts) -> None:
    return None


class Fact(NamedTuple):
    """The declaration of a fact. Summaries and the report read this, and know no fact by name."""

    name: str
    unit: str = ""
    """What the fact counts, in the singular."""
    worse: Literal["higher", "lower"] | None = None
    adds_up: bool = False
    """Whether its sum over a build means something."""

    # The rest is for the built-in kinds, and is not public.
    is_label: bool = False
    """Whether it names something, as a tile's number does, so that a difference means nothing."""
    is_proved: bool = False
    """Whether it is known only as far as a proof gets, which settings and releases can change."""
    is_zero_worst: bool = False
    """Whether 0 is the worst value, though fewer is otherwise better."""
    leads: bool = False
    """Whether users ask for it first, so that a drift is summed up by it."""
    is_incidental: bool = False
    """Whether it also counts things that mean nothing, so that its move alone is no drift."""
    counts_parts: bool = False
    """Whether it is the number of the file's parts, which each of them only repeats."""
    stands_alone: bool = False
    """Whether no record of the form holds it, so that its move is a change of its own."""
    rest: Callable[[Facts], Any] = _no_rest
    """For a share of a whole, gives what is left. Only a move against that is a loss or a gain."""

    def effect(self, old: Any, new: Any, rests: tuple[Any, Any] = (None, None)) -> Effect:
        """Judge a move. An unknown value is neutral, and so is a table that goes both ways."""
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            effects = {self.effect(old.get(key, 0), new.get(key, 0)) for key in {*old, *new}}
            effects.discard("neutral")
            return effects.pop() if len(effects) == 1 else "neutral"
        if not (self.worse and is_number(old) and is_number(new)) or old == new:
            return "neutral"
        was, now = rests
        if is_number(was) and is_number(now) and (now - was) * (new - old) >= 0:
            return "neutral"
        if self.is_zero_worst and 0 in (old, new):
            return "worse" if new == 0 else "better"
        return "worse" if (new > old) == (self.worse == "higher") else "better"


def is_number(value: Any) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


class Gauge(NamedTuple):
    """The fact by which a kind's artifacts are ranked across a build."""

    fact: Fact
    title: str
    cell: Fact
    """The fact that gives an artifact its place in the report's grid."""
    grid_title: str

    @property
    def extreme(self) -> str:
        """The word for the gauge's worse end: "least" or "most"."""
        return "least" if self.fact.worse == "lower" else "most"


class Part(NamedTuple):
    """A piece of an artifact that must meet limits on its own, such as one compilation."""

    facts: Facts
    where: str = ""
    line: int | None = None
    why_unknown: str = "the file does not say"
    background: str = ""
    why_each_unknown: Mapping[str, str | None] = FrozenDict()
    """Why a fact is unknown, by its name, where `why_unknown` is not the reason."""
    each_background: Mapping[str, str] = FrozenDict()
    """What to add when a fact is beyond a limit, by its name, in place of `background`."""
    peaks: Mapping[str, Sequence[tuple[int, str]]] = FrozenDict()
    """For a fact that is a maximum, the top values with a line each. A `max` lists those above."""
    shared: tuple[str, ...] = ()
    """The facts that are the whole file's, and that each of its parts repeats."""
    as_stated: Facts = NO_FACTS
    """Its facts as the file states them, for a kind that has several parts."""
    circumstances: Circumstances = ()
    """What tells this part's faults from like ones in another part."""
    may_be_higher: Mapping[str, str] = FrozenDict()
    """The facts that are only lower bounds, each with the cause. None of them meets a `max`."""
    may_be_lower: Mapping[str, str] = FrozenDict()
    """The facts that are only upper bounds, each with the cause. None of them meets a `min`."""


def beyond_bounds(
    part: Part, expectation: Mapping[str, Mapping[str, float]], prefix: str = ""
) -> Iterator[Finding]:
    """Report each `min` or `max` that the part does not meet. Facts that it lacks are skipped."""
    for side, words in (("min", "at least"), ("max", "at most")):
        doubts = part.may_be_lower if side == "min" else part.may_be_higher
        for fact, bound in expectation.get(side, {}).items():
            if fact not in part.facts:
                continue
            value, wanted = part.facts[fact], f"should be {words} {figure(bound)}"
            identity = Identity(f"{fact} {wanted}", part.circumstances)
            if value is None:
                why = part.why_each_unknown.get(fact) or part.why_unknown
                finding = unanswered(f"{prefix}{fact} {wanted}, but is unknown: {why}")
            elif not isinstance(value, int | float):
                message = f"{prefix}{fact} {wanted}, but is no number: {figure(value)}"
                finding = EXPECT_FAILED.finding(message)
            elif value >= bound if side == "min" else value <= bound:
                if fact not in doubts:
                    continue
                told = f"the {figure(value)} that was counted does not prove it"
                finding = unanswered(f"{prefix}{fact} {wanted}, but {told}: {doubts[fact]}")
            else:
                above = "\n".join(line for peak, line in part.peaks.get(fact, ()) if peak > bound)
                background = above or part.each_background.get(fact, part.background)
                message = f"{prefix}{fact} is {figure(value)}, and {wanted}\n{background}".strip()
                finding = EXPECT_FAILED.finding(message)
                miss = round(abs(value - bound), 9) if isfinite(bound) else 0
                extent = amounts(missed_by=miss, reasons_for_doubt=int(fact in doubts))
                identity = identity._replace(amounts=extent)
            yield finding._replace(where=part.where, line=part.line).identified([identity])


def unanswered(message: str) -> Finding:
    """Make the failure of an expectation that the file cannot answer."""
    return EXPECT_FAILED.finding(message, cure=MAKE_IT_KNOWN).hiding_more()
