"""The table of kinds: the four built in, then those that other packages register."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from .._core.facts import Fact, Facts
from .._core.findings import GENERAL_RULES, Rule, UsageError
from .._core.format import Format
from .._core.kind import Kind
from . import alloc, collective, partition, patch

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINT_GROUP = "pytest_ipuart.kinds"
# Logs come last: any text may hold one, so only they need a search to the end.
BUILT_IN: tuple[Kind[Any], ...] = (alloc.KIND, patch.KIND, collective.KIND, partition.KIND)


def kinds() -> tuple[Kind[Any], ...]:
    return BUILT_IN + added_kinds()


def kind_named(name: str | None) -> Kind[Any] | None:
    return next((kind for kind in kinds() if kind.name == name), None)


def formats() -> tuple[Format[Any], ...]:
    return _formats_with(added_kinds())


@cache
def _formats_with(added: tuple[Kind[Any], ...]) -> tuple[Format[Any], ...]:
    return tuple(format_ for kind in BUILT_IN + added for format_ in kind.all_formats)


def fact_named(name: str) -> Fact:
    """A golden may hold a fact that no installed kind declares."""
    declared = (kind.declared_facts[name] for kind in kinds() if name in kind.declared_facts)
    return next(declared, Fact(name))


def is_cut_short(facts: Facts) -> bool:
    return any(value is True and fact_named(name).says_cut_short for name, value in facts.items())


def rules() -> Iterator[Rule]:
    yield from GENERAL_RULES
    for kind in kinds():
        yield from kind.rules


def rule_named(name: str) -> Rule | None:
    return next((rule for rule in rules() if rule.name == name), None)


@cache
def added_entries() -> "list[EntryPoint]":
    from importlib.metadata import entry_points

    return sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name)


@cache
def added_kinds() -> tuple[Kind[Any], ...]:
    found = list(BUILT_IN)
    for entry in added_entries():
        source = f"the entry point '{entry.name}' ({entry.value})"
        try:
            kind = entry.load()
        except Exception as error:
            raise UsageError(
                f"{source} cannot be loaded: {error!r}; mend or uninstall it"
            ) from error
        if not isinstance(kind, Kind):
            raise UsageError(f"{source} is not a pytest_ipuart.extend.Kind")
        if any(kind.name == other.name or kind.fixture == other.fixture for other in found):
            raise UsageError(f"{source} has the name or the fixture of another kind")
        found.append(kind)
    return tuple(found[len(BUILT_IN) :])
