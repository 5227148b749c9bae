"""The contract between a kind of artifact and the engine."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple

from .artifact import define_meaning
from .changes import Change
from .facts import Fact, Facts, Gauge
from .figures import Figure
from .findings import Finding, JsonPath, Rule
from .form import Form
from .format import A, Format, Options
from .jsontext import encode_for_digest
from .source import Source

Locate = Callable[[Collection[JsonPath]], Mapping[JsonPath, int]]
"""Gives the line of each of these places in the artifact's JSON."""


class Across(NamedTuple):
    """A rule between an artifact and those of another kind in its folder.

    It sees footprints only, never a file or a model.
    """

    kind: str
    gather: Callable[[Mapping[str, Any]], Any]
    """Arranges the other kind's footprints, given by file name. It runs once for a folder."""
    check: Callable[[Any, Any], Iterable[Finding]]
    """Checks one artifact's own footprint against what `gather` returned."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Kind(Generic[A]):
    """One kind of artifact. CONTRIBUTING.md describes each public field."""

    name: str
    fixture: str
    facts: tuple[str | Fact, ...]
    rules: tuple[Rule, ...]
    recognise: Callable[[Source], bool] | None = None
    read: Callable[[Source, Options], A] | None = None
    formats: Sequence[Format[A]] = ()
    check: Callable[[A, Sequence[Options]], Iterable[Finding]]
    canonical: Callable[[A], Form]
    changes: Callable[[Form, Form], Iterable[Change]] | None = None
    change_names: tuple[str, ...] = ()
    figures: Callable[[A, Sequence[Finding], Form | None], Iterable[Figure]] | None = None
    settings: Mapping[str, Any] | None = None
    expectations: tuple[str, ...] = ()
    unfit_to_replace: Callable[[Form, Form], str | None] | None = None

    # The rest is for the built-in kinds, and is not public.
    settings_faults: Callable[[Options], Iterable[tuple[str, str]]] | None = None
    """Lists the faults in the kind's settings that a schema cannot find: each key, and why."""
    limits: tuple[str, ...] = ()
    """The keys of its settings that are limits, and so fail a build in which nothing has them."""
    quotes_text: bool = False
    """Whether its form quotes free text, in which secrets must be masked."""
    gauge: Gauge | None = None
    footprint: Callable[[A, Locate], Any] | None = None
    """Returns all that a rule across artifacts needs of this one, as data that JSON can hold."""
    across: Across | None = None
    parts: Callable[[Form], Mapping[str, Facts]] | None = None
    """Returns the facts of each part by its name, if a form has several and describes only one."""
    is_proved: Callable[[A, Sequence[Finding]], bool | None] | None = None
    """Says whether these findings leave nothing open, or gives None if the check is no proof."""
    cut_short_fact: str | None = None
    """The fact that is true, or not 0, if the other facts describe only a part of the whole."""

    def __post_init__(self) -> None:
        if bool(self.recognise) != bool(self.read):
            raise TypeError(f"the kind '{self.name}' needs both `recognise` and `read`")
        for fact in self.declared_facts.values():
            if fact.worse not in ("higher", "lower", None):
                raise ValueError(f"`worse` of the fact '{fact.name}' must be 'higher' or 'lower'")
        define_meaning(self.name, lambda artifact: self.meaning_of(self.canonical(artifact)))

    def meaning_of(self, form: Form) -> bytes:
        """Encode a form, less the facts that can differ while the records agree."""
        unsure = {f.name for f in self.declared_facts.values() if f.is_proved or f.is_incidental}
        sure = {name: value for name, value in form.facts.items() if name not in unsure}
        return encode_for_digest([sure, dict(form.sections)])

    @property
    def own_formats(self) -> list[Format[A]]:
        """The formats that an added kind brings. Those of the built-in kinds are in `_formats`."""
        stated = list(self.formats)
        if self.recognise and self.read:
            stated.insert(0, Format(recognise=self.recognise, read=self.read))
        return [replace(each, name=each.name or self.name, kind=self.name) for each in stated]

    @cached_property
    def declared_facts(self) -> Mapping[str, Fact]:
        facts = (Fact(fact) if isinstance(fact, str) else fact for fact in self.facts)
        return {fact.name: fact for fact in facts}
