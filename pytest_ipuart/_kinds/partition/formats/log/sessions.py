"""From ONNX Runtime's events to compilations, one for each session."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from enum import IntEnum
from itertools import product

from ...operators import BRANCHING, has_lost_its_name, names, origins
from ...providers import CPU_PROVIDER, NO_ACCELERATORS
from ...records import Counts, Session
from .. import counting
from ..counting import Capability, Node
from ..document import Document, blank_compilation, fallback, position_around, session_document
from .events import Content, Event, KeptOnCpu, Lost, Mark, Placed, Refused
from .runtime_wordings import RAISED, WORDINGS
from .stamps import Message, quote
from .vitis_wordings import PLAINLY_FALLBACK
from .wording import understand

_NOT_ASSIGNED = re.compile(r"\S++ node `<op>` will not be assigned to QNN EP")
_MOST_BUFFERED = 100


class _Stage(IntEnum):
    """A session's messages come in this order, so a step back begins the next session."""

    LOADING = 1
    START = 2
    PARTITIONING = 3
    PLACEMENTS = 4
    END = 5


_STAGE_OF_MARK = {"start": _Stage.START, "placements": _Stage.PLACEMENTS, "some_on_cpu": _Stage.END}


def read(events: Sequence[Event], messages: Sequence[Message]) -> list[Document]:
    sessions: list[_Session] = []
    for event in events:
        if waiting := _waiting_for(event.content, sessions):
            waiting.take(event)
            continue
        if not sessions or sessions[-1].ends_before(event.content):
            sessions.append(_Session(event.message.line))
        sessions[-1].take(event)
    compilations = [session.document(messages[-1].line) for session in sessions]
    losses = (message.line for message, content in events if isinstance(content, Lost))
    last_loss = max(losses, default=0)
    for message in messages:
        if message.level == "F":
            _around(message.line, compilations)["fatals"].append(quote(message))
        elif message.level == "E" and RAISED.match(message.text) and message.line > last_loss:
            # No session came of it, whatever a provider had claimed.
            failure = {"provider": None, **quote(message)}
            _around(message.line, compilations)["failures"].append(failure)
        elif _looks_like_fallback(message):
            around = _around(message.line, compilations)
            if around["providers"] is None and not around["failures"]:
                around["unrecognized"].append(quote(message))
    return compilations


def add_failures(events: Iterable[Event], compilations: Sequence[Document]) -> None:
    """To compilations that Vitis AI's messages have set apart. Providers load before those."""
    for message, content in events:
        if isinstance(content, Lost):
            at = position_around(message.line, compilations)
            is_for_next = content.is_at_loading and not content.is_retry
            if is_for_next and compilations[at]["line"] <= message.line:
                at = min(at + 1, len(compilations) - 1)
            compilations[at]["failures"] += [each._asdict() for each in content.failures]


def _waiting_for(content: Content, sessions: Sequence["_Session"]) -> "_Session | None":
    """Python prints a retry to stdout, so a buffer can put it long after the logged failure."""
    if isinstance(content, Lost) and content.is_retry:
        recent = reversed(sessions[-_MOST_BUFFERED:])
        return next((each for each in recent if each.lacks_retry_for(content)), None)
    return None


def _around(line: int, compilations: Sequence[Document]) -> Document:
    return compilations[position_around(line, compilations)]


def _looks_like_fallback(message: Message) -> bool:
    is_warning = message.logger == "ort" and message.level in ("W", "E")
    is_alike = is_warning and PLAINLY_FALLBACK.search(message.text)
    return bool(is_alike) and not understand(message.text, WORDINGS)


def _stage(content: Content) -> _Stage:
    if isinstance(content, Mark):
        return _STAGE_OF_MARK.get(content.event, _Stage.PARTITIONING)
    if isinstance(content, Placed):
        return _Stage.PLACEMENTS
    is_at_loading = isinstance(content, Lost) and content.is_at_loading
    return _Stage.LOADING if is_at_loading else _Stage.PARTITIONING


