"""Adding what VAIML says, and any crash, to the compilations of a Vitis AI log.

VAIML plans before it compiles, and a failure can undo any plan. So only its summaries give counts.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...._kinds.partition.providers import CPU_PROVIDER
from ...._kinds.partition.records import CPU_DEVICES, KNOWN_DEVICES, Node
from ..document import Document, blank_compilation, fallback, note_subgraphs, position_around
from . import vitis
from .stamps import MOST_QUOTED, Message
from .vaiml_wordings import understand_vaiml
from .vitis_wordings import counts_in

_EVIDENCE = frozenset({
    "error", "failed_subgraph", "partial", "plan", "partitioned", "operators", "final", "offloaded",
    "offloaded_subgraphs", "frame",
})  # fmt: skip
_ONCE_IN_A_RUN = ("partitioned", "operators", "final")
_LAST_ERROR = re.compile(r"vaiml_compile\w*+ error")
_MOST_FAILED_SUBGRAPHS = 100
_MOST_ROWS = 32


class Said(NamedTuple):
    event: str
    fields: dict[str, str]
    message: Message
    counts: dict[str, int]
    """The count for each device, if this message heads a table of them."""


def sayings(messages: Sequence[Message]) -> Iterator[Said]:
    """Of the messages that show only that VAIML runs, yield the first with each tag."""
    tags = set[str]()
    for index, message in enumerate(messages):
        if known := understand_vaiml(message):
            event, fields = known.wording.event, known.fields
            if event == "other" and fields["tag"] in tags:
                continue
            if event == "other":
                tags.add(fields["tag"])
            counts = {}
            if "counts" in fields:
                counts = counts_in(fields["counts"].strip()) | _rows(messages, index + 1)
            yield Said(event, fields, message, counts)


def is_evidence(said: Said) -> bool:
    """Whether this alone shows that the file is a log of Vitis AI's."""
    tag = said.fields["tag"]
    return said.event in _EVIDENCE or "VAIP" in tag or (said.event == "failed" and bool(tag))


def others(messages: Sequence[Message], said: Sequence[Said]) -> Iterator[Message]:
    """Give the messages that are left to the reader of Vitis AI's other messages."""
    taken = {each.message for each in said if each.event != "other"}
    return (message for message in messages if message not in taken)


def add(
    said: Sequence[Said], compilations: Sequence[Document], messages: Sequence[Message]
) -> list[Document]:
    known = list(compilations) or [blank_compilation(said[0].message.line)]
    summaries = list(filter(vitis.is_summary, messages))
    starts = _starts(known, summaries)
    summary_of = {position_around(summary.line, known): summary for summary in summaries}
    runs = [[_Run(compilation, summary_of.get(at))] for at, compilation in enumerate(known)]
    for each in said:
        alike = runs[max(bisect_right(starts, each.message.line) - 1, 0)]
        if alike[-1].ends_before(each):
            alike.append(_Run(blank_compilation(each.message.line), None))
        alike[-1].take(each)
    return [run.document(messages[-1].line) for alike in runs for run in alike]


def _rows(messages: Sequence[Message], index: int) -> dict[str, int]:
    """Read the count for each device from the table whose rows start at this index.

    Other output may interrupt it. After that, only rows with VAIML's level are trusted.
    """
    rows: dict[str, int] = {}
    is_next = True
    for message in messages[index : index + _MOST_ROWS]:
        if understand_vaiml(message):
            break
        _, level, text = message.text.rpartition("INFO:")
        counts = counts_in(text.strip())
        if (
            counts
            and vitis.are_devices(counts)
            and (is_next or (level and {*counts} <= KNOWN_DEVICES))
        ):
            rows |= counts
        else:
            is_next = False
    return rows


def _starts(compilations: Sequence[Document], summaries: Sequence[Message]) -> list[int]:
    """Return the line from which each compilation owns VAIML's messages.

    One that is known only by its summary owns all that was logged since the summary before.
    """
    before = {later.line: earlier.line for earlier, later in pairwise(summaries)}
    lines: list[int] = [each["line"] for each in compilations]
    return [before.get(line, line) for line in lines]


