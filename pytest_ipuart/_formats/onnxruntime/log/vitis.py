"""From the messages of the Vitis AI provider and its INT8 compiler to compilations."""

import re
from collections.abc import Iterable
from sys import intern

from ...._kinds.partition.providers import CPU_PROVIDER, VITIS_PROVIDER
from ...._kinds.partition.records import CPU_DEVICES, KNOWN_DEVICES, Fallback, Node
from ..document import Document, blank_compilation, fallback, named, note_subgraphs
from .stamps import Message, quote
from .vitis_wordings import (
    ANY_COUNT,
    LOOKS_LIKE_FALLBACK,
    NODE,
    PLAINLY_FALLBACK,
    TENSOR,
    WORDINGS,
    counts_in,
)
from .wording import Wording

_MENTIONS_VITIS = re.compile(
    r"xir::|(?i:vitis|vaip|xcompiler|vaiml|flexml|xclbin)|deployment only installation"
    r"|\b(?:pass_main|runner_requests_queue)\.cpp:"
)
_NOISE = ("noise", "some_on_cpu")
_PLACES_AN_OPERATOR = re.compile(
    r"(?i)cpu|\b(?:not supported|unsupported|fall ?back|host|assign(?:ed)?|partitioned)\b"
)


def is_evidence(message: Message) -> bool:
    """Whether this message alone shows that the file is a log of Vitis AI's."""
    if known := WORDINGS.understand(message.text):
        if known.wording.event == "provider":
            return known.fields["provider"] == VITIS_PROVIDER
        is_generic = known.wording.event in (*_NOISE, "header", "begin", "done", "placements")
        return (
            not is_generic
            or bool(known.fields.get("graph"))
            or (known.wording.event == "header" and message.logger == "unilog")
        )
    if message.level == "F":
        return message.logger == "unilog" or bool(
            _MENTIONS_VITIS.search(message.place + message.text)
        )
    is_vitis = message.text.startswith("[Vitis") or (message.logger and "xir::Op{" in message.text)
    return bool(is_vitis) and _looks_like_fallback(message)


def read(messages: Iterable[Message], *, ends_mid_line: bool) -> list[Document]:
    reader = _Reader()
    for message in messages:
        reader.take(message)
    return reader.finish(ends_mid_line=ends_mid_line)


def is_summary(message: Message) -> bool:
    known = "No. of Operators" in message.text and WORDINGS.understand(message.text)
    return bool(known)


def _looks_like_fallback(message: Message) -> bool:
    text = message.text
    if "xir::Op{" in text and (message.logger or text.startswith("xir::Op{")):
        is_broken_off = text.startswith("xir::Op{") and "}" not in text
        return is_broken_off or bool(_PLACES_AN_OPERATOR.search(text))
    if message.logger or text.startswith("[V"):
        return bool(LOOKS_LIKE_FALLBACK.search(text))
    return ("CPU" in text or "cpu" in text) and bool(PLAINLY_FALLBACK.search(text))