class _Session:
    def __init__(self, line: int) -> None:
        self._document = blank_compilation(line)
        self._stage = _Stage.LOADING
        self._has_start = False
        self._losses: list[Lost] = []
        self._reported: set[tuple[Hashable, str | None]] = set()
        self._capability: Capability | None = None
        self._placed: dict[str, Placed] = {}
        self._refused: dict[tuple[str, str], Node] = {}
        self._reasons: dict[tuple[str | None, str], set[str]] = {}
        """By type and name. A message that gives no type has None for it."""

    def ends_before(self, content: Content) -> bool:
        stage = _stage(content)
        if isinstance(content, Lost) and content.is_echo:
            return False
        if stage != self._stage:
            return stage < self._stage
        if isinstance(content, Placed):
            if not (first := next(iter(self._placed.values()), None)):
                return False
            return content.provider in self._placed or None in (first.nodes, content.nodes)
        if isinstance(content, Mark):
            return content.event in _STAGE_OF_MARK
        # A provider may partition twice. With no start line, that looks like a second session.
        if isinstance(content, Lost) and not self._has_start:
            return any((content.wording, f.provider) in self._reported for f in content.failures)
        return isinstance(content, Capability) and bool(self._capability) and not self._has_start

    def lacks_retry_for(self, retry: Lost) -> bool:
        if any(loss.is_retry for loss in self._losses):
            return False
        return retry.failures[0].provider in self._failed()

    def _failed(self) -> set[str | None]:
        return {provider for _, provider in self._reported}

    def take(self, event: Event) -> None:
        message, content = event
        self._stage = max(self._stage, _stage(content))
        self._document["verbose"] |= message.level in ("I", "V")
        match content:
            case Lost():
                self._losses.append(content)
                self._reported.update((content.wording, f.provider) for f in content.failures)
            case Capability():
                self._capability = content
            case Placed():
                self._placed[content.provider] = content
            case Refused():
                self._note_refusal(content)
            case KeptOnCpu():
                self._reasons.setdefault((None, content.name), set()).add(content.reason)
            case Mark(event="start"):
                self._has_start = True
            case Mark(event="unrecognized"):
                self._document["unrecognized"].append(quote(message))

    def _note_refusal(self, refused: Refused) -> None:
        reason = refused.reason
        for node in refused.nodes:
            reason = reason.replace(f"`{node.name}`", "`<op>`")
        reason = " ".join(_NOT_ASSIGNED.sub("", reason.replace("EP.", "EP. ")).split()).rstrip(" .")
        for node in refused.nodes:
            self._refused.setdefault((node.type, node.name), node)
            if reason:
                self._reasons.setdefault((node.type, node.name), set()).add(reason)

    def document(self, last_line: int) -> Document:
        failures = [failure._asdict() for loss in self._losses for failure in loss.failures]
        document = self._document | {"failures": failures}
        refusers = (node.provider for node in self._refused.values())
        session = Session("log", refuser=next(filter(None, refusers), None))
        if any(loss.is_on_providers_cpu for loss in self._losses):
            # The placements still name the provider, so every figure would mislead.
            session = session._replace(is_on_providers_cpu=True)
            return document | {"session": session_document(session)}
        is_cut = self._is_cut(last_line)
        if self._placed:
            numbers = {name: each.number for name, each in self._placed.items()}
            document["providers"] = numbers
            counts = Counts() if is_cut else self._by_placements(numbers)
        else:
            counts = self._by_failures()
        if self._capability and self._agrees_with_placements(self._capability, counts):
            counts = counting.as_claimed(self._capability)
            session = session._replace(claimed=self._capability.claimed)
        if is_cut:
            document["ending"] = "truncated"
        elif self._is_listed() or (self._placed and CPU_PROVIDER not in self._placed):
            document |= {"listing": "placements", "fallbacks": self._with_reasons(self._on_cpu())}
        elif self._refused and counts.cpu_ops != 0:
            refused = self._with_reasons(list(self._refused.values()))
            document |= {"listing": "refusals", "fallbacks": refused}
        return document | {"session": session_document(session._replace(counts=counts))}

    def _is_listed(self) -> bool:
        return any(each.nodes is not None for each in self._placed.values())

    def _on_cpu(self) -> Sequence[Node]:
        return (self._placed[CPU_PROVIDER].nodes or ()) if CPU_PROVIDER in self._placed else ()

    def _with_reasons(self, nodes: Sequence[Node]) -> list[Document]:
        """A refusal has the node's type and name as they were before the CPU renamed it."""
        listed = {name for node in nodes for name in names(node.name)}
        of_unlisted = defaultdict[str | None, set[str]](set)
        for (kind, name), reasons in self._reasons.items():
            if name not in listed:
                of_unlisted[kind] |= reasons

        def reasons_for(node: Node) -> set[str]:
            if has_lost_its_name(node.name):
                return {
                    each for kind in origins(node.type, node.name) for each in of_unlisted[kind]
                }
            keys = product((*origins(node.type, node.name), None), names(node.name))
            return {reason for key in keys for reason in self._reasons.get(key, ())}

        return [fallback(node, reasons_for(node)) for node in nodes]

    def _is_cut(self, last_line: int) -> bool:
        """Whether the CPU's list may be missing. Nodes are listed only if providers share them."""
        if not self._is_listed() or CPU_PROVIDER in self._placed:
            return False
        *others, last = self._placed.values()
        ends_the_log = last_line - last.last_line <= 1  # but for half a line
        return not others or (ends_the_log and len(last.nodes or ()) < last.number)

    def _by_placements(self, numbers: Mapping[str, int]) -> Counts:
        others = [each for each in self._placed.values() if each.provider != CPU_PROVIDER]
        are_all_listed = all(e.nodes is None or len(e.nodes) == e.number for e in others)
        return counting.after_fusion(
            numbers,
            [node for each in others for node in each.nodes or ()],
            is_whole=are_all_listed and not (self._is_listed() and not others),
        )

    def _by_failures(self) -> Counts:
        lists = sorted(
            (loss for loss in self._losses if loss.left is not None), key=lambda loss: loss.is_retry
        )
        of_no_use = NO_ACCELERATORS | self._failed()
        if lists and of_no_use.issuperset(lists[-1].left or ()):
            return counting.nothing_offloaded(None)
        return Counts()

    def _agrees_with_placements(self, line: Capability, placed: Counts) -> bool:
        """The line speaks of one provider and one graph, and a branch is a graph of its own."""
        if not self._placed:
            return True
        has_branches = any(node.type in BRANCHING for node in self._on_cpu())
        return placed.providers == (line.provider,) and line.supported > 0 and not has_branches