class _Run:
    def __init__(self, compilation: Document, summary: Message | None) -> None:
        """Gather what VAIML says of one compilation. ``summary`` is the provider's own, if any."""
        self._compilation, self._summary = compilation, summary
        self._first: dict[str, Said] = {}
        self._errors: list[Said] = []
        """The first line of each failure."""
        self._is_in_error = False
        self._failed_subgraphs: dict[str, Said] = {}
        self._unsupported: dict[str, Node] = {}

    def ends_before(self, said: Said) -> bool:
        if summary := self._summary:
            # A logged summary is on stderr, and can come before all that VAIML printed.
            plan = self._first.get("plan")
            is_in_order = not summary.logger or bool(plan and plan.message.line < summary.line)
            is_later = is_in_order and said.message.line > summary.line
            return is_later and said.event in ("partial", "plan", "partitioned")
        has_summary = "operators" in self._first or "final" in self._first
        is_repeat = said.event in _ONCE_IN_A_RUN and said.event in self._first
        return is_repeat or (has_summary and said.event in ("partitioned", "plan", "error"))

    def take(self, said: Said) -> None:
        event, fields = said.event, said.fields
        if event in ("model", "device") and "final" not in self._first:
            return
        self._first.setdefault(event, said)
        if (fields.get("on_cpu") or "").strip("0."):
            self._first.setdefault("partial", said)
        if event == "error":
            # One failure is told by each layer of the compiler, and last by the outermost.
            self._errors += [] if self._is_in_error else [said]
            self._is_in_error = not _LAST_ERROR.search(fields["text"])
        elif event != "other":
            self._is_in_error = False
        if event == "failed_subgraph":
            self._failed_subgraphs.setdefault(fields["subgraph"], said)
        elif event == "unsupported":
            node = Node(CPU_PROVIDER, fields["type"], fields["name"], said.message.line)
            self._unsupported.setdefault(node.name, node)

    def document(self, last_line: int) -> Document:
        result = dict(self._compilation)
        if result["devices"] is None:
            self._add_summary(result, last_line)
        has_result = result["devices"] or result["device_subgraphs"] or result["providers"]
        fatals = [_fatal(each, "vaiml") for each in self._failures()]
        # Once the model is compiled, a crash may be any other code's.
        crash = self._first.get("crash") or self._first.get("frame")
        if (
            crash
            and not (fatals or result["fatals"])
            and ("frame" in self._first or not has_result)
        ):
            fatals.append(_fatal(crash, "crash"))
        if fatals:
            result["fatals"] = sorted([*result["fatals"], *fatals], key=lambda each: each["line"])
            result["ending"] = None if result["ending"] == "truncated" else result["ending"]
        elif self._first.keys() & {"plan", "partial"} and not result["devices"]:
            result["ending"] = result["ending"] or (None if result["providers"] else "planned")
        reasons = ["not supported by VAIML"]
        unsupported = [fallback(node, reasons) for node in self._unsupported.values()]
        return result | {"also_named": [*result["also_named"], *unsupported]}

    def _failures(self) -> list[Said]:
        """List each failure once, though it may be told as errors, by subgraph and in a count."""
        failures = [*self._errors, *list(self._failed_subgraphs.values())[len(self._errors) :]]
        if counted := self._first.get("failed_subgraphs"):
            number = min(int(counted.fields["count"]), _MOST_FAILED_SUBGRAPHS)
            failures += [counted] * (number - len(failures))
        if "failed" in self._first and not (failures or self._compilation["fatals"]):
            return [self._first["failed"]]
        return failures

    def _count(self, event: str) -> int | None:
        return int(self._first[event].fields["count"]) if event in self._first else None

    def _add_summary(self, result: Document, last_line: int) -> None:
        total, offloaded = self._count("model"), self._count("offloaded")
        if total is not None and offloaded is not None and offloaded <= total:
            devices = {"CPU": total - offloaded, "VAIML": offloaded}
            result["devices"] = {name: number for name, number in devices.items() if number} or None
        elif "final" in self._first:
            result["ending"] = "truncated"
        elif table := self._first.get("operators"):
            if not table.counts and table.message.line == last_line:
                result["ending"] = "truncated"
            # This table can leave out the CPU, so it is no total if some nodes stayed there.
            elif "partial" not in self._first or CPU_DEVICES & table.counts.keys():
                result["devices"] = table.counts or None
                result["may_omit_cpu"] = (
                    bool(table.counts) and not CPU_DEVICES & table.counts.keys()
                )
        if "device" in self._first:
            result["target"] = result["target"] or self._first["device"].fields["target"]
        if result["device_subgraphs"] is None:
            if (number := self._count("offloaded_subgraphs")) is not None:
                note_subgraphs(result, {"VAIML": number})
            elif "subgraphs" in self._first:
                note_subgraphs(result, self._first["subgraphs"].counts)


def _fatal(said: Said, source: str) -> Document:
    return {"text": said.fields["text"][:MOST_QUOTED], "line": said.message.line, "source": source}
