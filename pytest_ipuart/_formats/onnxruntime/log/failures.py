"""Giving each failure of a provider to its compilation."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ...._kinds.partition.providers import CPU_PROVIDER, VITIS_PROVIDER, provider
from ...._kinds.partition.records import Failure
from ..document import Document, position_around
from .errors import Error
from .events import Event, Lost, Placed

_MOST_FAILURES = 100


def add_losses(events: Iterable[Event], compilations: Sequence[Document]) -> None:
    """Add the failures of known wording to compilations that Vitis AI's messages set apart."""
    for line, _, _, content in events:
        if isinstance(content, Lost):
            is_for_next = content.is_at_loading and not content.is_retry
            compilation = _compilation(line, compilations, is_for_next=is_for_next)
            compilation["failures"] += [each._asdict() for each in content.failures]


def add_errors(events: Sequence[Event], compilations: Sequence[Document]) -> None:
    """Add the errors of no known wording. A failure that is told in several ways counts once."""
    holders_of = _holders(events)
    errors = [
        (line, settled)
        for line, _, _, content in events
        if isinstance(content, Error) and (settled := _with_holder(content, holders_of))
    ]
    last_loss: dict[str | None, int] = {}
    for line, _, _, content in events:
        if isinstance(content, Lost):
            names = (None, *(failure.provider for failure in content.failures))
            last_loss |= dict.fromkeys(names, line)
    for line, error in sorted(errors, key=lambda each: not each[1].providers):
        compilation = _compilation(line, compilations, is_for_next=error.is_at_loading)
        is_placed = bool(compilation["providers"] or compilation["devices"])
        if error.sort in ("exception", "refusal") and is_placed:
            continue
        for name in [*error.providers] or (None,):
            if line < last_loss.get(name, 0) or _is_told(name, error, compilation):
                continue
            if error.sort in ("failure", "exception"):
                compilation["failures"].append(Failure(name, error.cause, line)._asdict())
            elif not compilation["unrecognized"]:
                compilation["unrecognized"].append({"text": error.cause, "line": line})


def _compilation(line: int, compilations: Sequence[Document], *, is_for_next: bool) -> Document:
    """Find the compilation that a failure on this line belongs to.

    Providers load before their session logs anything, so a failure to load is the next one's.
    """
    at = position_around(line, compilations)
    if is_for_next and compilations[at]["line"] < line:
        at = min(at + 1, len(compilations) - 1)
    return compilations[at]


def _is_told(name: str | None, error: Error, compilation: Document) -> bool:
    """Whether the compilation has this failure already. Vitis AI logs errors around a fatal.

    A node that fails is a failure of its own, even if its provider has failed before.
    """
    if name and error.node and len(compilation["failures"]) < _MOST_FAILURES:
        return any(each["text"] == error.cause for each in compilation["failures"])
    if compilation["fatals"] and name in (None, VITIS_PROVIDER) and not error.node:
        return True
    return any(name in (None, each["provider"]) for each in compilation["failures"])


def _holders(events: Sequence[Event]) -> Callable[[tuple[str, str]], set[str]]:
    """Make a look-up of the providers that may hold a failed node, in any session of the log."""
    listed, of_all = defaultdict[tuple[str, ...], set[str]](set), set()
    failed = {e.content.node for e in events if isinstance(e.content, Error)}
    for *_, content in events:
        if isinstance(content, Placed):
            if content.nodes is None and not provider(content.provider).compiles:
                of_all.add(content.provider)
            for node in content.nodes or ():
                if (key := (node.type, "".join(node.name.split()))) in failed:
                    listed[key].add(node.provider)
    return lambda node: listed.get(node, set()) | of_all


def _with_holder(error: Error, holders_of: Callable[[tuple[str, str]], set[str]]) -> Error | None:
    """Blame the provider that holds a failed node. One on the CPU is no provider's failure."""
    if error.providers or not error.node or len(holders := holders_of(error.node)) != 1:
        return error
    if CPU_PROVIDER in holders:
        return None
    return error._replace(sort="failure", providers=list(holders))
