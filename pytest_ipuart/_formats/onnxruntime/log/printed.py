"""What ONNX Runtime's Python package prints, past any logger, when it loses a provider.

These messages span lines, and no stamp shows where a console broke them. So they are matched in
the text of all their lines, with every space taken out.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...._kinds.partition.providers import CPU_PROVIDER
from .stamps import Message, is_quoted

OPENING = re.compile(r"UserWarning:|Specified provider|EP Error(?! \*)|Falling back to \[")
_MOST_LINES = 48
_UNAVAILABLE = re.compile(
    r"Specifiedprovider'(?P<provider>\w++)'isnotinavailableprovidernames\.?"
    r"(?:Availableproviders:'(?P<left>[\w,]*+)')?"
)
_FALLING_BACK = re.compile(r"Fallingbackto\[(?P<left>.{0,2000}?)\]andretrying")
_USING = re.compile(r"using\[(?P<asked>\(?['\"]\w+ExecutionProvider.*)")
_PROVIDER = re.compile(r"\w+ExecutionProvider")
_AFTER_CAUSE = re.compile(r" ?(?:when )?using (?:\[|None).*| ?Falling back to \[.*")


class Loss(NamedTuple):
    lost: Sequence[str]
    left: Sequence[str] | None
    text: str
    length: int
    """How many of the log's messages the text takes up."""
    is_unavailable: bool
    """Whether the package lacks the provider. Otherwise it failed, and the session tried again."""


def loss_at(messages: Sequence[Message], index: int) -> Loss | None:
    first = messages[index].text
    opening = OPENING.search(first)
    if not opening or is_quoted(first[: opening.start()]):
        return None
    pieces = [first[opening.start() :], *_sequels(messages, index)]
    if opening[0].startswith(("UserWarning", "Specified")):
        return _unavailable(pieces[:6])
    return _retry(pieces)


def _sequels(messages: Sequence[Message], index: int) -> Iterator[str]:
    for message in messages[index + 1 : index + _MOST_LINES]:
        if message.logger or "EP Error" in message.text or "UserWarning:" in message.text:
            return
        yield message.text


def _squeezed(pieces: Sequence[str]) -> list[str]:
    return ["".join(piece.split()) for piece in pieces]


def _length(squeezed: Sequence[str], end: int) -> int:
    """How many of the pieces it takes to reach this place in their joined text."""
    for number, piece in enumerate(squeezed, 1):
        end -= len(piece)
        if end <= 0:
            return number
    return len(squeezed)


def _unavailable(pieces: Sequence[str]) -> Loss | None:
    squeezed = _squeezed(pieces)
    squeezed[0] = squeezed[0].removeprefix("UserWarning:")
    if not (found := _UNAVAILABLE.match("".join(squeezed))):
        return None
    left = None if found["left"] is None else _PROVIDER.findall(found["left"])
    text = "not in available provider names" + (f": {', '.join(left)}" if left else "")
    length = _length(squeezed, found.end())
    return Loss([found["provider"]], left, text, length, is_unavailable=True)


def _retry(pieces: Sequence[str]) -> Loss | None:
    squeezed = _squeezed(pieces)
    whole = "".join(squeezed)
    retry = _FALLING_BACK.search(whole)
    using = _USING.search(whole[: retry.start()] if retry else whole)
    left = _PROVIDER.findall(retry["left"]) if retry else None
    if not (using or left):
        return None
    first_list = using["asked"] if using else ""
    # A provider's options may hold brackets, so one ends the list only if no retry follows.
    asked = _PROVIDER.findall(first_list if retry else first_list.partition("]")[0])
    accelerators = [name for name in asked if name != CPU_PROVIDER]
    # Until 2024, CUDA fell back to itself.
    lost = [name for name in accelerators if name not in (left or ())] or accelerators[:1]
    length = _length(squeezed, retry.end() if retry else using.start("asked") if using else 0)
    cause = _AFTER_CAUSE.sub("", " ".join(pieces[:length])).removeprefix("EP Error").lstrip(": ")
    return Loss(lost, left, cause or "Falling back and retrying", length, is_unavailable=False)
