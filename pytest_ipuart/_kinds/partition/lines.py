"""From a log as it was saved to the messages that were logged."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .wordings import BARE_START, NODE, TENSOR, understand

_COLOUR = re.compile(r"(?:\x1b|\u2190|\^\[)\[[0-9;?]{0,24}[mKGHJAhl]")
_GLOG = r"[IWEF](?:\d{4}){1,2} \d\d:\d\d:\d\d"
_ORT = r"\[[VIWEF]:onnxruntime"
_START = re.compile(rf"{_GLOG}|{_ORT}|\[UNILOG\]\[|\[(?:Vitis|VITIS) AI EP\]")
_STAMP = re.compile(
    rf"(?:(?={_GLOG})(?P<glog>.)\d++ [\d:.]++ ++\w++ ++[^\s\]]++\] ?"
    rf"|(?={_ORT}).(?P<ort>.)[^\]]{{0,400}}+\] ?)?"
    r"(?:\[UNILOG\]\[(?P<unilog>[IWEF])[A-Z]*+\] ?)?"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d++ \Z")
# What CI systems and launchers put before every line.
_OUTER = re.compile(
    r"(?:[^\S\t]*+(?:\[[^\]]{1,60}\]|[\d:.TZ+-]{8,40}|[\w.-]{1,40} ++\||#\d++ [\d.]++):? ){0,3}+"
)
_ZEROED = str.maketrans("123456789", "000000000")
_STACK_FRAME = re.compile(r"\*\*\* |\s++@ |0x[0-9A-Fa-f]{8}")
_WIDEST_CONSOLE = 400
_USUAL_WIDTHS = frozenset(
    w - margin for w in (72, 80, 100, 120, 132, 150, 160, 200) for margin in (0, 1)
)
_MOST_PIECES = 64


class Message(NamedTuple):
    line: int
    logger: str
    """"glog", "ort", "unilog", or "" for a line that no logger stamped."""
    level: str
    text: str


class _Line(NamedTuple):
    number: int
    text: str
    start: int | None
    """Where a logger's stamp or the provider's tag begins."""


def clean(text: str) -> str:
    return _COLOUR.sub("", text.replace("\0", "").replace("\ufeff", "").replace("\xa0", " "))


def messages(text: str) -> Iterator[Message]:
    lines = list(_lines(clean(text)))
    width = _console_width(lines)
    lead, index = "", 0
    while index < len(lines):
        number, line, start = lines[index]
        if start is None:
            body = _after(lead, line)
            body = (_OUTER.sub("", line, 1) if body is line else body).lstrip()
            start, is_message = len(line) - len(body), bool(BARE_START.match(body))
        else:
            lead, is_message = _DATE.sub("", line[:start]), True
        pieces = [line[start:]]
        if is_message and index + 1 < len(lines) and lines[index + 1].start is None:
            pieces = _whole_message(lines, index, start, lead, width)
        index += len(pieces)
        yield _unstamp(number, "".join(pieces))


def _lines(text: str) -> Iterator[_Line]:
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n")
    if "\n" not in text.rstrip():
        text = text.replace("\r", "\n")
    wrapper_ends = _powershell_wrappers(text)
    skip_until = 0
    for number, whole in enumerate(text.split("\n"), 1):
        skip_until = wrapper_ends.get(number, skip_until)
        if number <= skip_until:
            continue
        # A progress bar redraws itself after a bare carriage return.
        for line in whole.split("\r") if "\r" in whole else (whole,):
            if line and not line.isspace():
                found = _START.search(line)
                # After a quote it is source code or data that mentions a message.
                is_start = found and not line[: found.start()].rstrip().endswith(("'", '"', "`"))
                yield _Line(number, line, found.start() if found and is_start else None)


def _powershell_wrappers(text: str) -> dict[int, int]:
    """The first and last line of what PowerShell appends to a program's first error line."""
    if "NativeCommandError" not in text:
        return {}
    lines, wrappers = text.split("\n"), {}
    for last, line in enumerate(lines):
        if "NativeCommandError" in line:
            # It opens with "At line:1 char:1", in the user's language, above the quoted command.
            window = range(max(last - 10, 1), last)
            quoted = [at for at in window if lines[at].startswith("+ ")]
            if quoted and not _START.search(lines[quoted[0] - 1]):
                wrappers[quoted[0]] = last + 1
    return wrappers


