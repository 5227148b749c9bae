"""From a log's messages to what ONNX Runtime says about its providers."""

from collections.abc import Hashable, Iterator, Sequence
from sys import intern
from typing import NamedTuple

from ...._kinds.partition.providers import full_name
from ...._kinds.partition.records import Failure, Node
from ..counting import Capability
from . import printed
from .errors import Error, error_at, start_of_error
from .runtime_wordings import (
    EXCEPTION,
    LISTED_NODE,
    LOADER,
    NODE,
    REMOVED,
    UNIT_NODE,
    UNIT_REASON,
    WORDINGS,
    failure_within,
)
from .stamps import MOST_QUOTED, Message, is_mention
from .wording import Understood

_QNN = full_name("QNN")


class Lost(NamedTuple):
    """A message that one or more providers failed."""

    failures: Sequence[Failure]
    wording: Hashable
    """A key that messages of one sort share. A session logs each sort once for a provider."""
    is_at_loading: bool
    left: Sequence[str] | None = None
    is_retry: bool = False
    """Whether the session tried again with ``left``; if not, that is all that the package has."""
    is_echo: bool = False
    """Whether this is an exception's text, which may repeat what was logged."""
    is_on_providers_cpu: bool = False


class Refused(NamedTuple):
    nodes: Sequence[Node]
    reason: str = ""


class KeptOnCpu(NamedTuple):
    name: str
    reason: str


class Placed(NamedTuple):
    provider: str
    number: int
    nodes: Sequence[Node] | None
    """The provider's nodes, or None if it has all of them, as the log then lists none."""
    last_line: int


class Mark(NamedTuple):
    """A message that says only that something happened, such as the start of a session."""

    event: str


class Chosen(NamedTuple):
    """The device that a provider uses from here on, as the provider names it."""

    provider: str
    device: str


class Optimised(NamedTuple):
    optimiser: str
    has_changed_graph: bool


class Unrecognized(NamedTuple):
    """A message of a known wording, whose numbers make no sense."""

    message: Message


Content = (
    Lost
    | Error
    | Capability
    | Refused
    | KeptOnCpu
    | Placed
    | Mark
    | Chosen
    | Optimised
    | Unrecognized
)


class Event(NamedTuple):
    """What a message means. Its text is left behind, as a log can have very many."""

    line: int
    logger: str
    level: str
    content: Content


def events(messages: Sequence[Message]) -> Iterator[Event]:
    index = 0
    while index < len(messages):
        message, length = messages[index], 1
        content: Content | None
        if known := WORDINGS.understand(message.text):
            content = _content(messages, index, known)
        elif loss := printed.loss_at(messages, index):
            content, length = _printed(loss, message), loss.length
        else:
            content = _within_error(message) or _relayed(message) or error_at(messages, index)
        if content is not None:
            yield Event(message.line, message.logger, message.level, content)
        index += length


def is_evidence(event: Event) -> bool:
    """Whether this alone shows that the file is a partition log."""
    match event.content:
        case Chosen() | Optimised() | Mark(event="start" | "made"):
            return False
        case Mark(event="placements"):
            return event.logger == "ort"
        case Error(sort=sort):
            return sort == "failure"
    return True


def _content(messages: Sequence[Message], index: int, known: Understood) -> Content | None:
    message, (wording, fields) = messages[index], known
    word = fields.get("provider", "")
    provider = full_name(word) if word else ""
    match wording.event:
        case "unloaded" | "failed" | "moved":
            return Lost(
                [_failure(provider, message.text, message)],
                wording.pattern,
                is_at_loading=wording.event == "unloaded",
                is_on_providers_cpu=wording.event == "moved",
            )
        case "capability":
            return _capability(provider, fields, message)
        case "refusal":
            node = Node(provider, fields["type"], fields["name"], message.line)
            return Refused([node], wording.reason)
        case "refusals":
            listed = LISTED_NODE.finditer(fields["nodes"])
            return Refused([Node(provider, n["type"], n["name"], message.line) for n in listed])
        case "refused_unit":
            return _refused_unit(messages, index)
        case "kept_on_cpu":
            return KeptOnCpu(fields["name"], wording.reason)
        case "provider":
            name, number = fields["provider"], int(fields["count"])
            nodes = None if fields["all"] else list(_listed(messages, index, name, number))
            return Placed(name, number, nodes, (nodes and nodes[-1].line) or message.line)
        case "device":
            return Chosen(provider, fields["device"])
        case "optimiser":
            return Optimised(intern(fields["name"]), fields["changes"] == "1")
        case "noise":
            return None
        case "start" | "made" if not message.logger:
            return None  # any program may print these words
    return Mark(wording.event)


