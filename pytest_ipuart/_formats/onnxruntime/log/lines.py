"""From a log as it was saved to the messages that were logged."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from . import errors, printed, runtime_wordings, vaiml_wordings, vitis_wordings, wrapping
from .packing import Packed
from .stamps import START, Line, Message, stamped, unstamp, without_any

_BARE_START = re.compile(
    f"{vitis_wordings.BARE_START.pattern}|{runtime_wordings.BARE_START.pattern}"
)
# Far from any logged line, a line without one of these is some other program's output.
_CLUES = (_BARE_START, vaiml_wordings.CLUE, printed.OPENING, errors.CLUE)
_CLUE = re.compile("|".join([r"CPU|cpu| : \[|\)\Z", *(clue.pattern for clue in _CLUES)]))
_LONGEST_WRAPPER = 11


def messages(pages: Iterable[str]) -> Iterator[Message]:
    """Yield each message whole, from a text that has been through ``cleaning.clean``."""
    lines, width = wrapping.prepare(Packed(_lines(pages), Line.characters))
    prefix, index = "", 0
    while index < len(lines):
        number, line, start = first = lines[index]
        if start is None:
            start = len(line) - len(without_any(prefix, line))
            is_message = bool(_BARE_START.match(line, start))
        else:
            prefix, is_message = first.prefix, True
        pieces = [line[start:]]
        if is_message and index + 1 < len(lines) and lines[index + 1].start is None:
            pieces = wrapping.whole_message(lines, index, start, prefix, width)
        index += len(pieces)
        yield unstamp(number, "".join(pieces))


def _lines(pages: Iterable[str]) -> Iterator[Line]:
    within_reach = 0
    for number, whole in enumerate(_split(pages), 1):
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


def _split(pages: Iterable[str]) -> Iterator[str]:
    """Yield every line. The last few are held back, as the next page may show them to be junk."""
    held: list[str] = []
    for page in _with_line_feeds(pages):
        lines = held + page.removesuffix("\n").split("\n")
        if "NativeCommandError" in page:
            _blank_powershell_wrappers(lines, len(held))
        held = lines[-_LONGEST_WRAPPER:]
        yield from lines[:-_LONGEST_WRAPPER]
    yield from held


def _with_line_feeds(pages: Iterable[str]) -> Iterator[str]:
    """A bare carriage return ends a line only in a text that has no two lines otherwise."""
    rest = (page.replace("\r\r\n", "\n").replace("\r\n", "\n") for page in pages if page)
    opening = []
    for page in rest:
        opening.append(page)
        has_second_line = "\n" in page.rstrip() or (len(opening) > 1 and not page.isspace())
        if has_second_line:
            return chain(opening, rest)
    return (page.replace("\r", "\n") for page in opening)


def _blank_powershell_wrappers(lines: list[str], start: int) -> None:
    """Blank the report that Windows PowerShell adds after a program's first error line."""
    for last in range(start, len(lines)):
        if "NativeCommandError" in lines[last]:
            # It opens with "At line:1 char:1", in the user's language, above the quoted command.
            above = range(max(last - _LONGEST_WRAPPER, 0) + 1, last)
            quoted = [at for at in above if lines[at].startswith("+ ")]
            if quoted and not START.search(lines[quoted[0] - 1]):
                lines[quoted[0] - 1 : last + 1] = [""] * (last + 2 - quoted[0])