def _after(lead: str, line: str) -> str:
    """The line without the outer prefix that the last stamped line had, give or take its digits."""
    if lead and line[: len(lead)].translate(_ZEROED) == lead.translate(_ZEROED):
        return line[len(lead) :]
    return line


def _unstamp(number: int, text: str) -> Message:
    stamp = _STAMP.match(text)
    assert stamp is not None
    logger = stamp.lastgroup or ""
    return Message(number, logger, stamp[logger] if logger else "", text[stamp.end() :].strip())


def _console_width(lines: list[_Line]) -> int | None:
    """The width at which the log was wrapped, if it shows signs of that."""
    tagged = [at for at, line in enumerate(lines) if line.start is not None]
    # PowerShell wraps what loggers write to stderr, but not the summary on stdout.
    logged = [
        at for at in tagged if not lines[at].text.startswith("[Vitis", lines[at].start)
    ] or tagged
    width = max((len(lines[at].text) for at in logged), default=0)
    if not 0 < width <= _WIDEST_CONSOLE:
        return None
    for at in logged:
        _, text, start = lines[at]
        if at + 1 == len(lines) or lines[at + 1].start is not None:
            continue
        following = lines[at + 1].text
        message = _unstamp(0, text[start:])
        known = understand(message.text)
        if _may_break(text, following, width) and (not known or known[0].is_open):
            # A whole message that merely is the longest must not take in the line after it.
            is_unfinished = not known and message.level != "F"
            is_usual = any(len(text) <= w and _may_break(text, following, w) for w in _USUAL_WIDTHS)
            if is_unfinished or is_usual or len(following) == width:
                return width
    return None


def _may_break(line: str, following: str, width: int) -> bool:
    """Whether the line is full, or the next word would not have fitted on it."""
    if _STACK_FRAME.match(following):
        return False
    return len(line) >= width or (
        line.endswith(" ") and len(line) + len(following.partition(" ")[0]) >= width - 1
    )


def _whole_message(
    lines: list[_Line], index: int, start: int, lead: str, width: int | None
) -> list[str]:
    """The pieces into which a console broke the message that starts on this line."""
    pieces = [lines[index].text[start:]]
    at_breaks = 1
    for at in range(index + 1, min(index + _MOST_PIECES, len(lines))):
        if lines[at].start is not None or len(lines[at - 1].text) > _WIDEST_CONSOLE:
            break
        pieces.append(_after(lead, lines[at].text))
        if (
            width
            and at_breaks == len(pieces) - 1
            and _may_break(lines[at - 1].text, pieces[-1], width)
        ):
            at_breaks += 1

    def meaning(parts: list[str]) -> bool | None:
        """None if not understood, else whether the message is surely complete."""
        message = _unstamp(0, "".join(parts))
        known = understand(message.text)
        if known:
            return not known[0].is_open
        is_known = (
            message.level == "F" or TENSOR.fullmatch(message.text) or NODE.fullmatch(message.text)
        )
        return False if is_known else None

    for number in range(at_breaks, 0, -1):
        if meaning(pieces[:number]) is not None:
            return pieces[:number]
    if "xir::Op{" in "".join(pieces[:3]):
        # Whatever the width, these messages show where they end. An editor may have trimmed
        # the spaces at which they were broken.
        full = max(
            len(line.text)
            for line in lines[index : index + len(pieces) - 1] or lines[index : index + 1]
        )
        spaced = [
            p if p.endswith(" ") or (len(p) >= full and " " not in p) else f"{p} " for p in pieces
        ]
        for candidate in (pieces, spaced):
            for number in range(2, len(pieces) + 1):
                if meaning(candidate[:number]):
                    return candidate[:number]
    return pieces[:at_breaks]