def _failure(provider: str, text: str, message: Message) -> Failure:
    cause = EXCEPTION.split(text)[-1]
    return Failure(provider or None, cause[:MOST_QUOTED], message.line)


def _printed(loss: printed.Loss, message: Message) -> Lost:
    return Lost(
        [_failure(provider, loss.text, message) for provider in loss.lost or [""]],
        wording="unavailable" if loss.is_unavailable else "retry",
        is_at_loading=True,
        left=loss.left,
        is_retry=not loss.is_unavailable,
    )


def _within_error(message: Message) -> Lost | None:
    if message.level not in ("E", "W") and (message.level or not start_of_error(message.text)):
        return None
    if found := failure_within(message.text):
        failure = _failure(full_name(found["provider"]), message.text[found.start() :], message)
        return Lost([failure], found.re, is_at_loading=True, is_echo=not message.logger)
    if message.level == "E" and (found := LOADER.search(message.place)):
        failure = _failure(full_name(found["provider"]), message.text, message)
        return Lost([failure], LOADER, is_at_loading=True)
    return None


def _relayed(message: Message) -> Lost | None:
    """Find a known failure that was not logged, and shows only in a traceback or a console."""
    text = message.text
    if message.logger == "ort":
        return None
    if (found := REMOVED.search(text, 0, MOST_QUOTED)) and not is_mention(text[: found.start()]):
        cause, is_echo = text[found.start() :], False
    elif start_of_error(text):
        cause, is_echo = EXCEPTION.split(text)[-1], True
    else:
        return None
    known = WORDINGS.understand(cause)
    lost = known and _content([message._replace(text=cause)], 0, known)
    return lost._replace(is_echo=is_echo) if isinstance(lost, Lost) else None


def _capability(
    provider: str, fields: dict[str, str], message: Message
) -> Capability | Unrecognized:
    nodes = int(fields["nodes"]) if "nodes" in fields else None
    supported = int(fields.get("supported", 0))
    if supported > (nodes or 0):
        return Unrecognized(message)
    is_compiled = "PartitionCtxModel" in message.place
    return Capability(provider, int(fields["subgraphs"]), supported, nodes, is_compiled)


def _following(messages: Sequence[Message], index: int) -> Iterator[Message]:
    return (messages[at] for at in range(index + 1, len(messages)))


def _refused_unit(messages: Sequence[Message], index: int) -> Refused:
    """Read the nodes and the reason that follow QNN's heading for a unit that it refused."""
    nodes = []
    for message in _following(messages, index):
        if message.logger:
            break
        if found := UNIT_NODE.fullmatch(message.text):
            nodes.append(Node(_QNN, found["type"], found["name"], message.line))
        elif found := UNIT_REASON.fullmatch(message.text):
            return Refused(nodes, found["reason"])
        elif message.text.startswith("Validation "):
            break
    return Refused(nodes)


def _listed(messages: Sequence[Message], index: int, provider: str, number: int) -> Iterator[Node]:
    """Yield the nodes listed under a provider's heading.

    Other output may interrupt the list, but none of it has the heading's logger and level.
    """
    heading = messages[index]
    for message in _following(messages, index):
        if not number or WORDINGS.understand(message.text):
            return
        is_alike = (message.logger, message.level) == (heading.logger, heading.level)
        if is_alike and (found := NODE.fullmatch(message.text)):
            number -= 1
            yield Node(provider, intern(found["type"]), found["name"], message.line)
