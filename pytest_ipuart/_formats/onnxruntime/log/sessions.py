"""From ONNX Runtime's events to compilations, one for each session."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from enum import IntEnum
from itertools import product

from boltons.iterutils import partition

from ...._kinds.partition.operators import BRANCHING, has_lost_its_name, names, origins
from ...._kinds.partition.providers import CPU_PROVIDER, NO_ACCELERATORS
from ...._kinds.partition.records import Counts, Fallback, Node, Session
from .. import counting
from ..counting import Capability
from ..document import Document, blank_compilation, fallback, position_around, session_document
from . import failures
from .errors import Error
from .events import (
    Chosen,
    Content,
    Event,
    KeptOnCpu,
    Lost,
    Mark,
    Optimised,
    Placed,
    Refused,
    Unrecognized,
)
from .runtime_wordings import WORDINGS
from .stamps import Message, quote
from .vitis_wordings import PLAINLY_FALLBACK

_NOT_ASSIGNED = re.compile(r"\S++ node `<op>` will not be assigned to QNN EP")
_MOST_BUFFERED = 100
# OpenVINO may add a precision, or list devices after a mode, as in AUTO:CPU.
_CPU = re.compile(r"(?i)(?:\w++:)?(?:CPU[\w.]*+,?)++")


class _Stage(IntEnum):
    """A session's messages come in this order, so a step back begins the next session."""

    LOADING = 1
    START = 2
    PARTITIONING = 3
    PLACEMENTS = 4
    END = 5


_STAGE_OF_MARK = {"start": _Stage.START, "placements": _Stage.PLACEMENTS, "some_on_cpu": _Stage.END}


def read(events: Sequence[Event], messages: Sequence[Message]) -> list[Document]:
    sessions = _sessions(events) or [_Session(1)]
    _mark_interleaved(sessions)
    last_line = messages[-1].line if messages else 1
    compilations = [session.document(last_line) for session in sessions]
    failures.add_errors(events, compilations)
    for message in messages:
        if message.level == "F":
            _around(message.line, compilations)["fatals"].append(quote(message))
        elif _looks_like_fallback(message):
            around = _around(message.line, compilations)
            if around["providers"] is None and not around["failures"]:
                around["unrecognized"].append(quote(message))
    return compilations


def _sessions(events: Iterable[Event]) -> list["_Session"]:
    sessions: list[_Session] = []
    # Sessions may share their options, so a provider keeps its device until it chooses another.
    devices: dict[str, str] = {}
    for event in events:
        content = event.content
        if isinstance(content, Chosen):
            devices = devices | {content.provider: content.device}
        elif isinstance(content, Error | Optimised) or content == Mark("made"):
            # These begin no session.
            if sessions:
                sessions[-1].note(content)
        elif waiting := _waiting_for(content, sessions):
            waiting.take(event, devices)
        else:
            if not sessions or sessions[-1].ends_before(content):
                sessions.append(_Session(event.line))
            sessions[-1].take(event, devices)
    return sessions


def _mark_interleaved(sessions: Sequence["_Session"]) -> None:
    """Find the sessions that threads made at the same time, though no message names its thread.

    A session that has not ended when the next starts may just have failed. But if a later one ends
    once too often, that end is the open session's, and all from the one to the other are mixed.
    """
    still_open: list[int] = []
    mixed_from: dict[int, int] = {}
    last_start = 0
    for at, session in enumerate(sessions):
        last_start = at if session.has_start else last_start
        surplus = session.ends - session.has_start
        if surplus < 0:
            still_open.append(at)
        for _ in range(min(surplus, len(still_open))):
            if (first := still_open.pop()) < last_start:
                mixed_from[at] = first
    first = len(sessions)
    for at in reversed(range(len(sessions))):
        first = min(first, mixed_from.get(at, first))
        sessions[at].is_interleaved = first <= at


def _waiting_for(content: Content, sessions: Sequence["_Session"]) -> "_Session | None":
    """Find the earlier session whose failure this message retries, if it is a retry.

    Python prints a retry to stdout, so a buffer can put it long after the logged failure.
    """
    if isinstance(content, Lost) and content.is_retry:
        recent = reversed(sessions[-_MOST_BUFFERED:])
        return next((each for each in recent if each.lacks_retry_for(content)), None)
    return None


def _around(line: int, compilations: Sequence[Document]) -> Document:
    return compilations[position_around(line, compilations)]


