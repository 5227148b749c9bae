"""The list of formats and the list of kinds, with those that other packages add."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from .._core.changes import GENERAL_CHANGES
from .._core.facts import Fact
from .._core.findings import GENERAL_RULES, Rule, UsageError
from .._core.format import Format
from .._core.kind import Kind
from .._core.wording import unknown_name
from .._kinds import alloc, collective, partition, patch
from . import msccl, mscclpp, table, tflite, xla
from .ipu import call_table, dump
from .neutral import alloc as alloc_document
from .neutral import collective as collective_document
from .neutral import partition as partition_document
from .neutral import patch as patch_document
from .neutral.document import DOCUMENT
from .neutral.encoding import by_documents
from .onnxruntime import log, profile, vitis_report
from .xla import hlo

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

T = TypeVar("T")
KINDS_GROUP, FORMATS_GROUP = "pytest_ipuart.kinds", "pytest_ipuart.formats"
BUILT_IN: tuple[Kind[Any], ...] = (alloc.KIND, patch.KIND, collective.KIND, partition.KIND)
# The first format that recognises a file reads it, so the most particular come first. Logs come
# last, as any text may hold one, and only they need a search to the end of the file. Tile
# dumps stand early, as a chip has so many.
FORMATS: tuple[Format[Any], ...] = (
    tflite.FORMAT,
    dump.FORMAT,
    alloc_document.FORMAT,
    patch_document.FORMAT,
    partition_document.FORMAT,
    collective_document.FORMAT,
    xla.FORMAT,
    hlo.FORMAT,
    tflite.C_FORMAT,
    table.FORMAT,
    call_table.FORMAT,
    msccl.FORMAT,
    mscclpp.FORMAT,
    vitis_report.FORMAT,
    profile.FORMAT,
    log.FORMAT,
)


def kinds() -> tuple[Kind[Any], ...]:
    return BUILT_IN + added_kinds()


def kind_named(name: str | None) -> Kind[Any] | None:
    return _kinds_by_name(added_kinds()).get(name)


@cache
def _kinds_by_name(added: tuple[Kind[Any], ...]) -> dict[str | None, Kind[Any]]:
    return {kind.name: kind for kind in BUILT_IN + added}


def formats() -> tuple[Format[Any], ...]:
    """Those that are added come first, so that no built-in one takes the files meant for them."""
    return _formats_with(added_kinds())


def format_named(kind: str | None, name: str | None) -> Format[Any] | None:
    return next((each for each in formats() if (each.kind, each.name) == (kind, name)), None)


def facts_of_format(kind: str | None, name: str | None) -> Collection[str]:
    """The facts that a file of this format can have."""
    of_kind, found = kind_named(kind), format_named(kind, name)
    return (found and found.facts) or (of_kind.declared_facts if of_kind else ())


def facts_of_spare_files() -> set[str]:
    """The facts of the formats that skip a file which they could read."""
    return {fact for each in formats() if each.spares for fact in each.facts or ()}


@cache
def _formats_with(added: tuple[Kind[Any], ...]) -> tuple[Format[Any], ...]:
    found = [each for kind in added for each in kind.own_formats]
    of_documents = {each.kind: each for each in FORMATS if each.name == DOCUMENT}
    for source, own in _loaded(FORMATS_GROUP, Format):
        if own.kind not in (known := _kinds_by_name(added)):
            raise UsageError(f"{source} has an {unknown_name('kind', own.kind, map(str, known))}")
        if own.name in ("", *(each.name for each in (*found, *FORMATS) if each.kind == own.kind)):
            raise UsageError(f"{source} needs a name that no other format of its kind has")
        found.append(by_documents(own, of_documents[own.kind]) if own.kind in of_documents else own)
    return (*found, *FORMATS)


def fact_of(kind_name: str | None, name: str) -> Fact:
    """Return a kind's declaration of a fact, or a plain one if no installed kind has it."""
    kind = kind_named(kind_name)
    return kind.declared_facts.get(name, Fact(name)) if kind else Fact(name)


def change_names() -> list[str]:
    return [*GENERAL_CHANGES, *(name for kind in kinds() for name in kind.change_names)]


def rules() -> Iterator[Rule]:
    yield from GENERAL_RULES
    for kind in kinds():
        yield from kind.rules


def rule_named(name: str) -> Rule | None:
    return next((rule for rule in rules() if rule.name == name), None)


@cache
def added_entries() -> "list[EntryPoint]":
    from importlib.metadata import entry_points

    installed = entry_points()
    found = [*installed.select(group=KINDS_GROUP), *installed.select(group=FORMATS_GROUP)]
    return sorted(found, key=lambda entry: entry.name)


@cache
def added_kinds() -> tuple[Kind[Any], ...]:
    found = list(BUILT_IN)
    for source, kind in _loaded(KINDS_GROUP, Kind):
        if not kind.own_formats:
            raise UsageError(f"{source} needs `formats`, or both `recognise` and `read`")
        if any(kind.name == other.name or kind.fixture == other.fixture for other in found):
            raise UsageError(f"{source} has the name or the fixture of another kind")
        found.append(kind)
    return tuple(found[len(BUILT_IN) :])


def _loaded(group: str, wanted: type[T]) -> Iterator[tuple[str, T]]:
    """Load a group's entry points. Each comes with the words that name it in a message."""
    for entry in (each for each in added_entries() if each.group == group):
        source = f"the entry point '{entry.name}' ({entry.value})"
        try:
            found = entry.load()
        except Exception as error:
            raise UsageError(
                f"{source} cannot be loaded: {error!r}; fix or uninstall it"
            ) from error
        if not isinstance(found, wanted):
            raise UsageError(f"{source} is not a pytest_ipuart.extend.{wanted.__name__}")
        yield source, found
