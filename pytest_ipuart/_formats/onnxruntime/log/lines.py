"""From a log as it was saved to the messages that were logged."""

import re
from collections.abc import Iterator

from . import errors, printed, runtime_wordings, vaiml_wordings, vitis_wordings, wrapping
from .stamps import START, Line, Message, stamped, unstamp, without_any

_BARE_START = re.compile(
    f"{vitis_wordings.BARE_START.pattern}|{runtime_wordings.BARE_START.pattern}"
)
# Far from any logged line, a line without one of these is some other program's output.
_CLUES = (_BARE_START, vaiml_wordings.CLUE, printed.OPENING, errors.CLUE)
_CLUE = re.compile("|".join([r"CPU|cpu| : \[|\)\Z", *(clue.pattern for clue in _CLUES)]))


def messages(text: str) -> Iterator[Message]:
    """Yield each message whole, from a text that has been through ``cleaning.clean``."""
    lines, width = wrapping.prepare(list(_lines(text)))
    prefix, index = "", 0
    while index < len(lines):
        number, line, start = lines[index]
        if start is None:
            start = len(line) - len(without_any(prefix, line))
            is_message = bool(_BARE_START.match(line, start))
        else:
            prefix, is_message = lines[index].prefix, True
        pieces = [line[start:]]
        if is_message and index + 1 < len(lines) and lines[index + 1].start is None:
            pieces = wrapping.whole_message(lines, index, start, prefix, width)
        index += len(pieces)
        yield unstamp(number, "".join(pieces))


def _lines(text: str) -> Iterator[Line]:
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n")
    if "\n" not in text.rstrip():
        text = text.replace("\r", "\n")
    lines = text.split("\n")
    if "NativeCommandError" in text:
        _blank_powershell_wrappers(lines)
    within_reach = 0
    for number, whole in enumerate(lines, 1):
        # A progress bar redraws itself after a bare carriage return.
        for line in whole.split("\r") if "\r" in whole else (whole,):
            if START.search(line) and (records := stamped(number, line)):
                within_reach = wrapping.MOST_PIECES
                yield from records
            elif within_reach and line.strip():
                within_reach -= 1
                yield Line(number, line, None)
            elif _CLUE.search(line):
                within_reach = wrapping.MOST_PIECES
                yield Line(number, line, None)


def _blank_powershell_wrappers(lines: list[str]) -> None:
    """Blank the report that Windows PowerShell adds after a program's first error line."""
    for last, line in enumerate(lines):
        if "NativeCommandError" in line:
            # It opens with "At line:1 char:1", in the user's language, above the quoted command.
            quoted = [at for at in range(max(last - 10, 1), last) if lines[at].startswith("+ ")]
            if quoted and not START.search(lines[quoted[0] - 1]):
                lines[quoted[0] - 1 : last + 1] = [""] * (last + 2 - quoted[0])
