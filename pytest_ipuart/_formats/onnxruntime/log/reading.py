"""Read a log's compilations, by Vitis AI's messages if it has any and else by the runtime's."""

from functools import cached_property

from ...._kinds.partition.providers import LOG_PLACEMENTS
from ..document import Document, blank_compilation
from . import buffering, events, failures, lines, relays, sessions, vaiml, vitis
from .cleaning import Pages
from .errors import Error
from .packing import Packed
from .stamps import Message


class Log:
    def __init__(self, pages: Pages) -> None:
        """Read the messages of a text that has been through ``cleaning.clean``."""
        self._ends_mid_line = _ends_mid_line(pages)
        self._messages = Packed(lines.messages(relays.as_logged(pages)), Message.characters)
        # The bulk of a long log is about XIR operators, which only Vitis AI's reader knows.
        not_of_xir = (each for each in self._messages if not each.text.startswith("xir::Op{"))
        self._not_of_xir = Packed(not_of_xir, Message.characters)

    @cached_property
    def _events(self) -> list[events.Event]:
        return list(events.events(self._not_of_xir))

    @cached_property
    def _said_by_vaiml(self) -> list[vaiml.Said]:
        return list(vaiml.sayings(self._not_of_xir))

    @cached_property
    def _is_of_vitis(self) -> bool:
        return any(map(vitis.is_evidence, self._messages)) or any(
            map(vaiml.is_evidence, self._said_by_vaiml)
        )

    @property
    def is_of_partitions(self) -> bool:
        has_fatal = any((each.logger, each.level) == ("ort", "F") for each in self._messages)
        return self._is_of_vitis or has_fatal or any(map(events.is_evidence, self._events))

    @property
    def why_it_falls_short(self) -> str | None:
        """Why a text that is no partition log comes close to being one, or None if it does not."""
        if any(each.text.startswith(("[Vitis AI EP]", "[VITIS AI EP]")) for each in self._messages):
            return "it has lines of the Vitis AI provider, but none that says where operators run"
        if any(said.event == "preliminary" for said in self._said_by_vaiml):
            return "it is VAIML's plan, and no result; check final-vaiml-pass-summary.txt"
        lack = f"but does not say where nodes run; {LOG_PLACEMENTS}"
        for line, _, _, content in self._events:
            if isinstance(content, Error) and content.sort != "exception":
                return f"it holds an error of ONNX Runtime on line {line}, {lack}"
        is_of_session = any(map(_is_of_a_session, self._messages))
        return f"it is ONNX Runtime's log, {lack}" if is_of_session else None

    def compilations(self) -> list[Document]:
        if not self._is_of_vitis:
            return sessions.read(self._events, self._messages)
        said = self._said_by_vaiml
        others = vaiml.others(self._messages, said)
        compilations = vitis.read(others, ends_mid_line=self._ends_mid_line)
        if said:
            compilations = vaiml.add(said, compilations, self._messages)
        # Some messages show what the file is, and begin no compilation.
        compilations = buffering.paired(compilations, self._not_of_xir) or [blank_compilation(1)]
        failures.add_losses(self._events, compilations)
        failures.add_errors(self._events, compilations)
        return compilations


def _ends_mid_line(pages: Pages) -> bool:
    return not "".join(pages[-2:]).rstrip(" ").endswith(("\n", "\r"))


def _is_of_a_session(message: Message) -> bool:
    is_start = message.text.startswith("Initializing session")
    return message.logger == "ort" and (is_start or "_execution_provider.cc:" in message.place)
