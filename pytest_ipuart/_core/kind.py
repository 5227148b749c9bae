"""The contract between a kind of artifact and the pipeline."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from .artifact import Artifact
from .figures import Figure
from .findings import Finding, Rule
from .form import Change, Form
from .source import Source

Options = Mapping[str, Any]
A = TypeVar("A", bound=Artifact)


@dataclass(frozen=True, kw_only=True)
class Kind(Generic[A]):
    """One kind of artifact. CONTRIBUTING.md describes each field."""

    name: str
    fixture: str
    facts: tuple[str, ...]
    rules: tuple[Rule, ...]
    recognise: Callable[[Source], bool]
    read: Callable[[Source, Options], A]
    check: Callable[[A, Sequence[Options]], Iterable[Finding]]
    canonical: Callable[[A], Form]
    changes: Callable[[Form, Form], Iterable[Change]] | None = None
    change_names: tuple[str, ...] = ()
    figures: Callable[[A, Sequence[Finding], Form | None], Iterable[Figure]] | None = None
    settings: Mapping[str, Any] | None = None
    expectations: tuple[str, ...] = ()
    unfit_to_replace: Callable[[Form, Form], str | None] | None = None