class _Reader:
    """Builds compilations from messages, with a method ``_on_<event>`` for each wording's event.

    A compilation is closed by the first message that belongs to the next. Some messages head a list
    or a table: ``_sequel`` then names the field, or the provider, that the next lines fill.
    """

    def __init__(self) -> None:
        self._done: list[Document] = []
        self._current: Document | None = None
        self._last: Message | None = None
        self._reset()

    def _reset(self) -> None:
        self._fallbacks: dict[str, Fallback] = {}
        self._later_reasons: dict[str, set[str]] = {}
        """For an operator that is named again, the reasons given after the first time."""
        self._nodes: list[Node] = []
        self._has_header = self._is_compiling = self._lists_nodes = False
        self._open_fatal: Message | None = None
        # What the next messages may continue, and how many of them.
        self._sequel, self._left = "", 0
        self._table_logger: str | None = None

    def _compilation(self, message: Message, *, anew: bool = False) -> Document:
        if self._current is None or anew:
            self._close()
            self._current = blank_compilation(message.line)
        return self._current

    def take(self, message: Message) -> None:
        self._last = None
        if message.level == "F":
            self._fatal(message)
        elif known := WORDINGS.understand(message.text):
            if known.wording.event not in _NOISE:
                self._sequel = ""
                getattr(self, f"_on_{known.wording.event}")(message, known.fields, known.wording)
        elif not (self._sequel and self._continues(message)):
            if _looks_like_fallback(message):
                self._unrecognized(message)
            self._last = message
        if self._current is not None and message.level in ("I", "V"):
            self._current["verbose"] = True

    def finish(self, *, ends_mid_line: bool) -> list[Document]:
        last, current = self._last, self._current
        is_in_table = self._sequel == "devices" and last and ends_mid_line
        if current and is_in_table and current["devices"].keys() - CPU_DEVICES:
            current["devices"] = {}  # the CPU's count may be what was cut off
        if last and current and self._is_truncated(current):
            # The half line at which the log was cut is no new wording.
            current["unrecognized"] = [q for q in current["unrecognized"] if q["line"] != last.line]
        self._close()
        return self._done

    def _is_truncated(self, current: Document) -> bool:
        has_end = current["ending"] or current["fatals"] or current["devices"]
        return current["devices"] == {} or (self._has_header and not has_end)

    def _close(self) -> None:
        if (current := self._current) is None:
            return
        if self._is_truncated(current):
            current["ending"], current["devices"] = "truncated", None
        for name, later in self._later_reasons.items():
            first = self._fallbacks[name]
            self._fallbacks[name] = first._replace(reasons=tuple(sorted({*first.reasons, *later})))
        if self._lists_nodes:
            current["listing"] = "placements"
            current |= named(self._nodes, lambda node: node.provider == CPU_PROVIDER)
            current["also_named"] = list(self._fallbacks.values())
        elif self._has_header or self._fallbacks:
            current["listing"], current["fallbacks"] = "compiler", list(self._fallbacks.values())
        current["verbose"] |= self._has_header
        self._done.append(current)
        self._reset()

    def _continues(self, message: Message) -> bool:
        current, text, sequel = self._compilation(message), message.text, self._sequel
        if sequel in ("devices", "device_subgraphs"):
            return self._continues_table(message, current)
        lists_tensors = sequel in ("inputs", "outputs")
        found = (TENSOR if lists_tensors else NODE).fullmatch(text)
        if not found or not self._left:
            return False
        self._left -= 1
        if lists_tensors:
            current[sequel].append(f"{found['name'].strip()}: {found['shape']}")
        else:
            self._nodes.append(Node(sequel, intern(found["type"]), found["name"], message.line))
        return True

    def _continues_table(self, message: Message, current: Document) -> bool:
        """Take this message as a row of the open table, if it is one, and say whether it was.

        Other output may interrupt a table. After that, only devices that we know are trusted.
        """
        counts = counts_in(message.text)
        is_of_table = "stat.cpp:" in message.place
        if is_of_table and (any_count := ANY_COUNT.fullmatch(message.text)):
            counts = {any_count[1]: int(any_count[2])}
        names = {name for name in counts if not name.startswith("Actually running")}
        is_next = self._table_logger == message.logger and are_devices(names)
        is_trusted = is_of_table or is_next or names <= KNOWN_DEVICES
        if not message.text or (
            counts and is_trusted and names.isdisjoint(current[self._sequel] or ())
        ):
            self._add_counts(current, self._sequel, counts)
            return True
        if message.logger == self._table_logger:
            self._table_logger = None
        return False

    def _add_counts(self, current: Document, field: str, counts: dict[str, int]) -> None:
        if field == "devices":
            current["devices"] = (current["devices"] or {}) | counts
        else:
            note_subgraphs(current, counts)

    def _summary(self, message: Message, current: Document, field: str, text: str) -> None:
        self._add_counts(current, field, counts_in(text))
        if not text or message.logger:
            self._sequel, self._table_logger = field, None if text else message.logger

    def _unrecognized(self, message: Message) -> None:
        self._compilation(message)["unrecognized"].append(quote(message))

    def _fatal(self, message: Message) -> None:
        twin, self._open_fatal = self._open_fatal, message
        # Two loggers may print one fatal, and a console may have wrapped either.
        if twin and twin.logger != message.logger and twin.text[:60] == message.text[:60]:
            self._open_fatal = message._replace(text="")
            return
        self._compilation(message)["fatals"].append(quote(message))

    def _on_load(self, message: Message, fields: Document, wording: Wording) -> None:
        self._compilation(message, anew=True)["verbose"] = True

    def _on_interface(self, message: Message, fields: Document, wording: Wording) -> None:
        self._sequel, self._left = f"{fields['side'].lower()}s", int(fields["count"])

    def _on_header(self, message: Message, fields: Document, wording: Wording) -> None:
        current = self._compilation(message, anew=self._is_compiling)
        self._has_header = True
        current["target"] = fields.get("target", current["target"])
        if "graph" in fields:
            current["graph"], current["xir_ops"] = fields["graph"], int(fields["ops"])
            self._is_compiling = True

    def _on_begin(self, message: Message, fields: Document, wording: Wording) -> None:
        self._compilation(message)
        self._has_header = self._is_compiling = True

    def _on_fallback(self, message: Message, fields: Document, wording: Wording) -> None:
        current, name = self._compilation(message), fields["name"]
        current["target"] = current["target"] or fields.get("target")
        reason = wording.reason + _without_name(fields.get("reason", ""), name, fields["type"])
        if name not in self._fallbacks:
            node = Node(CPU_PROVIDER, intern(fields["type"]), name, message.line)
            self._fallbacks[name] = fallback(node, [reason] if reason else ())
        elif reason and reason not in self._fallbacks[name].reasons:
            self._later_reasons.setdefault(name, set()).add(reason)

    def _on_compiled(self, message: Message, fields: Document, wording: Wording) -> None:
        self._compilation(message)["compiled_subgraphs"] = int(fields["count"])

    def _on_done(self, message: Message, fields: Document, wording: Wording) -> None:
        if self._current:
            self._current["ending"] = self._current["ending"] or "done"

    def _on_refused(self, message: Message, fields: Document, wording: Wording) -> None:
        self._compilation(message)["ending"] = "refused"

    def _on_swallowed(self, message: Message, fields: Document, wording: Wording) -> None:
        if not self._open_fatal:
            self._fatal(message)
        self._compilation(message)["ending"], self._open_fatal = "abandoned", None

    def _on_operators(self, message: Message, fields: Document, wording: Wording) -> None:
        has_one = self._current is not None and self._current["devices"] is not None
        self._summary(
            message, self._compilation(message, anew=has_one), "devices", fields["counts"]
        )

    def _on_subgraphs(self, message: Message, fields: Document, wording: Wording) -> None:
        current = self._compilation(message)
        # Loading a compiled model prints this line alone, once for each model.
        if current["device_subgraphs"] and current["devices"] is None:
            current = self._compilation(message, anew=True)
        self._summary(message, current, "device_subgraphs", fields["counts"])

    def _on_placements(self, message: Message, fields: Document, wording: Wording) -> None:
        self._compilation(message, anew=bool(self._current and self._current["providers"]))

    def _on_provider(self, message: Message, fields: Document, wording: Wording) -> None:
        provider, number = fields["provider"], int(fields["count"])
        is_repeat = bool(self._current and provider in (self._current["providers"] or ()))
        current = self._compilation(message, anew=is_repeat)
        current["providers"] = (current["providers"] or {}) | {provider: number}
        if not fields["all"]:
            self._lists_nodes = True
            self._sequel, self._left = provider, number


def are_devices(names: Iterable[str]) -> bool:
    """Whether all these names could be devices. A plain word, as in "Batch 7", is other output."""
    return not any(name.isalpha() and name.istitle() and len(name) > 1 for name in names)


def _without_name(reason: str, name: str, kind: str) -> str:
    reason = reason.replace(f"xir::Op{{name = {name}, type = {kind}}}", "<op>")
    if name.isdigit():
        # A name of digits alone is replaced only here, as elsewhere it may be a real number.
        reason = reason.replace(f" {name} ,", " <op> ,")
    elif name and name in reason:
        reason = f" {reason} "
        for around in (" {} ", " {},", " {}. ", " {}:", " {}'", "'{}'", '"{}"', "[{}]", "({})"):
            reason = reason.replace(around.format(name), around.format("<op>"))
    return " ".join(reason.split()).rstrip(".")