def _looks_like_fallback(message: Message) -> bool:
    is_warning = message.logger == "ort" and message.level in ("W", "E")
    is_alike = is_warning and PLAINLY_FALLBACK.search(message.text)
    return bool(is_alike) and not WORDINGS.understand(message.text)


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
        self.has_start = self.is_interleaved = False
        self._has_heading, self._times_made = False, 0
        self._devices: Mapping[str, str] = {}
        self._optimisers: set[str] | None = None
        self._losses: list[Lost] = []
        self._reported: set[tuple[Hashable, str | None]] = set()
        self._capability: Capability | None = None
        self._placed: dict[str, Placed] = {}
        self._refused: dict[tuple[str, str], Node] = {}
        self._reasons: dict[tuple[str | None, str], set[str]] = {}
        """Why each node was refused, by type and name. The type is None if it was not logged."""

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
        if isinstance(content, Lost) and not self.has_start:
            return any((content.wording, f.provider) in self._reported for f in content.failures)
        return isinstance(content, Capability) and bool(self._capability) and not self.has_start

    def lacks_retry_for(self, retry: Lost) -> bool:
        if any(loss.is_retry for loss in self._losses):
            return False
        return retry.failures[0].provider in self._failed()

    def _failed(self) -> set[str | None]:
        return {name for _, name in self._reported}

    @property
    def ends(self) -> int:
        """How many sessions these messages show to have been partitioned."""
        return max(self._has_heading, self._times_made)

    def note(self, content: Content) -> None:
        if isinstance(content, Mark):
            self._times_made += 1
        elif isinstance(content, Optimised) and not self.ends:
            changed = {content.optimiser} if content.has_changed_graph else set()
            self._optimisers = (self._optimisers or set()) | changed

    def take(self, event: Event, devices: Mapping[str, str]) -> None:
        content = event.content
        self._stage = max(self._stage, _stage(content))
        self._document["verbose"] |= event.level in ("I", "V")
        match content:
            case Lost():
                self._losses.append(content)
                self._reported.update((content.wording, f.provider) for f in content.failures)
            case Capability():
                self._capability, self._devices = content, devices
            case Placed():
                self._placed[content.provider], self._devices = content, devices
            case Refused():
                self._note_refusal(content)
            case KeptOnCpu():
                self._reasons.setdefault((None, content.name), set()).add(content.reason)
            case Mark(event="start"):
                self.has_start = True
            case Mark(event="placements"):
                self._has_heading = True
            case Unrecognized():
                self._document["unrecognized"].append(quote(content.message))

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
        lost = [failure._asdict() for loss in self._losses for failure in loss.failures]
        document = self._document | {"failures": lost}
        refusers = (node.provider for node in self._refused.values())
        session = Session(
            "log",
            refuser=next(filter(None, refusers), None),
            is_on_providers_cpu=any(loss.is_on_providers_cpu for loss in self._losses),
            is_interleaved=self.is_interleaved,
            set_to_cpu=tuple(self._set_to_cpu()),
            mixed_devices=self._mixed_devices(),
            optimisers=None if self._optimisers is None else tuple(sorted(self._optimisers)),
        )
        if session.is_on_providers_cpu or session.is_interleaved:
            # The placements name a provider that does not run the nodes, or another session's.
            return document | {"session": session_document(session)}
        is_cut = self._is_cut(last_line)
        on_cpu, document["other_nodes"] = partition(self._listed(), counting.is_plain_on_cpu)
        if self._placed:
            numbers = {name: each.number for name, each in self._placed.items()}
            document["providers"] = numbers
            counts = Counts() if is_cut else self._by_placements(numbers)
        else:
            counts = self._by_failures()
        if self._capability and self._agrees_with_placements(self._capability, counts):
            counts = counting.as_claimed(self._capability, session.set_to_cpu)
            session = session._replace(claimed=self._capability.claimed)
        if is_cut:
            document["ending"] = "truncated"
        elif self._is_listed() or (self._placed and counts.cpu_ops == 0):
            document |= {"listing": "placements", "fallbacks": self._with_reasons(on_cpu)}
        elif self._refused and counts.cpu_ops != 0:
            refused = self._with_reasons(list(self._refused.values()))
            document |= {"listing": "refusals", "fallbacks": refused}
        return document | {"session": session_document(session._replace(counts=counts))}

    def _is_listed(self) -> bool:
        return any(each.nodes is not None for each in self._placed.values())

    def _listed(self) -> list[Node]:
        return [node for each in self._placed.values() for node in each.nodes or ()]

    def _devices_in_use(self) -> dict[str, str]:
        holders = [*self._placed, *([self._capability.provider] if self._capability else ())]
        return {name: self._devices[name] for name in holders if name in self._devices}

    def _set_to_cpu(self) -> list[str]:
        return [name for name, device in self._devices_in_use().items() if _CPU.fullmatch(device)]

    def _mixed_devices(self) -> str | None:
        devices = self._devices_in_use().values()
        with_cpu = (each for each in devices if "CPU" in each or each == "AUTO")
        return next((each for each in with_cpu if not _CPU.fullmatch(each)), None)

    def _with_reasons(self, nodes: Sequence[Node]) -> list[Fallback]:
        """Make a fallback of each node, with the reasons for which it was refused.

        A refusal gives the node's type and name as they were before the CPU renamed it.
        """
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
        ends_the_log = last_line - last.last_line <= 1  # half a line may follow the list
        return not others or (ends_the_log and len(last.nodes or ()) < last.number)

    def _by_placements(self, numbers: Mapping[str, int]) -> Counts:
        others = [each for each in self._placed.values() if each.provider != CPU_PROVIDER]
        are_all_listed = all(e.nodes is None or len(e.nodes) == e.number for e in others)
        return counting.after_fusion(
            numbers,
            [node for each in others for node in each.nodes or ()],
            is_whole=are_all_listed and not (self._is_listed() and not others),
            set_to_cpu=self._set_to_cpu(),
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
        """Whether a provider's own count can stand for the whole session.

        The count is of one provider and one graph, and a branch is a graph of its own.
        """
        if not self._placed:
            return True
        on_cpu = filter(counting.is_plain_on_cpu, self._listed())
        has_branches = any(node.type in BRANCHING for node in on_cpu)
        is_alone = list(placed.providers or ()) == [line.provider]
        return is_alone and line.supported > 0 and not has_branches
